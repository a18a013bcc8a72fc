import gc
import sys

import pytest

import framehawk
from footage import FACES, as_frame, grey_frame, process
from framehawk.engine.engine import Engine
from memory import gpu_megabytes, host_megabytes


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("detector", ["cascade", "hog"])
def test_the_scale_key_held_down_leaves_results_fresh_and_memory_level(device, detector):
    engine, frame = Engine(device), as_frame(grey_frame(FACES, 0, (320, 240)))
    options = {"detector": detector, "filter": False, "hit_threshold": -1}
    held = []
    for sweep in range(4):
        for step in [*range(-15, 6), *range(6, -15, -1)]:
            process(engine, frame, scale=1.05**step + sweep / 300, **options)
        held.append(host_megabytes() + gpu_megabytes())
    assert held[-1] - held[1] < 30
    used, fresh = (process(each, frame, **options).detections for each in (engine, Engine(device)))
    assert len(fresh) > 0
    assert used.xyxy.tolist() == fresh.xyxy.tolist()


@pytest.mark.parametrize("detector", ["cascade", "hog", "maskrcnn"])
def test_a_run_leaves_nothing_of_ours_to_the_cycle_collector(device, detector):
    """It may come much later, and until then decoders and buffers would pile up."""
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert len(list(framehawk.run(FACES, detector=detector, device=device, frames=8, track=True))) == 8
        gc.collect()
        ours = {type(each) for each in gc.garbage if type(each).__module__.startswith(("framehawk", "av."))}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not ours

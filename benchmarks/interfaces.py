"""What everything.py runs in Framehawk's own environment. Each function prints a line for each frame.

python benchmarks/interfaces.py '["FUNCTION", {"ARGUMENT": ...}]'
"""

import json
import os
import sys
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

ARRAYS = 8
WINDOW_WH = (1280, 800)
REPORT_SECONDS = 0.01


def python(sources, options):
    import framehawk

    for result in framehawk.run(sources, **options):
        print(result.frame.index, flush=True)


def compile_cascade(sources, options):
    """A timed process is killed before its cascade's own code is on disk."""
    import framehawk
    from framehawk.detectors.cascade import formulas
    from framehawk.devices.specialised.code_file import wait_for_background

    formulas.WORTH_COMPILING = 1
    list(framehawk.run(sources, frames=4, **options))
    wait_for_background()


def arrays(sources, options):
    import av

    import framehawk

    with av.open(sources[0]) as container:
        images = [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), ARRAYS)]
    detector = framehawk.Detector(**options)
    for image in cycle(images):
        print(len(detector(image)), flush=True)


def window(sources, options):
    """It detects in more frames than the screen can show, so it prints their number so far."""
    from framehawk.process import tune_process

    tune_process()
    from window import open_window, run_for

    from framehawk.gui.presenter import Presenter
    from framehawk.playback.tile import Tile

    client = Presenter if len(sources) == 1 else Tile
    is_analysis = sources[0].endswith(".hawk")
    present, frames, reported = client.present, 0, 0

    def counting(self, display):
        nonlocal frames
        present(self, display)
        if is_analysis:
            frames += _recounted(self.player, display)
        elif display.result and not display.is_repeat:
            frames += 1

    with (
        patch("platformdirs.user_config_path", return_value=Path(os.devnull)),
        patch.object(client, "present", counting),
    ):
        shown = open_window(*sources, **options)
        shown.resize(*WINDOW_WH)
        shown.session.player.set_fast(not is_analysis)
        while not shown.session.player.problem:
            run_for(REPORT_SECONDS)
            if frames > reported:
                print(reported := frames, flush=True)
    print(shown.session.player.problem, file=sys.stderr, flush=True)
    os._exit(1)


def _recounted(player, display):
    """Stays at an analysis's last frame, and moves the line whenever the counts of all frames are shown.

    Playing it would time the decoder, which a recount does not need.
    """
    last = display.source.expected_frames - 1
    if display.frame.index != last:
        player.transport.pause()
        player.transport.seek(last)
    elif display.result.counts and display.project is player.project:
        x, top, _, bottom = display.result.counts.lines[0].xyxy
        player.change(lambda project: project.changed(line=(x + 1, top, x + 1, bottom)))
        return last + 1
    return 0


def serial_loop(sources, options):
    """The rival: decode, then detect with OpenCV, `cv2.cuda`, or torchvision on the same weights."""
    from framehawk import Project
    from framehawk.sources import open_source

    project = Project.of(**options)
    [spec] = project.specs
    detect = _torchvision(project) if spec.is_network else _opencv(project)
    with open_source(sources[0]) as source:
        for frame in source.frames():
            detect(frame, frame.index % 360 * spec.spin)
            print(flush=True)


def _opencv(project):
    from framehawk.benchmark.rival import opencv_detector, opencv_images
    from framehawk.engine.engine import Engine
    from framehawk.view import View

    if project.run.device == "gpu":
        engine = Engine("opencv-cuda")
        return lambda frame, spin: engine.process([frame], project.passes, [spin])
    [spec] = project.specs
    detect = opencv_detector(spec)
    return lambda frame, spin: [
        detect(image)
        for image in opencv_images(frame.image, View.of(frame.picture.size_wh, spec, spin), spec)
    ]


def _torchvision(project):
    import torch

    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from person_module import person_module

    [spec], place = project.specs, "cuda" if project.run.device == "gpu" else "cpu"
    model = person_module().to(place)
    model.roi_heads.score_thresh = spec.confidence or spec.score_kind.usual

    def detect(frame, _):
        [found] = model([torch.from_numpy(frame.image).to(place).permute(2, 0, 1).flip(0) / 255])
        return found["boxes"].cpu()

    return detect


def write_analysis(path, clip, frames, loop_frames):
    """One turn of the looped clip is detected, and its records are stored for every turn."""
    import framehawk
    from framehawk.outputs import open_writer
    from framehawk.outputs.base import Context
    from framehawk.result import Result
    from framehawk.store.description import Description, Video

    project = framehawk.Project.of(find="person", track=True)
    loop = [result.record for result in framehawk.run(clip, find="person", track=True, frames=loop_frames)]
    description = Description.of(clip, Path(clip).stem, project, loop[0].size_wh)
    description.videos, description.is_complete = Video.all_of(clip), True
    with open_writer(Path(path), Context(project, description=description)) as writer:
        for index, record in zip(range(frames), cycle(loop)):
            record = record._replace(frame=index, time=index * loop[1].time, tracks=None, counts=None)
            writer.write(Result(None, record))


if __name__ == "__main__":
    name, arguments = json.loads(sys.argv[1])
    globals()[name](**arguments)

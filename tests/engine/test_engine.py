import numpy as np

from footage import FACES, as_frame, grey_frame, process
from framehawk.engine.engine import Engine
from framehawk.preprocess.frames import Preprocessor
from framehawk.project.specs import CascadeSpec, passes_of


def test_each_pass_sees_its_own_images_when_one_function_prepares_all(monkeypatch):
    """As on `opencv-cuda`, whose preprocessing keeps no buffers."""
    frame, scales = as_frame(grey_frame(FACES, 0, (320, 240))), (0.5, 1)
    expected = [process(Engine("cpu"), frame, scale=scale).detections.xyxy for scale in scales]
    engine = Engine("cpu")

    def preprocess(*arguments):
        return Preprocessor(engine._device, colour=False)(*arguments)

    monkeypatch.setattr("framehawk.engine.engine.preprocessor_for", lambda *_: preprocess)
    [result] = engine.process([frame], passes_of([CascadeSpec(scale=scale) for scale in scales]))
    assert not np.array_equal(*expected)
    assert [found.xyxy.tolist() for found in result.record.found] == [boxes.tolist() for boxes in expected]

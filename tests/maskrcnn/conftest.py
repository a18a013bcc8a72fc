import warnings
from functools import cache

import pytest

from footage import PEDESTRIANS, as_frame, bgr_frame, process
from framehawk.engine.engine import Engine
from framehawk.modeltools.sampling import planar


@pytest.fixture(scope="package")
def detect():
    """Detections in an image. Engines are kept, so that each model loads once."""
    engine_for = cache(lambda device, *_identity: Engine(device))

    def run(device, image, **options):
        engine = engine_for(device, options.get("model"), options.get("precision", "auto"))
        return process(engine, as_frame(image), detector="maskrcnn", **options).detections

    return run


@pytest.fixture(scope="package")
def street():
    return bgr_frame(PEDESTRIANS)


@pytest.fixture(scope="package")
def module():
    pytest.importorskip("torchvision")
    from person_module import person_module

    return person_module()


@pytest.fixture(scope="package")
def stock_export(module, street, tmp_path_factory):
    """The trained module through torchvision's own ONNX export."""
    import torch

    path = tmp_path_factory.mktemp("stock") / "stock.onnx"
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module,
            ([torch.from_numpy(planar(street)[0]) / 255],),
            path,
            input_names=["image"],
            dynamic_axes={"image": {1: "height", 2: "width"}},
            opset_version=17,
            dynamo=False,
        )
    return path

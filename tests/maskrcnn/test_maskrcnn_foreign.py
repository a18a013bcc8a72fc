"""Other projects' exports: torchvision's real one, and small graphs with the others' contracts."""

import re
from unittest.mock import Mock

import numpy as np
import onnx
import pytest

from framehawk.detectors.neural.maskrcnn import foreign
from framehawk.detectors.neural.session import Session
from framehawk.devices.base import Device
from framehawk.errors import DeviceError, ModelError, UsageError
from framehawk.modeltools.agreement import compare, run_lengths
from framehawk.modeltools.sampling import planar
from framehawk.project.specs import NetworkSpec

BGR = (200, 100, 30)
PLAIN = np.full((300, 400, 3), BGR, np.uint8)

# Its boxes and scores are made from the input's size and pixels, which shows how it was prepared.
ZOO = """
<ir_version: 8, opset_import: ["" : 17]>
zoo (float[3, height, width] image)
    => (float[n, 4] boxes, int64[n] labels, float[n] scores, float[n, 1, 28, 28] masks)
    <float[3] gains = {0.01, 0.01, 1},
     float[3] offsets = {0, 1, 0.1}, int64[3, 3] points = {0, 0, 0, 2, 799, 1065, 0, 0, 1066},
     int64[3, 4] edges = {3, 3, 2, 1, 3, 3, 2, 1, 3, 3, 2, 1}, float[1] zero = {0}, float half = {0.5},
     int64[4] size = {3, 1, 28, 28}> {
    shape = Shape(image)
    lengths = Cast<to = 1>(shape)
    options = Concat<axis = 0>(lengths, zero)
    corners = Gather(options, edges)
    boxes = Mul(corners, half)
    pixels = GatherND(image, points)
    scaled = Mul(pixels, gains)
    scores = Add(scaled, offsets)
    labels = Constant<value = int64[3] {1, 80, 3}>()
    masks = ConstantOfShape<value = float[1] {1}>(size)
}"""

# One detection fills the window that the meta gives, and its score is made from two pixels.
MATTERPORT = """
<ir_version: 8, opset_import: ["" : 17]>
matterport (float[b, h, w, 3] input_image, float[b, 15] input_image_meta, float[b, a, 4] input_anchors)
    => (float[b, 3, 6] detections, float[b, 15] unused, float[b, a, 4] spare, float[b, 3, 28, 28, 3] masks)
    <int64[4] window = {7, 8, 9, 10}, float[4] shift = {0, 0, 1, 1}, float span = {1023},
     int64[1, 2, 4] points = {0, 512, 512, 2, 0, 0, 0, 0}, float[2, 1] gains = {0.005, -0.004},
     float[1, 1] label = {2}, float[1, 12] rest = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1},
     int64[3] rows = {1, 3, 6}, float[3] planes = {0, 0, 1}, int64[5] size = {1, 3, 28, 28, 3}> {
    edges = Gather<axis = 1>(input_image_meta, window)
    shifted = Sub(edges, shift)
    box = Div(shifted, span)
    pixels = GatherND(input_image, points)
    score = MatMul(pixels, gains)
    flat = Concat<axis = 1>(box, label, score, rest)
    detections = Reshape(flat, rows)
    unused = Identity(input_image_meta)
    spare = Identity(input_anchors)
    masks = Expand(planes, size)
}"""


def saved(text, folder):
    onnx.save(onnx.parser.parse_model(text), folder / "model.onnx")
    return folder / "model.onnx"


def test_torchvisions_export_equals_its_module(detect, street, device, module, stock_export):
    from framehawk.modeltools.parity import torchvision_answer

    found = detect(device, street, model=stock_export, precision="fp32", confidence=0.05)
    both = compare(*torchvision_answer(module, planar(street)), found, run_lengths(found, (768, 576)), 0.05)
    assert len(both.box_iou) >= 3
    assert (both.missed, both.added) == (0, 0)
    assert min(both.box_iou.min(), both.mask_iou.mean()) > 0.97
    assert set(found.labels) == {"class 1"}  # not COCO's names, as it has one class
    assert len(detect(device, np.zeros_like(street), model=stock_export, precision="fp32")) == 0


def test_the_zoo_contract(detect, device, tmp_path):
    path = saved(ZOO, tmp_path)
    found = detect(device, PLAIN, model=path, confidence=0)
    assert found.labels == ["person", "car", "toothbrush"]
    expected = [(BGR[0] - 102.9801) / 100, 0.1, 1 + (BGR[2] - 122.7717) / 100]
    np.testing.assert_allclose(found.confidence, expected, atol=1e-4)
    np.testing.assert_allclose(found.xyxy[0], [0, 0, 1088 / 2 * 400 / 1066, 150], atol=1e-3)
    assert detect(device, PLAIN, model=path, confidence=0, classes="car,dog").labels == ["car"]
    assert len(detect(device, PLAIN, model=path, confidence=0, max_detections=2)) == 2
    assert len(detect(device, PLAIN, model=path, min_size=151)) == 0
    with pytest.raises(UsageError, match="--proposals is fixed"):
        detect(device, PLAIN, model=path, proposals=10)


def test_a_graph_that_fails_on_no_detections_gives_none(detect, device, tmp_path):
    failing = """none = Greater(half, lengths)
    kept = Compress<axis = 0>(corners, none)
    rows = Constant<value = int64[2] {0, -1}>()
    boxes = Reshape(kept, rows)"""
    path = saved(ZOO.replace("boxes = Mul(corners, half)", failing), tmp_path)
    assert len(detect(device, PLAIN, model=path, confidence=0)) == 0


def test_classes_can_suppress_each_other(detect, tmp_path):
    options = {"model": saved(ZOO, tmp_path), "confidence": 0, "suppress_across": "toothbrush,Person"}
    assert detect("cpu", PLAIN, **options).labels == ["person", "car"]


def test_tf2onnxs_failure_on_an_empty_set_gives_no_detections(detect, device, tmp_path):
    failing = """row = Squeeze(flat)
    none = Greater(window, window)
    places = Compress<axis = 0>(window, none)
    update = Constant<value = float[1] {1}>()
    scattered = ScatterElements(row, places, update)
    detections = Reshape(scattered, rows)"""
    path = saved(MATTERPORT.replace("detections = Reshape(flat, rows)", failing), tmp_path)
    assert len(detect(device, PLAIN, model=path, confidence=0)) == 0


def test_the_matterport_contract(detect, device, tmp_path):
    found = detect(device, PLAIN, model=saved(MATTERPORT, tmp_path))
    assert found.labels == ["class 2"]
    np.testing.assert_allclose(found.confidence, [(BGR[0] - 103.9) * 0.005 + 123.7 * 0.004], atol=1e-4)
    np.testing.assert_allclose(found.xyxy, [[0, 0, 400, 300]], atol=1e-3)
    assert found.box_masks.min() == 1


@pytest.mark.parametrize(
    "outputs",
    [
        "float[b, a, 4] spare, float[b, ?, ?] unused, float[b, ?, ?] detections, float[b, ?, ?, ?, ?] masks",
        "float[b, 3, 28, 28, 3] masks, float[b, 1000, 6] unused, float[b, 3, 6] output_0",
        "float[b, 3, 28, 28, 3] masks, float[b, ?, 6] output_0",
    ],
)
def test_matterports_outputs_may_come_in_any_order(detect, tmp_path, outputs):
    text = re.sub(r"=> \(.*\)", f"=> ({outputs})", MATTERPORT)
    text = text.replace("Identity(input_image_meta)", "Identity(input_anchors)")
    text = text.replace("detections =", "output_0 =") if "output_0" in outputs else text
    found = detect("cpu", PLAIN, model=saved(text, tmp_path))
    np.testing.assert_allclose(found.xyxy, [[0, 0, 400, 300]], atol=1e-3)


def test_the_zoos_outputs_may_come_in_any_order(detect, tmp_path):
    model = onnx.parser.parse_model(ZOO)
    model.graph.output.sort(key=lambda output: output.name, reverse=True)
    onnx.save(model, tmp_path / "sorted.onnx")
    found = detect("cpu", PLAIN, model=tmp_path / "sorted.onnx", confidence=0)
    assert found.labels == ["person", "car", "toothbrush"]


def test_tensorrt_is_given_every_tensors_shape(stock_export, monkeypatch):
    session = Mock(side_effect=RuntimeError("Failed to load library"))
    monkeypatch.setattr("onnxruntime.InferenceSession", session)
    monkeypatch.setattr("framehawk.detectors.neural.session._providers", Mock())
    with pytest.raises(DeviceError, match="TensorRT"):
        Session(onnx.load(stock_export), "stock", Mock(), "fp32", tensorrt=True)
    graph = onnx.load_from_string(session.call_args.args[0]).graph
    sizes = {value.name: value.type.tensor_type.shape.dim for value in graph.value_info}
    shaped = {name for name, dims in sizes.items() if dims and all(dim.WhichOneof("value") for dim in dims)}
    assert {node.output[0] for node in graph.node if node.op_type in ("Conv", "RoiAlign")} <= shaped


@pytest.mark.parametrize(("text", "usual"), [(ZOO, 800), (MATTERPORT, 1024)], ids=["zoo", "matterport"])
def test_an_export_takes_its_tiles_at_full_resolution(text, usual):
    adapter = foreign.adapter_for(onnx.parser.parse_model(text), "model", NetworkSpec(), Device())
    assert adapter.tile_side(NetworkSpec()) == usual
    for size in (None, 600):
        side = adapter.tile_side(NetworkSpec(input_size=size))
        assert adapter.layout((side, side), size)[0] == (0, 0, side, side)


def test_matterports_anchors():
    anchors = foreign._anchors(1024)[0] * 1023 + (0, 0, 1, 1)
    assert len(anchors) == 261_888
    np.testing.assert_allclose(anchors[3], [-22.627, -7.314, 22.627, 15.314], atol=1e-2)
    np.testing.assert_allclose(anchors[-2], [704, 704, 1216, 1216], atol=1e-2)


def test_an_unknown_signature_shows_what_was_found(detect, device, tmp_path):
    text = '<ir_version: 8, opset_import: ["" : 17]> g (float[1, 3, h, 9] x) => (float[1] y) { y = Relu(x) }'
    with pytest.raises(ModelError, match=r"takes x float32\[1,3,\?,9\] and gives y float32\[1\]\.\n.*Mask R"):
        detect(device, PLAIN, model=saved(text, tmp_path))

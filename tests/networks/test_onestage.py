"""A small YOLO with random weights, against PyTorch and torchvision's NMS."""

import gc
import os
import shutil
import subprocess
import sys

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import framehawk
from footage import PEDESTRIANS
from framehawk.batch import run_all
from framehawk.detectors.neural import openvino
from framehawk.detectors.neural.graph.graph import Graph
from framehawk.detectors.neural.graph.precision import in_half
from framehawk.detectors.neural.graph.quantized import dequantized, is_quantized
from framehawk.detectors.neural.graph.replay import can_replay, for_cuda
from framehawk.detectors.neural.graph.reshape import CannotReshapeError, reshaped
from framehawk.detectors.neural.onestage import compiler
from framehawk.detectors.neural.onestage.contract import Contract, Fit, Pixels, Rows
from framehawk.detectors.neural.onestage.cpu import filter_lines
from framehawk.detectors.neural.onestage.letterbox import letterbox
from framehawk.detectors.neural.onestage.rules import triangle_filter
from framehawk.errors import ModelError, UsageError
from framehawk.masks import frame_masks
from small_yolo import NAMES, SIDE, SmallYolo, export, plain_answer, torch

MODULE = SmallYolo()


@pytest.fixture(scope="module")
def fixed(tmp_path_factory):
    return export(MODULE, tmp_path_factory.mktemp("models") / "fixed.onnx")


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    return export(MODULE, tmp_path_factory.mktemp("models") / "free.onnx", free=True)


def picture(width=SIDE, height=SIDE, seed=0):
    blotches = np.random.default_rng(seed).integers(0, 256, (height // 8, width // 8, 3), np.uint8)
    return cv2.resize(blotches, (width, height), interpolation=cv2.INTER_CUBIC)


def answer_of(model, images):
    model = model.to_model() if isinstance(model, Graph) else model
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    return session.run(None, {"images": images})[0]


def noise(shape):
    return np.random.default_rng(1).random(shape, np.float32)


def assert_same(found, expected):
    boxes, scores, labels, _ = expected
    assert len(boxes) > 3
    np.testing.assert_array_equal(found.class_id, labels)
    np.testing.assert_allclose(found.confidence, scores, atol=1e-4)
    np.testing.assert_allclose(found.xyxy, boxes, atol=0.02)


def share_found(found, expected):
    boxes, _, labels, _ = expected
    is_near = np.abs(boxes[:, None] - found.xyxy).max(axis=2) < 2
    return (is_near & (labels[:, None] == found.class_id)).any(axis=1).mean()


@pytest.mark.parametrize("shape", [(1, 3, 64, 128), (3, 3, 128, 128), (2, 3, 128, 32), (4, 3, 224, 160)])
def test_a_fixed_export_takes_another_shape(fixed, shape):
    graph = reshaped(Graph.of(onnx.load(fixed)), shape)
    expected = MODULE(torch.from_numpy(noise(shape))).numpy()
    np.testing.assert_allclose(answer_of(graph, noise(shape)), expected, atol=2e-3)
    sliced = for_cuda(graph)
    assert can_replay(sliced)
    np.testing.assert_allclose(answer_of(sliced, noise(shape)), expected, atol=2e-3)


@pytest.mark.parametrize(("groups", "bias"), [(6, True), (3, False)])
def test_grouped_layers_are_spelled_out_for_cuda(tmp_path, groups, bias):
    module = torch.nn.Sequential(
        torch.nn.Conv2d(3, 6, 1), torch.nn.Conv2d(6, 12, 3, groups=groups, bias=bias)
    )
    pixels = noise((1, 3, 9, 11))
    torch.onnx.export(
        module, (torch.from_numpy(pixels),), path := tmp_path / "a.onnx", input_names=["images"], dynamo=False
    )
    dense = for_cuda(Graph.of(onnx.load(path)))
    assert (12, 6, 3, 3) in [weights.shape for weights in dense.weights.values()]
    np.testing.assert_allclose(answer_of(dense, pixels), module(torch.from_numpy(pixels)).detach(), atol=1e-5)


def test_what_was_learned_for_each_cell_is_not_reshaped(tmp_path, device):
    module = SmallYolo(learned_places=True)
    path = export(module, tmp_path / "learned.onnx")
    with pytest.raises(CannotReshapeError):
        reshaped(Graph.of(onnx.load(path)), (1, 3, 96, 128))
    padded = picture()
    padded[:32] = padded[-32:] = 114
    found = framehawk.Detector(model=path, device=device, confidence=0.5)(padded[32:-32])
    boxes, *others = plain_answer(module, padded, 0.5)
    boxes = (boxes - [0, 32, 0, 32]).clip(0, [SIDE, 64] * 2)
    inside = boxes[:, 3] > boxes[:, 1]
    assert share_found(found, (boxes[inside], None, others[1][inside], None)) > 0.8
    with pytest.raises(UsageError, match="takes only 128x128"):
        framehawk.Detector(model=path, device=device, input_size=256)(padded)


def test_halves_leave_the_boxes_in_float32(fixed):
    graph = in_half(Graph.of(onnx.load(fixed)))
    kinds = {(node.op_type, graph.tensors[node.output[0]].dtype.name) for node in graph.nodes}
    assert {("Conv", "float16"), ("MatMul", "float16"), ("Sub", "float32")} <= kinds
    assert ("Sub", "float16") not in kinds
    images = noise((1, 3, SIDE, SIDE))
    np.testing.assert_allclose(answer_of(graph, images), MODULE(torch.from_numpy(images)), atol=0.5)


@pytest.mark.parametrize("kind", ["dynamic", "static"])
def test_a_quantized_file_becomes_its_original_again(fixed, tmp_path, kind):
    from onnxruntime import quantization

    images = noise((1, 3, SIDE, SIDE))

    class Reader(quantization.CalibrationDataReader):
        batches = iter([{"images": images}])

        def get_next(self):
            return next(self.batches, None)

    path = tmp_path / "int8.onnx"
    if kind == "dynamic":
        quantization.quantize_dynamic(fixed, path, weight_type=quantization.QuantType.QUInt8)
    else:
        quantization.quantize_static(fixed, path, Reader(), per_channel=True, op_types_to_quantize=["Conv"])
    graph = Graph.of(onnx.load(path))
    assert is_quantized(graph)
    graph = dequantized(graph)
    assert not is_quantized(graph)
    errors = np.abs(answer_of(graph, images) - MODULE(torch.from_numpy(images)).numpy())
    assert errors[:, :4].mean() < 1
    assert errors[:, 4:].max() < 0.05


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, {}),
        ({"nms_threshold": 0.3}, {"overlap": 0.3}),
        ({"max_detections": 5}, {"most": 5}),
        ({"suppress_across": "cat,bird", "nms_threshold": 0.4}, {"groups": (0, 1, 0), "overlap": 0.4}),
    ],
)
def test_the_plain_answer_is_torchvisions(fixed, device, options, reference):
    detector = framehawk.Detector(model=fixed, device=device, precision="fp32", confidence=0.3, **options)
    assert detector.class_names == NAMES
    for seed in range(4):  # the GPU replays from the third on
        assert_same(detector(picture(seed=seed)), plain_answer(MODULE, picture(seed=seed), 0.3, **reference))


def test_a_box_may_have_many_labels(fixed, device):
    rows = MODULE(torch.from_numpy(picture()[..., ::-1].copy()).permute(2, 0, 1)[None] / 255)[0, 4:]
    options = {"precision": "fp32", "confidence": 0.3, "nms_threshold": 1, "max_detections": 1000}
    found = framehawk.Detector(model=fixed, device=device, multi_label=True, **options)(picture())
    assert ((rows >= 0.3).sum(dim=0) > 1).any()
    np.testing.assert_allclose(found.confidence, rows[rows >= 0.3].sort(descending=True)[0], atol=1e-4)


def test_a_full_frame_is_marked_though_size_limits_thin_it(fixed, monkeypatch):
    monkeypatch.setattr("framehawk.detectors.neural.onestage.network.MOST_KEPT", 6)
    (result,) = framehawk.run([picture()], model=fixed, device="cpu", max_detections=5, max_size=8)
    assert len(result.detections) < 5
    assert result.record.capped == (True,)


def test_classes_and_sizes_only_choose(fixed, device):
    options = {"model": fixed, "device": device, "precision": "fp32"}
    every = framehawk.Detector(**options)(picture())
    label = max(NAMES, key=every.labels.count)
    chosen = framehawk.Detector(**options, classes=label, min_size=40, max_size=100)(picture())
    sizes = every.xywh[:, 2:]
    expected = every[((sizes >= 40) & (sizes <= 100)).all(axis=1) & (np.array(every.labels) == label)]
    assert 0 < len(chosen) < len(every)
    np.testing.assert_array_equal(chosen.xyxy, expected.xyxy)


def test_boxes_of_other_sizes_do_not_use_up_the_limit(fixed, device):
    options = {"model": fixed, "device": device, "precision": "fp32"}
    every = framehawk.Detector(**options)(picture())
    sides = every.xywh[:, 2:].max(axis=1)
    largest = int(sides[0]) - 1
    expected = every[sides <= largest]
    assert len(expected) > 2
    (result,) = framehawk.run([picture()], **options, max_size=largest, max_detections=2)
    np.testing.assert_array_equal(result.detections.xyxy, expected.xyxy[:2])
    assert result.record.capped == (True,)


def test_a_vehicle_gets_one_box_whatever_the_model_calls_it(fixed, tmp_path):
    (labels := tmp_path / "names.txt").write_text("Cars\nvan\nmotorbike")
    options = {"precision": "fp32", "confidence": 0.3, "nms_threshold": 0.4, "labels": labels}
    found = framehawk.Detector(model=fixed, device="cpu", find="vehicle", **options)(picture())
    assert_same(found, plain_answer(MODULE, picture(), 0.3, groups=(0, 0, 0), overlap=0.4))
    assert len(found) < len(plain_answer(MODULE, picture(), 0.3, overlap=0.4)[0])


def test_a_misspelt_rival_is_refused(fixed):
    with pytest.raises(UsageError, match=r"no class 'cats'.*cat"):
        framehawk.Detector(model=fixed, device="cpu", suppress_across="cats,bird")


def test_a_summary_tells_models_of_one_name_apart(fixed, tmp_path):
    names = ["small/onnx/model.onnx", "large/model.onnx", "a/best.onnx", "b/best.onnx"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(fixed, tmp_path / name)
    models = [tmp_path / name for name in names]
    (summary,) = run_all(PEDESTRIANS, model=models, frames=1, device="cpu", output=tmp_path / "found.csv")
    assert summary.models == [*map(os.path.normpath, names[:2]), "best.onnx", "best.onnx"]


def test_batches_of_a_trimmed_and_lowered_export(fixed, device):
    pictures = [picture(SIDE, 96, seed) for seed in range(5)]
    detector = framehawk.Detector(model=fixed, device=device, confidence=0.2, batch=3)
    for _ in range(3):
        found = detector.batch([cv2.resize(each, None, fx=2, fy=2, interpolation=0) for each in pictures])
    for own, each in zip(found, pictures, strict=True):
        assert share_found(own.changed(xyxy=own.xyxy / 2), plain_answer(MODULE, each, 0.3)) > 0.8


def test_pictures_of_many_sizes_share_a_session(free, device):
    detector = framehawk.Detector(model=free, device=device, precision="fp32")
    for size in [(128, 128), (128, 96), (96, 128), (128, 64), (64, 128), (128, 32), (32, 128), (128, 128)]:
        assert_same(detector(picture(*size)), plain_answer(MODULE, picture(*size), 0.25))


def test_masks_are_the_upsampled_prototypes(tmp_path, device):
    module = SmallYolo(masks=True)
    path = export(module, tmp_path / "seg.onnx")
    detector = framehawk.Detector(model=path, device=device, precision="fp32", max_detections=20)
    for seed in range(3):
        found, expected = (
            detector(picture(seed=seed)),
            plain_answer(module, picture(seed=seed), 0.25, most=20),
        )
        assert_same(found, expected)
    for mask, whole, (left, top, right, bottom) in zip(
        frame_masks(found, (SIDE, SIDE)), expected[3], found.xyxy.round().astype(int), strict=True
    ):
        inside = np.s_[top + 1 : bottom - 1, left + 1 : right - 1]
        assert (mask[inside] == whole[inside]).mean() > 0.9


def test_weights_that_are_no_numbers_are_named(tmp_path, device):
    module = SmallYolo()
    module.stem[0][0].bias[0] = float("nan")
    with pytest.raises(ModelError, match="not a number"):
        framehawk.Detector(model=export(module, tmp_path / "nan.onnx"), device=device)(picture())


@pytest.mark.gpu
def test_an_overflow_of_fp16_goes_on_in_fp32(tmp_path, caplog):
    module = SmallYolo()
    module.stem[0][0].weight *= 1e5
    module.stem[1][0].weight /= 1e5
    found = framehawk.Detector(model=export(module, tmp_path / "large.onnx"), device="gpu")(picture())
    assert "overflows fp16" in caplog.text
    assert_same(found, plain_answer(module, picture(), 0.25))


@pytest.mark.gpu
@pytest.mark.parametrize("rewritten", [True, False])
def test_a_graph_replays_and_is_freed_with_or_without_staged_copies(fixed, monkeypatch, rewritten):
    if not rewritten:
        monkeypatch.setattr(compiler, "for_cuda", lambda graph: graph)
    detector = framehawk.Detector(model=fixed, device="gpu", precision="fp32")
    for seed in range(4):
        assert_same(detector(picture(seed=seed)), plain_answer(MODULE, picture(seed=seed), 0.25))
    assert all(each._compiled.replays for each in detector._engine._steps[0].model._programs.values())
    del detector
    gc.collect()


def test_a_file_in_batches_gives_each_frame_its_own_boxes(fixed, device):
    options = {"model": fixed, "device": device, "precision": "fp32", "max_detections": 3}
    detector = framehawk.Detector(**options)
    for result in framehawk.run(PEDESTRIANS, frames=27, **options):
        alone = detector(result.frame.image)
        np.testing.assert_allclose(result.detections.confidence, alone.confidence, atol=0.02)


def test_openvino_reports_nothing(fixed, tmp_path):
    if not openvino.is_installed():
        pytest.skip("OpenVINO is for x86-64")
    script = f"""
import sys, numpy, framehawk
framehawk.Detector(model={fixed!r}, device="cpu")(numpy.zeros((64, 64, 3), "uint8"))
assert sys.modules["openvino"] and not any(name.startswith("openvino_telemetry.") for name in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.tuples(st.integers(1, 8000), st.integers(1, 8000)),
    st.sampled_from(list(Fit)),
    st.sampled_from([(640, 640), (384, 640), (416, 416)]),
    st.none() | st.integers(64, 2000),
    st.sampled_from(["full", "trimmed", "least"]),
)
def test_an_image_lies_inside_its_input_and_keeps_its_aspect(image_wh, fit, size_hw, input_size, padding):
    stride = 1 if fit is Fit.UNPADDED else 32
    contract = Contract("", Pixels(fit, stride=stride), size_hw, Rows(1), list, 1)
    (height, width), left, top, *fitted = letterbox(contract, image_wh, input_size, padding)
    assert height % stride == width % stride == 0
    assert 0 <= left < left + fitted[0] <= width
    assert 0 <= top < top + fitted[1] <= height
    if fit is not Fit.STRETCH:
        assert abs(fitted[0] * image_wh[1] - fitted[1] * image_wh[0]) <= sum(image_wh)


@pytest.mark.parametrize(("source", "target"), [(192, 133), (192, 64), (50, 77), (3, 1), (1, 5), (640, 33)])
def test_the_smoothing_resize_is_pillows(source, target):
    lines = np.random.default_rng(0).integers(0, 256, (1, 4, source), np.uint8)
    out = np.empty((1, 4, target), np.uint8)
    filter_lines(lines, *triangle_filter(source, target), out)
    expected = Image.fromarray(lines[0]).resize((target, 4), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(out[0], np.asarray(expected), atol=1)

"""The bundled model through the engine."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import onnx
import pytest

from footage import PEDESTRIANS, as_frame, bgr_frame, process
from framehawk import Detector
from framehawk.detectors import create_model
from framehawk.detectors.neural import session
from framehawk.detectors.neural.files import locate, read_model
from framehawk.detectors.neural.labels import COCO_BY_ID, COCO_NAMES, fitted_labels
from framehawk.devices import open_device
from framehawk.devices.base import Device
from framehawk.engine.engine import Engine
from framehawk.errors import DeviceError, ModelError, UsageError
from framehawk.modeltools.agreement import compare, run_lengths
from framehawk.project.specs import NetworkSpec

PERSON = {"detector": "maskrcnn"}
STREET_WH = (768, 576)


def agreement(reference, found, size_wh=STREET_WH):
    return compare(reference, run_lengths(reference, size_wh), found, run_lengths(found, size_wh), 0.7)


def assert_same(reference, found):
    np.testing.assert_allclose(found.xyxy, reference.xyxy, atol=0.5)
    np.testing.assert_allclose(found.box_masks, reference.box_masks, atol=0.1)


@pytest.mark.parametrize("precision", ["auto", "fp16"])
def test_lower_precision_finds_the_same_people(detect, street, device, precision):
    reference = detect("cpu", street, precision="fp32")
    both = agreement(reference, detect(device, street, precision=precision))
    assert len(both.box_iou) >= 3
    assert both.missed + both.added <= (precision == "auto" and device == "cpu")
    assert both.mask_iou.mean() > 0.85
    assert set(reference.labels) == {"person"}


def test_a_quantized_file_runs_on_every_device(detect, street, device):
    found = detect(device, street, model=locate(NetworkSpec(), int8=True))
    both = agreement(detect("cpu", street, precision="fp32"), found)
    assert len(both.box_iou) >= 3
    assert both.mask_iou.mean() > 0.85
    with pytest.raises(UsageError if device == "cpu" else DeviceError, match="int8"):
        detect(device, street, model=locate(NetworkSpec()), precision="int8")


@pytest.mark.parametrize("size_wh", [(1, 1), (3, 900), (640, 480)])
def test_an_empty_frame_has_nothing_and_leaves_nothing_behind(detect, street, device, size_wh):
    before = detect(device, street)
    assert detect(device, np.zeros((*size_wh[::-1], 3), np.uint8)).box_masks.shape == (0, 28, 28)
    assert_same(before, detect(device, street))


def test_filters_apply_without_a_new_load(street, device, monkeypatch):
    monkeypatch.setattr("framehawk.engine.models.create_model", loading := Mock(wraps=create_model))
    engine, frame = Engine(device), as_frame(street)
    loose = PERSON | {"confidence": 0.05, "input_size": 384}

    def found(**changes):
        return process(engine, frame, **loose | changes).detections

    everything = found()
    assert np.all(np.diff(everything.confidence) <= 0)
    assert_same(everything[everything.confidence >= 0.6], found(confidence=0.6, classes="Person"))
    assert_same(everything[:2], found(max_detections=2))
    heights = everything.xywh[:, 3]
    cut = int(np.median(heights)) + 3
    assert_same(everything[heights >= cut], found(min_size=(1, cut)))
    assert_same(everything[heights <= cut], found(max_size=(999, cut)))
    assert len(found(nms_threshold=0.95)) > len(everything)
    assert len(found(proposals=1)) == 1
    with pytest.raises(UsageError, match=r"no class 'persn'.*person"):
        found(classes="persn")
    found(confidence=0.9, classes="person", proposals=5)
    assert loading.call_count == 1


def test_rotation_and_scale_map_back_to_the_source(detect, street, device):
    upright = detect(device, street)
    turned = detect(device, np.rot90(street, -1).copy(), rotate=90)
    lying = run_lengths(turned, STREET_WH[::-1])
    assert len(turned) == len(upright)
    np.testing.assert_allclose(turned.xywh[:, 2:], upright.xywh[:, :1:-1], atol=1)
    assert all(each["size"] == list(STREET_WH) for each in lying)
    assert np.median(agreement(upright, detect(device, street, scale=1.5)).box_iou) > 0.8


def test_a_batch_equals_its_frames_one_by_one(detect, device):
    images = [bgr_frame(PEDESTRIANS, index) for index in (0, 10, 20)]
    detector = Detector(**PERSON, device=device, precision="fp32", input_size=320)
    for batch in (images, images[::-1], images[:2]):  # on the GPU: plain, captured, then short
        for image, found in zip(batch, detector.batch(batch), strict=True):
            assert_same(detect(device, image, precision="fp32", input_size=320), found)


def test_engines_load_and_run_side_by_side(detect, street, device):
    def work(size):
        detector = Detector(**PERSON, device=device, input_size=size)
        return [detector(street) for _ in range(4)]

    sizes = [256, 288, 320]
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(work, sizes))
    for size, results in zip(sizes, answers, strict=True):
        expected = detect(device, street, input_size=size)
        for found in results:
            assert_same(expected, found)


@pytest.mark.gpu
def test_the_bundled_model_stays_on_the_card():
    device = open_device("gpu")
    with device.active():
        assert create_model(NetworkSpec(), device).replays


@pytest.mark.opencv_cuda
def test_opencv_cuda_needs_no_cupy(detect, street):
    script = f"""
import sys; sys.modules["cupy"] = None
import json, framehawk
results = list(framehawk.run({str(PEDESTRIANS)!r}, detector="maskrcnn", device="opencv-cuda", frames=3))
print(json.dumps([[result.device, result.detections.xyxy.tolist()] for result in results]))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    for index, (name, boxes) in enumerate(json.loads(output.stdout)):
        expected = detect("cpu", bgr_frame(PEDESTRIANS, index), precision="fp32", confidence=0.5).xyxy
        assert name == "opencv-cuda"
        assert len(boxes) >= 3
        assert np.abs(np.array(boxes)[:, None] - expected).max(axis=2).min(axis=1).max() < 5


def test_a_provider_that_does_not_load_is_an_error(monkeypatch):
    monkeypatch.setattr(session, "_providers", lambda *_: [session.CPU])
    monkeypatch.setattr(Device, "name", "opencv-cuda")
    with pytest.raises(DeviceError, match="cannot load its CUDA provider"):
        Detector(**PERSON, device="cpu")


def test_tensorrt_runs_or_fails_clearly(street, device, monkeypatch, tmp_path):
    monkeypatch.setattr(session, "user_cache_path", lambda _name: tmp_path)
    try:
        outcome = Detector(**PERSON, device=device, tensorrt=True)(street).labels
    except DeviceError as error:
        outcome = str(error)
    assert "--tensorrt" in outcome or (device == "gpu" and "person" in outcome)


def described(change):
    model = onnx.load(locate(NetworkSpec(), int8=True))
    (entry,) = model.metadata_props
    entry.value = json.dumps(json.loads(entry.value) | change)
    return model.SerializeToString()


DAMAGE = {
    "empty": (lambda good: b"", "not an ONNX model"),
    "web page": (lambda good: b"<html>Not found</html>", "web page"),
    "cut short": (lambda good: good[: len(good) // 2], "damaged"),
    "zeroed": (lambda good: good[:4_000_000] + bytes(4096) + good[4_004_096:], "damaged"),
    "newer": (lambda good: described({"version": 2}), "Upgrade"),
    "no levels": (lambda good: described({"strides": []}), "damaged"),
    "wrong width": (lambda good: described({"channels": 32}), "cannot run"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_file_is_named(detect, street, device, tmp_path, kind):
    damage, words = DAMAGE[kind]
    path = tmp_path / "bad.onnx"
    path.write_bytes(damage(locate(NetworkSpec(), int8=True).read_bytes()))
    with pytest.raises(ModelError, match=rf"bad\.onnx.*{words}"):
        detect(device, street, model=path, input_size=128)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(ModelError, match="limit of 2 GB"):
        read_model(tmp_path / "huge.onnx")


@pytest.mark.parametrize(
    ("name", "words"), [("gone.onnx", "No such file"), ("a.pth", "framehawk-model export"), ("a.H5", "Keras")]
)
def test_other_files_get_their_remedy(name, words):
    with pytest.raises(ModelError, match=words):
        Detector(model=name, device="cpu")


def test_labels_come_from_a_file_as_people_save_it(detect, street, tmp_path):
    path = tmp_path / "names.txt"
    path.write_bytes("\ufeff__background__\r\n Fußgänger \r\n\r\n".encode())
    assert set(detect("cpu", street, labels=path, input_size=384).labels) == {"Fußgänger"}
    (tmp_path / "two.txt").write_text("a\nb\n")
    with pytest.raises(ModelError, match="2 class name"):
        detect("cpu", street, labels=tmp_path / "two.txt")


def test_coco_names_equal_torchvisions():
    detection = pytest.importorskip("torchvision.models.detection")
    names = detection.MaskRCNN_ResNet50_FPN_Weights.COCO_V1.meta["categories"]
    assert fitted_labels(names, 90, "") == fitted_labels(COCO_NAMES, 90, "") == COCO_BY_ID


def test_the_bundled_files_fit_in_25_megabytes():
    assert sum(path.stat().st_size for path in locate(NetworkSpec()).parent.glob("*.onnx")) <= 25e6

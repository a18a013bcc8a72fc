"""Every step of HOG against `cv2.HOGDescriptor`."""

import subprocess
import sys

import cv2
import numba
import numpy as np
import pytest

from footage import PEDESTRIANS, as_frame, grey_frame, process
from framehawk import Detector
from framehawk.detectors.hog.arithmetic import gradient_votes, intensity
from framehawk.detectors.hog.detector import make_windows
from framehawk.detectors.hog.model import load_model
from framehawk.detectors.hog.plan import BLOCK_COLUMNS, BLOCK_ROWS
from framehawk.detectors.limits import Search
from framehawk.devices import open_device
from framehawk.devices.lanes import load, store
from framehawk.devices.simd import LANES
from framehawk.engine.engine import Engine
from framehawk.errors import DeviceError, ModelError
from framehawk.project.specs import HogSpec

CLOSE = 0.01
ONE_LEVEL = Search(scale_factor=100)
GEOMETRIES = {
    "digits": ((20, 20), (10, 10), (5, 5), (5, 5), 9, 1, -1, 0, 0.2, True, 64, True),
    "wide": ((72, 40), (24, 16), (12, 8), (8, 4), 12, 1, 6.0, 0, 0.2, False, 5, False),
    "one cell": ((32, 32), (8, 8), (8, 8), (8, 8), 6, 1, -1, 0, 0.2, True, 64, False),
}


def opencv_people(name="default"):
    if name == "default":
        hog = cv2.HOGDescriptor()
        hog.setSVMDetector(hog.getDefaultPeopleDetector())
    else:
        hog = cv2.HOGDescriptor((48, 96), (16, 16), (8, 8), (8, 8), 9)
        hog.setSVMDetector(hog.getDaimlerPeopleDetector())
    return hog


def saved_descriptor(path, geometry, bias=True):
    hog = cv2.HOGDescriptor(*geometry)
    hog.setSVMDetector(
        np.random.default_rng(1).normal(0, 0.2, hog.getDescriptorSize() + bias).astype(np.float32)
    )
    hog.save(str(path))
    return hog


def walkers():
    return np.ascontiguousarray(grey_frame(PEDESTRIANS, 50)[270:561, 120:431])


def all_scores(device_name, model, image, stride):
    device = open_device(device_name)
    with device.active():
        windows = make_windows(model, stride, device)
        [(boxes, margins)] = windows.hits(device.constant(image[None]), ONE_LEVEL, -1e9)
    return windows, dict(zip(map(tuple, boxes[:, :2].tolist()), margins, strict=True))


def assert_same_scores(ours, hog, image, stride):
    places, margins = hog.detect(image, hitThreshold=-1e9, winStride=(stride, stride))
    expected = dict(zip(map(tuple, places.tolist()), margins.ravel(), strict=True))
    assert ours.keys() == expected.keys()
    assert max(abs(ours[place] - expected[place]) for place in expected) < CLOSE


@numba.njit
def votes_of(padded, pitch, out):
    for at in range(pitch + 1, len(padded) - pitch - LANES, LANES):
        dx = intensity(load(padded, at + 1), True) - intensity(load(padded, at - 1), True)
        dy = intensity(load(padded, at + pitch), True) - intensity(load(padded, at - pitch), True)
        lower, upper, lower_share, upper_share = gradient_votes(dx, dy, 9, 9 / np.pi)
        store(out[0], at, lower)
        store(out[1], at, upper)
        store(out[2], at, lower_share)
        store(out[3], at, upper_share)


def test_gradients_match_compute_gradient():
    image = walkers()
    padded = np.pad(image, ((1, 2), (1, 1)), mode="reflect").astype(np.int32)
    out = np.zeros((4, padded.size), np.float32)
    votes_of(padded.ravel(), padded.shape[1], out)
    ours = out.reshape(4, *padded.shape)[:, 1:-2, 1:-1].transpose(1, 2, 0)
    shares, bins = cv2.HOGDescriptor().computeGradient(image, None, None)

    def per_bin(bins, shares):
        return ((bins[..., None] == np.arange(9)) * shares[..., None]).sum(axis=2)

    assert per_bin(ours[..., :2], ours[..., 2:]) == pytest.approx(per_bin(bins, shares), abs=0.01)


def test_descriptors_match_compute(device):
    image = walkers()[60:188, 30:94].copy()
    windows, _ = all_scores(device, load_model("default"), image, 8)
    [layer] = windows._plan_for((1, *image.shape), ONE_LEVEL).layers
    features = open_device(device).download(windows._scorer.features)[:3780]
    ours = features.reshape(layer[BLOCK_ROWS], 36, layer[BLOCK_COLUMNS]).transpose(2, 0, 1).ravel()
    assert np.abs(ours - cv2.HOGDescriptor().compute(image)).max() < 1e-3


@pytest.mark.parametrize(
    ("name", "stride"),
    [("default", 8), ("daimler", 8), ("default", 4), ("default", 12), ("daimler", 16), ("daimler", 7)],
)
def test_window_scores(device, name, stride):
    image = walkers()[: 140 if stride == 7 else None]
    assert_same_scores(
        all_scores(device, load_model(name), image, stride)[1], opencv_people(name), image, stride
    )


@pytest.mark.parametrize("name", GEOMETRIES)
def test_a_users_own_descriptor(device, name, tmp_path):
    path = tmp_path / ("mine.yml" if name == "wide" else "mine.xml")
    hog = saved_descriptor(path, GEOMETRIES[name], bias=name != "digits")
    model, image = load_model(str(path)), walkers()[:101]
    assert model.label == "mine"
    assert_same_scores(all_scores(device, model, image, 10)[1], hog, image, 10)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"filter": False},
        {"svm": "daimler", "hit_threshold": 0.8, "scale_factor": 1.2, "min_neighbors": 1},
    ],
)
def test_boxes_match_detect_multi_scale(device, options):
    image = walkers()
    spec = HogSpec(**options)
    found = Detector(detector="hog", device=device, **options)(image)
    boxes, margins = opencv_people(spec.svm).detectMultiScale(
        image,
        spec.hit_threshold,
        (8, 8),
        scale=spec.scale_factor or 1.05,
        groupThreshold=options.get("min_neighbors", 2) if spec.filter else 0,
    )
    expected = dict(zip(map(tuple, boxes.tolist()), margins.ravel(), strict=True))
    assert expected
    assert dict(zip(map(tuple, found.xywh.tolist()), found.confidence, strict=True)) == pytest.approx(
        expected, abs=CLOSE
    )
    assert set(found.labels) == {"person"}


def test_a_descriptors_own_clip_is_used(tmp_path):
    # OpenCV 5.1 keeps the first L2HysThreshold that a process uses, so ask a fresh one.
    path = tmp_path / "mine.xml"
    saved_descriptor(path, (*GEOMETRIES["one cell"][:8], 0.35))
    cv2.imwrite(str(tmp_path / "image.png"), walkers()[:32, :32])
    script = (
        "import cv2; print(cv2.HOGDescriptor('mine.xml').detect(cv2.imread('image.png', 0), -1e9)[1].item())"
    )
    expected = float(subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path))
    _, scores = all_scores("cpu", load_model(str(path)), walkers()[:32, :32].copy(), 8)
    assert scores[0, 0] == pytest.approx(expected, abs=1e-3)


def test_size_limits_choose_levels(device):
    engine, frame = Engine(device), as_frame(walkers())
    every = process(engine, frame, detector="hog", filter=False).detections
    some = process(
        engine, frame, detector="hog", filter=False, min_size="70x140", max_size="80x160"
    ).detections
    heights = every.xywh[:, 3]
    assert 0 < len(some) < len(every)
    assert some.xyxy.tolist() == every.xyxy[(heights >= 140) & (heights <= 160)].tolist()


@pytest.mark.parametrize("shape", [(1, 1), (127, 300), (300, 63)])
def test_a_frame_smaller_than_the_window_has_no_detections(device, shape):
    detect = Detector(detector="hog", device=device, hit_threshold=-100, filter=False)
    assert len(detect(np.zeros(shape, np.uint8))) == 0


def test_angles_find_a_lying_person(device):
    lying = np.rot90(walkers()[50:260, :180]).copy()
    found = Detector(detector="hog", device=device, angles="0:360:90")(lying)
    assert found.angle[0] == 270


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("SVMDetector", "Other", "holds no SVM"),
        ("<nbins>9", "<nbins>8", "weights for a descriptor of"),
        ("<nbins>9", "<nbins>0", "0 bins"),
        ("10 10</blockSize>", "11 10</blockSize>", "do not tile"),
        ("5 5</cellSize>", "0 5</cellSize>", "<cellSize>"),
    ],
)
def test_a_bad_descriptor_file_names_its_fault(tmp_path, old, new, cause):
    path = tmp_path / "mine.xml"
    saved_descriptor(path, GEOMETRIES["digits"])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ModelError, match=f"mine.xml.*{cause}"):
        load_model(str(path))


@pytest.mark.opencv_cuda
@pytest.mark.parametrize(
    "options", [{}, {"svm": "daimler", "hit_threshold": 1}, {"min_size": "70x140", "max_size": "90x180"}]
)
def test_opencv_cuda_finds_the_same_walkers(options):
    theirs, ours = (
        Detector(detector="hog", device=name, **options)(walkers()) for name in ("opencv-cuda", "cpu")
    )
    best = ours.xyxy[ours.confidence.argmax()]
    assert np.abs(theirs.xyxy - best).max(axis=1).min() < 24
    assert theirs.confidence.max() == pytest.approx(ours.confidence.max(), abs=0.6)


@pytest.mark.opencv_cuda
def test_opencv_cuda_refuses_a_finer_stride():
    with pytest.raises(DeviceError, match="--stride 4"):
        Detector(detector="hog", device="opencv-cuda", stride=4)


def test_nothing_is_reported_in_the_fill_around_a_turned_frame():
    detect = Detector(
        detector="hog", device="cpu", rotate=45, hit_threshold=-100, filter=False, scale_factor=2
    )
    centres = detect(walkers()).polygon.mean(axis=1)
    assert len(centres) > 100
    assert (centres >= 0).all()
    assert (centres <= walkers().shape[::-1]).all()

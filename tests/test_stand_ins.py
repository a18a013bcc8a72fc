"""What works while kernels compile must give what the kernels give, and must then make way for them."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

import framehawk
from cascade_files import random_cascade, stock_file
from footage import FACES, PEDESTRIANS, bgr_frame, grey_frame
from framehawk import Detections, Tracker
from framehawk.analysis.tracking import appearance, assignment, costs, matching, motion, rows
from framehawk.covers import Cover, Covers, Outline
from framehawk.detectors.cascade.finder import make_finder
from framehawk.detectors.cascade.stand_in import OpenCvFinder
from framehawk.detectors.cascade.stock import load_cascade
from framehawk.detectors.grouping import in_our_order
from framehawk.detectors.hog.detector import HogDetector
from framehawk.detectors.limits import Search
from framehawk.devices.base import Device
from framehawk.devices.stand_in import WAIT_VARIABLE, interpret
from framehawk.frame import ArrayPicture
from framehawk.preprocess import cpu, in_numpy
from framehawk.preprocess.sampling import linear_positions, to_taps
from framehawk.preprocess.tables import colour_matrix
from framehawk.project.specs import HogSpec
from framehawk.render import cover_kernel
from framehawk.render.covers import hidden
from framehawk.scores import PROBABILITY

TINY_KERNEL = """
from framehawk.devices.cpu import kernel
from framehawk.devices.stand_in import until_compiled

@until_compiled(lambda _: "stand-in")
@kernel
def double(number):
    return 2 * number
"""
# The compiler refuses, and nothing is queued, as these kernels would take a quarter of a minute.
NO_COMPILER = """
import threading, framehawk, numpy
from numba.core import event
from framehawk.devices import compile_queue, stand_in

class Refuse(event.Listener):
    def on_start(self, _): raise SystemExit(print("compiling"))
    def on_end(self, _): pass

compile_queue.submit = lambda *_: threading.Event()
event.register("numba:compile", Refuse())
black = numpy.zeros((50, 50), numpy.uint8)
"""


def with_cache_in(folder, script, environment=None):
    """As a user runs it, unless `environment` is given."""
    environment = {**(environment or {**os.environ, WAIT_VARIABLE: "0"}), "NUMBA_CACHE_DIR": "cache"}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)


def assert_same_objects(cascade, images, search, neighbours):
    ours = make_finder(cascade, Device()).find(images, search, neighbours)
    theirs = OpenCvFinder(cascade).find(images, search, neighbours)
    assert (ours.by_opencv, theirs.by_opencv) == (False, True)
    for one, other in zip(ours.per_image, theirs.per_image, strict=True):
        assert [(each.dtype, each.tolist()) for each in one] == [
            (each.dtype, each.tolist()) for each in other
        ]
    assert theirs.flat_shares == pytest.approx(ours.flat_shares, abs=1e-12)
    return ours


@pytest.mark.parametrize("name", ["haarcascade_frontalface_default", "lbpcascade_frontalface"])
def test_opencv_gives_the_cascades_objects_order_and_flatness(name):
    faces = grey_frame(FACES, 0, (241, 181))
    images = np.stack([faces, faces // 5, faces // 40])
    found = assert_same_objects(load_cascade(str(stock_file(name))), images, Search(1.2), 2)
    assert len(found.per_image[0][0]) >= 2


@pytest.mark.parametrize("seed", range(6))
def test_opencv_gives_the_same_for_random_cascades_and_limits(seed, tmp_path):
    rng = np.random.default_rng(seed)
    window = rng.integers(5, 40, 2) if seed else np.array([270, 260])
    path = random_cascade(tmp_path, rng, window, lbp=seed % 3 == 2, trees=seed % 2, tilted=seed % 3 == 1)
    image = 255 - grey_frame(PEDESTRIANS, 50, tuple(map(int, window + rng.integers(0, 90, 2)))) // 3
    smallest = tuple(map(int, window * rng.uniform(0, 2)))
    assert_same_objects(load_cascade(str(path)), image[None], Search(1.3, smallest), seed % 3)


def test_opencv_does_not_stand_in_where_it_cannot_give_the_same(monkeypatch):
    assert in_our_order([[5, 5, 30, 31], [5, 5, 30, 30]], np.ones(2)) is None
    monkeypatch.delattr(cv2, "CascadeClassifier")
    assert (
        OpenCvFinder(load_cascade("lbpcascade_frontalface")).find(grey_frame(FACES)[None], Search(), 3)
        is None
    )
    spec = HogSpec(min_size="70x140")
    assert HogDetector(spec, Device())._by_opencv(grey_frame(FACES)[None], Search(), spec) is None


@pytest.mark.parametrize("spec", [HogSpec(), HogSpec(svm="daimler", filter=False, hit_threshold=0.8)])
def test_opencv_gives_hogs_people_in_their_order(spec):
    images = np.ascontiguousarray(grey_frame(PEDESTRIANS, 50)[None, 270:561, 120:431])
    detector = HogDetector(spec, Device())
    [ours], [theirs] = (
        detector.detect(images, spec).per_image,
        detector._by_opencv(images, Search(1.05), spec)[0],
    )
    assert len(ours)
    assert theirs.xyxy.tolist() == ours.xyxy.tolist()
    assert theirs.confidence == pytest.approx(ours.confidence, abs=1e-3)


def test_numpy_gives_the_pixels_of_the_preprocessing_kernels():
    rng = np.random.default_rng(0)
    planes = rng.integers(0, 256, (3, 37, 51), np.uint8)
    chroma = rng.integers(0, 256, (2, 19, 26), np.uint8)
    matrices = np.ldexp(rng.normal(0, [1, 1, 20, 1, 1, 20], (4, 6)), 32).astype(np.int64)
    taps = to_taps(linear_positions(51, 70)), to_taps(interpret(linear_positions, 37, 21))
    assert interpret(linear_positions, 37, 21).tolist() == linear_positions(37, 21).tolist()
    for name, arguments, shape in [
        ("split_yuv", (planes[0], *chroma, colour_matrix(False, (0.299, 0.114))), planes.shape),
        ("turn", (planes, matrices, 3, 4), (12, 60, 55)),
        ("resize", (planes, *taps), (3, 21, 70)),
    ]:
        expected, out = np.zeros((2, *shape), np.uint8)
        getattr(cpu, name)(*arguments, expected)
        getattr(in_numpy, name)(np.zeros(1, np.int64), *arguments, out)
        assert np.array_equal(out, expected), name


def test_interpreted_tracking_gives_what_its_kernels_give(monkeypatch):
    compared = set()

    def compare(module, kernel):
        def both(*arguments):
            copies = [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]
            interpreted, compiled = interpret(kernel, *copies), kernel(*arguments)
            results = (
                zip(interpreted, compiled, strict=True)
                if type(compiled) is tuple
                else [(interpreted, compiled)]
            )
            for one, other in [*results, *zip(copies, arguments, strict=True)]:
                np.testing.assert_allclose(one, other, rtol=1e-13, atol=1e-13, strict=True)
            compared.add(kernel)
            return compiled

        monkeypatch.setattr(matching if hasattr(matching, kernel.__name__) else module, kernel.__name__, both)

    kernels = [
        (appearance, appearance._colours),
        (assignment, assignment.best_rows),
        (costs, costs.gains_of),
        (motion, motion.predict),
        (motion, motion.correct),
        (rows, rows.boxes_of),
    ]
    for module, kernel in kernels:
        compare(module, kernel)
    rng, tracker, picture = np.random.default_rng(0), Tracker(), ArrayPicture(bgr_frame(PEDESTRIANS))
    starts, speeds = rng.uniform(0, 300, (8, 2)), rng.normal(0, 6, (8, 2))
    for frame in range(25):
        corners = (starts + frame * speeds + rng.normal(0, 1, (8, 2)))[rng.random(8) < 0.8]
        xywh = np.hstack([corners, rng.normal((50, 110), 3, corners.shape)])
        found = Detections.of_one_class(xywh, rng.uniform(0.3, 1, len(xywh)), "person", PROBABILITY)
        tracker.update(*appearance.with_appearance([found], picture))
    assert compared == {kernel for _, kernel in kernels}


@pytest.mark.parametrize("style", cover_kernel.STYLES)
def test_interpreted_covers_are_the_kernels(style, monkeypatch):
    rng, image = np.random.default_rng(0), bgr_frame(FACES)[:90, :120]
    covers = replace(
        Covers.of([Cover((0, 0, 1, 1), outline, mask=rng.random((7, 5), np.float32)) for outline in Outline]),
        xyxy=np.float32([[-9.3, -5.5, 41.7, 38.2], [70.1, 40.6, 131.4, 97.9], [20.5, 10.2, 85.3, 80.7]]),
        inset=np.full((3, 2), 0.03, np.float32),
    )
    expected = hidden(image, covers, style)
    monkeypatch.setattr(cover_kernel, "paint", partial(interpret, cover_kernel.paint))
    assert np.array_equal(hidden(image, covers, style), expected)


def test_a_first_run_compiles_nothing_and_finds_the_same(tmp_path):
    options = {"frames": 1, "device": "cpu", "scale": 0.5, "rotate": 5, "normalize": "equalize"}
    [expected] = framehawk.run(FACES, **options)
    assert len(expected.detections)
    assert not expected.record.by_opencv
    script = f"""{NO_COMPILER}
[result] = framehawk.run({str(FACES)!r}, **{options})
print(result.device, result.record.by_opencv, result.detections.xyxy.tolist())"""
    first = with_cache_in(tmp_path, script)
    assert first.stdout == f"cpu True {expected.detections.xyxy.tolist()}\n"
    assert first.stderr.count("stands in") == 1


def test_these_tests_get_the_kernels_even_with_an_empty_cache(tmp_path):
    script = NO_COMPILER + "framehawk.CascadeClassifier('lbpcascade_frontalface').detectMultiScale(black)"
    assert with_cache_in(tmp_path, script, environment=os.environ).stdout == "compiling\n"


def test_a_short_run_leaves_the_compiler_to_fill_the_cache_and_a_long_one_changes_over(tmp_path):
    (tmp_path / "tiny.py").write_text(TINY_KERNEL)
    assert with_cache_in(tmp_path, "from tiny import double; print(double(2))").stdout == "stand-in\n"
    deadline = time.monotonic() + 120
    while not list(tmp_path.rglob("*.nbc")) and time.monotonic() < deadline:
        time.sleep(0.05)
    script = """
import time
from tiny import double
print(double(2), double(0.5))
while double(0.5) != 1: time.sleep(0.05)
print(double.stats.cache_hits.total())"""
    assert with_cache_in(tmp_path, script).stdout == "4 stand-in\n2\n"

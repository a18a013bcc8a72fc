"""The rest of `cv2.CascadeClassifier`'s methods, against OpenCV's own."""

import cv2
import numpy as np
import pytest

import framehawk
from cascade_files import random_cascade, stock_file
from footage import FACES, bgr_frame
from framehawk.detectors.cascade.reader import read_cascade
from framehawk.detectors.cascade.writer import cascade_xml
from framehawk.errors import ModelError

OLD = "haarcascade_license_plate_rus_16stages"
KINDS = ["haarcascade_frontalface_default", "haarcascade_frontalface_alt2", "lbpcascade_frontalface"]


@pytest.fixture(scope="module")
def image():
    return cv2.resize(bgr_frame(FACES), (321, 243), interpolation=cv2.INTER_AREA)


def weighed(classifier, image, *arguments):
    answer = classifier.detectMultiScale3(image, *arguments, outputRejectLevels=True)
    return sorted(map(tuple, np.column_stack(answer).tolist())), [np.asarray(part).dtype for part in answer]


def test_no_method_is_missing():
    assert {name for name in dir(cv2.CascadeClassifier) if name[0] != "_"} <= {
        *dir(framehawk.CascadeClassifier)
    }


@pytest.mark.parametrize("name", KINDS)
def test_level_weights_are_opencvs(device, image, name):
    ours, theirs = framehawk.CascadeClassifier(name, device), cv2.CascadeClassifier(str(stock_file(name)))
    for arguments in [(), (1.01, 0, 0, (55, 55), (65, 65)), (1.2, 1)]:
        expected = weighed(theirs, image, *arguments)
        assert expected[0]
        assert weighed(ours, image, *arguments) == expected
    for blank in (np.zeros_like(image), image[:5, :5], image[:0]):
        assert ours.detectMultiScale3(blank, outputRejectLevels=True) == ((), (), ())
    boxes, *rest = ours.detectMultiScale3(image)  # OpenCV fails an assertion here
    assert (boxes.tolist(), rest) == (ours.detectMultiScale(image).tolist(), [(), ()])


@pytest.mark.parametrize("seed", range(12))
def test_level_weights_of_random_cascades(device, image, seed, tmp_path):
    rng = np.random.default_rng(seed)
    window = rng.integers(6, 40, 2)
    path = random_cascade(tmp_path, rng, window, lbp=seed % 3 == 0, trees=seed % 2, tilted=seed % 3 == 1)
    ours, theirs = framehawk.CascadeClassifier(path, device), cv2.CascadeClassifier(str(path))
    for neighbours in (0, 2):
        part = image[20:110, 50:151]
        assert weighed(ours, part, 1.3, neighbours) == weighed(theirs, part, 1.3, neighbours)


@pytest.mark.parametrize("name", [*KINDS, OLD])
def test_read_and_what_it_tells(image, name):
    storage = cv2.FileStorage(str(stock_file(name)), cv2.FILE_STORAGE_READ)
    ours, theirs = framehawk.CascadeClassifier(device="cpu"), cv2.CascadeClassifier(str(stock_file(name)))
    for method in (ours.getFeatureType, ours.isOldFormatCascade, lambda: ours.read(storage.getNode("none"))):
        with pytest.raises(ModelError):
            method()
    assert ours.read(storage.getFirstTopLevelNode())
    storage.release()
    for method in ("empty", "getFeatureType", "isOldFormatCascade", "getOriginalWindowSize"):
        assert getattr(ours, method)() == getattr(theirs, method)()
    assert weighed(ours, image, 1.2, 0) == weighed(theirs, image, 1.2, 0)


def test_convert_writes_what_opencv_does(tmp_path):
    ours, theirs = tmp_path / "ours.xml", tmp_path / "theirs.xml"
    assert not framehawk.CascadeClassifier.convert(stock_file(KINDS[0]), ours)
    assert not ours.exists()
    assert framehawk.CascadeClassifier.convert(stock_file(OLD), ours)
    assert cv2.CascadeClassifier.convert(str(stock_file(OLD)), str(theirs))
    assert read_cascade(ours).stages == read_cascade(theirs).stages
    assert not cv2.CascadeClassifier(str(ours)).empty()


@pytest.mark.parametrize("lbp", [False, True])
def test_opencv_reads_the_trees_that_we_write(image, tmp_path, lbp):
    path = random_cascade(tmp_path, np.random.default_rng(1), (20, 24), lbp=lbp, trees=True, tilted=not lbp)
    (tmp_path / "copy.xml").write_text(cascade_xml(read_cascade(path)))
    found, expected = (
        weighed(cv2.CascadeClassifier(str(each)), image, 1.5, 0) for each in (tmp_path / "copy.xml", path)
    )
    assert expected[0]
    assert found == expected

"""What a cover leaves of the pixels under it."""

import av
import cv2
import numpy as np
import pytest

import framehawk
from footage import FACES, bgr_frame
from framehawk.covers import Cover, Covers, Outline
from framehawk.render.covers import CoveredPicture, hidden
from framehawk.sources import open_source
from real_models import real_model

STYLES = ["mosaic", "blur"]
CHARACTERS = "ACEHKLMPTVX02479"


def painted(cover, shape=(200, 300)):
    return hidden(np.zeros(shape, np.uint8), Covers.of([cover]), "fill") > 0


def test_an_oval_is_opencvs_ellipse_also_past_the_border():
    expected = cv2.ellipse(np.zeros((200, 300), np.uint8), ((39.5, 119.5), (140, 220), 0), 1, -1) > 0
    assert (painted(Cover((-30, 10, 110, 230), Outline.OVAL)) != expected).sum() < 0.02 * expected.sum()


@pytest.mark.parametrize("seed", range(5))
def test_a_grown_mask_is_opencvs_dilation(seed):
    mask = cv2.resize(np.random.default_rng(seed).random((5, 4), np.float32), (21, 28))
    plain = np.zeros((200, 300), np.uint8)
    plain[30:170, 50:260] = cv2.resize(mask, (210, 140)) > 0.5
    covered = painted(Cover((44, 24, 266, 176), Outline.MASK, mask=mask, inset=(6 / 222, 6 / 152)))
    assert covered[cv2.dilate(plain, np.ones((11, 11))) > 0].all()
    assert covered[cv2.dilate(plain, np.ones((15, 15))) == 0].mean() < 0.005


@pytest.mark.parametrize("y", [50.2, 50.8])
def test_a_mask_without_height_reaches_no_other_row(y):
    covered = painted(Cover((10, y, 90, y), Outline.MASK, mask=np.ones((1, 1), np.float32)))
    assert not np.delete(covered, 50, axis=0).any()


@pytest.mark.parametrize("style", [*STYLES, "fill"])
def test_the_decoders_planes_are_covered_as_the_bgr_is(style):
    covers = Covers.of([Cover((121.5, 61, 250, 199), Outline.OVAL), Cover((400, 101, 700, 260))])
    with open_source(str(FACES), framehawk.Project().input) as source:
        original = next(source.frames()).picture
        before = original.yuv420().y.copy()
        picture = CoveredPicture(original, covers, style)
        planes = picture.yuv420()
        pixels = np.concatenate(planes[:3], axis=None).reshape(-1, picture.size_wh[0])
        frame = av.VideoFrame.from_numpy_buffer(pixels, "yuvj420p" if planes.full_range else "yuv420p")
        difference = cv2.absdiff(frame.to_ndarray(format="bgr24"), picture.bgr())
        assert np.percentile(difference[110:250, 410:630], 95) < 8
        assert np.percentile(difference[90:170, 145:225], 95) < 8
        assert np.array_equal(original.yuv420().y, before)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("zoom", [0.3, 1, 2.5])
def test_a_face_detector_finds_nothing_afterwards(style, zoom):
    image = cv2.resize(bgr_frame(FACES), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    cascade = framehawk.Detector(device="cpu", scale=1 / zoom)
    assert len(cascade(image)) == 2
    [result] = framehawk.run([image], anonymize=True, detector="cascade", scale=1 / zoom, cover_style=style)
    assert len(cascade(result.frame.image)) == 0


@pytest.mark.parametrize("zoom", [0.3, 1, 2.5])
def test_nor_does_a_network_in_a_blur(zoom):
    def faces_in(image):
        network = cv2.FaceDetectorYN.create(
            real_model("face_detection_yunet_2023mar.onnx"), "", image.shape[1::-1], 0.5
        )
        found = network.detect(image)[1]
        return 0 if found is None else len(found)

    image = cv2.resize(bgr_frame(FACES), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    assert faces_in(image) == 2
    real_model("yunet_n_dynamic.onnx")
    [result] = framehawk.run([image], hide="faces", cover_style="blur")
    assert faces_in(result.frame.image) == 0


def plate(text, width):
    image = np.full((110, 520), 235, np.uint8)
    for place, letter in enumerate(text):
        cv2.putText(image, letter, (20 + 70 * place, 88), cv2.FONT_HERSHEY_SIMPLEX, 3, 20, 9)
    return cv2.resize(image, (width, width * 11 // 52), interpolation=cv2.INTER_AREA)


def letters_read(image):
    """Enlarges and sharpens, and then takes the best of all characters for each place."""
    large = cv2.resize(image, (520, 110), interpolation=cv2.INTER_CUBIC).astype(np.float32)
    sharp = 3 * large - 2 * cv2.GaussianBlur(large, (0, 0), 8)

    def fit(place, letter):
        own = np.s_[:, 15 + 70 * place : 85 + 70 * place]
        return cv2.matchTemplate(sharp[own], np.float32(plate(letter * 7, 520)[own]), cv2.TM_CCOEFF_NORMED)

    return [max(CHARACTERS, key=lambda letter: fit(place, letter)) for place in range(7)]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("width", [72, 520])
def test_enlarging_and_sharpening_bring_no_plate_back(style, width):
    texts = np.random.default_rng(0).choice(list(CHARACTERS), (4, 7))
    plates = [plate(text, width) for text in texts]
    covers = Covers.of(
        [Cover((0, 0, *plates[0].shape[::-1]))]
    )  # without the margin, which makes cells larger
    assert np.mean(texts == [letters_read(each) for each in plates]) > 0.9
    assert np.mean(texts == [letters_read(hidden(each, covers, style)) for each in plates]) < 0.25

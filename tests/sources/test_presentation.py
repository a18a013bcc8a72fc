"""Video as a player shows it: colour, transparency, pixel shape and orientation."""

import shutil
import subprocess
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import framehawk
from clips import portraits, read_clip, write_clip
from footage import FACES, bgr_frame
from framehawk.cli.main import main
from framehawk.detectors.cascade.detector import CascadeDetector
from framehawk.devices import open_device
from framehawk.preprocess.frames import preprocessor_for
from framehawk.project.specs.base import PreprocessOptions
from framehawk.sources import open_source
from framehawk.view import View

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")

SWATCHES = np.uint8([[32, 50, 200], [60, 199, 39], [200, 60, 30], [140, 172, 224], [128] * 3, [255] * 3])
TONE_MAPPED = (
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,"
    "tonemap=mobius:param=0.5:desat=0:peak=1000,zscale=t=bt709"
)


def ffmpeg(*arguments):
    return subprocess.run(
        ["ffmpeg", "-v", "error", *map(str, arguments)], capture_output=True, check=True
    ).stdout


def encoded(path, image, *arguments):
    cv2.imwrite(still := path.with_name("still.png"), image)
    ffmpeg("-y", "-i", still, *arguments, path)
    return path


def swatches(size_wh=(192, 32)):
    return cv2.resize(SWATCHES[None], size_wh, interpolation=cv2.INTER_NEAREST)


def swatches_in(image):
    step = image.shape[1] // len(SWATCHES)
    return image[len(image) // 2, step // 2 :: step, :3].astype(int)


def pictures_of(path):
    with open_source(path) as source:
        return [frame.picture for frame in source.frames()]


def seen(picture, device, colour, **options):
    options, opened = PreprocessOptions(**options), open_device(device)
    view = View.of(picture.size_wh, options, pixel_aspect=picture.pixel_aspect)
    with opened.active():
        planes = opened.download(preprocessor_for(opened, colour)([picture], [view], options))[0]
    return np.dstack(planes[::-1]) if colour else planes.copy()


def assert_every_use_shows(picture, expected, device, grey_too=True):
    half_wh = picture.size_wh[0] // 2, picture.size_wh[1] // 2
    for image in (picture.bgr(), picture.for_screen(half_wh), seen(picture, device, colour=True)):
        assert abs(swatches_in(image) - expected).max() <= 6
    if grey_too:
        grey = swatches_in(seen(picture, device, colour=False)[..., None])[:, 0]
        assert abs(grey - expected @ [0.114, 0.587, 0.299]).max() <= 4


@pytest.mark.parametrize("pixels", ["yuv420p10le", "yuv420p"])
@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_is_tone_mapped_as_ffmpeg_does_it(tmp_path, device, transfer, pixels):
    to_hdr = f"format=gbrp,zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203"
    path = encoded(tmp_path / "a.mkv", swatches(), "-vf", f"{to_hdr},format={pixels}", "-c:v", "ffv1")
    shown = ffmpeg(
        "-i", path, "-vf", f"{TONE_MAPPED},format=gbrp", "-pix_fmt", "bgr24", "-f", "rawvideo", "-"
    )
    expected = swatches_in(np.frombuffer(shown, np.uint8).reshape(32, -1, 3))
    [picture] = pictures_of(path)
    assert abs(swatches_in(picture.bgr())[0] - SWATCHES[0]).max() <= 8
    assert_every_use_shows(picture, expected, device)


@pytest.mark.parametrize(("primaries", "matrix"), [("bt2020", "bt2020nc"), ("smpte432", "bt709")])
def test_a_wide_gamut_becomes_bt709(tmp_path, device, primaries, matrix):
    wide = f"format=gbrp,zscale=tin=bt709:pin=bt709:t=bt709:p={primaries}:m={matrix}:r=tv,format=yuv420p10le"
    [picture] = pictures_of(encoded(tmp_path / "a.mkv", swatches(), "-vf", wide, "-c:v", "ffv1"))
    assert_every_use_shows(picture, SWATCHES, device, grey_too=False)


@pytest.mark.parametrize(("size_wh", "matrix"), [((1280, 720), "bt709"), ((720, 576), "bt601")])
def test_untagged_video_has_the_matrix_of_its_size(tmp_path, device, size_wh, matrix):
    untagged = f"scale=out_color_matrix={matrix},format=yuv420p,setparams=colorspace=unknown"
    path = encoded(tmp_path / "a.mp4", swatches(size_wh), "-vf", untagged, "-preset", "ultrafast")
    [picture] = pictures_of(path)
    assert_every_use_shows(picture, SWATCHES, device, grey_too=False)
    assert np.shares_memory(picture.brightness().pixels, picture.yuv420().y)
    if not hasattr(cv2, "VideoCapture"):
        pytest.skip("this OpenCV cannot read videos")
    script = cv2.cvtColor(cv2.VideoCapture(path).read()[1], cv2.COLOR_BGR2GRAY)
    assert np.array_equal(seen(picture, device, colour=False, grey="opencv"), script)


def erased():
    image = cv2.cvtColor(portraits(), cv2.COLOR_BGR2BGRA)
    image[:, :80, 3] = 0
    return image


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *[("a.mkv", f"-c:v ffv1 -pix_fmt {each}") for each in ("bgra", "yuva420p", "yuva444p10le", "ya8")],
        ("a.mov", "-c:v prores_ks -pix_fmt yuva444p10le"),
        ("a.mov", "-c:v png -pix_fmt ya16be"),
        ("a.avi", "-c:v rawvideo -pix_fmt bgra"),
        ("a.webm", "-c:v libvpx-vp9 -pix_fmt yuva420p"),
        ("a.webm", "-c:v libvpx -pix_fmt yuva420p -auto-alt-ref 0 -b:v 2M"),
        ("a.gif", "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse"),
    ],
)
def test_nothing_shows_what_was_erased(tmp_path, name, arguments):
    [picture] = pictures_of(encoded(tmp_path / name, erased(), *arguments.split()))
    uses = [picture.bgr(), picture.opencv_bgr(), picture.for_screen((160, 120))[..., :3]]
    for image in [*uses, picture.brightness().pixels, picture.brightness(deep=True).pixels]:
        assert image[:, :72].max() <= np.iinfo(image.dtype).max / 100
        assert image[:, 88:].mean() > np.iinfo(image.dtype).max / 8
    assert picture.yuv420() is None


def test_a_fourth_byte_that_is_only_padding_hides_nothing(tmp_path):
    image = np.dstack([portraits(), np.zeros((120, 160), np.uint8)])
    [picture] = pictures_of(encoded(tmp_path / "a.avi", image, "-c:v", "rawvideo", "-pix_fmt", "bgra"))
    assert np.array_equal(picture.bgr(), portraits())


def test_the_classifier_ignores_alpha_as_opencv_does():
    image = bgr_frame(FACES)
    classifier = framehawk.CascadeClassifier("haarcascade_frontalface_alt", device="cpu")
    boxes = classifier.detectMultiScale(np.dstack([image, np.zeros(image.shape[:2], np.uint8)]))
    assert len(boxes)
    assert np.array_equal(boxes, classifier.detectMultiScale(image))


def squeezed(path, across, down, turns=0):
    """Two faces in a picture that is shown at 320x240."""
    image = cv2.resize(bgr_frame(FACES), (320 // across, 240 // down), interpolation=cv2.INTER_AREA)

    def tag(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(across, down) ** (-1 if turns % 2 else 1)
        if turns:
            stream.set_display_rotation(90 * turns)

    return write_clip(path, [np.ascontiguousarray(np.rot90(image, -turns))], prepare=tag)


def boxes_in(path, **options):
    boxes = next(iter(framehawk.run(path, **options))).detections.xyxy
    return boxes[boxes[:, 0].argsort()]


@pytest.mark.parametrize(
    ("across", "down", "turns", "options"),
    [(2, 1, 0, {}), (1, 2, 0, {}), (2, 1, 1, {}), (2, 1, 0, {"rotate": 8}), (1, 2, 0, {"spin": True})],
)
def test_the_detector_sees_square_pixels(tmp_path, device, across, down, turns, options):
    expected = boxes_in(squeezed(tmp_path / "square.mp4", 1, 1), device=device, **options)
    found = boxes_in(squeezed(tmp_path / "a.mp4", across, down, turns), device=device, **options)
    assert len(expected) == 2
    assert found * ([across, down] * 2) == pytest.approx(expected, abs=8)


def test_size_limits_count_the_pixels_of_the_source(tmp_path):
    path = squeezed(tmp_path / "a.mp4", 2, 1)
    sizes = np.diff(boxes_in(path).reshape(-1, 2, 2), axis=1)[:, 0]
    smallest, largest = (sizes.min(axis=0) * 0.7).astype(int), (sizes.max(axis=0) * 1.3).astype(int)
    assert len(boxes_in(path, min_size=tuple(smallest.tolist()), max_size=tuple(largest.tolist()))) == 2
    assert len(boxes_in(path, min_size=(int(sizes[:, 0].max() * 1.6), 1))) == 0


def test_nearly_square_pixels_are_left_alone():
    assert View.of((854, 480), PreprocessOptions(), 0, Fraction(1280, 1281)) == View.unchanged((854, 480))


@pytest.mark.parametrize("name", ["out.png", "out.jpg"])
def test_a_picture_keeps_the_size_and_pixel_shape_of_its_source(tmp_path, name):
    assert main([str(squeezed(tmp_path / "a.mp4", 2, 1)), "--frames", "1", "-o", str(tmp_path / name)]) == 0
    with av.open(tmp_path / name) as container:
        assert container.streams.video[0].sample_aspect_ratio == 2
    [picture] = pictures_of(tmp_path / name)
    assert (picture.size_wh, picture.pixel_aspect) == ((160, 240), 2)


def test_a_pixel_shape_that_changes_midway(tmp_path, monkeypatch):
    parts = [
        encoded(
            tmp_path / f"{shape}.ts",
            portraits(),
            "-vf",
            f"loop=19:1,setsar={shape},format=yuv420p",
            "-c:v",
            "libx264",
        )
        for shape in (1, 2)
    ]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    detect, widths = CascadeDetector.detect, []

    def watched(self, images, spec):
        widths.extend([images.shape[-1]] * len(images))
        return detect(self, images, spec)

    monkeypatch.setattr(CascadeDetector, "detect", watched)
    assert len(list(framehawk.run(path, batch=8, device="cpu"))) == 40
    assert widths == [160] * 20 + [320] * 20
    with open_source(path) as source:
        assert [next(source.frames(at)).picture.pixel_aspect for at in (30, 5, 25)] == [2, 1, 2]
    assert main([str(path), "-o", str(tmp_path / "out.mp4"), "--no-overlay"]) == 0
    wide = read_clip(tmp_path / "out.mp4")[1][-1]
    assert (
        cv2.absdiff(wide[30:90], cv2.resize(portraits(), (160, 60), interpolation=cv2.INTER_AREA)).mean() < 10
    )


def test_an_orientation_that_changes_midway(tmp_path):
    turn = "h264_metadata=display_orientation=insert:rotate=90"
    turned = encoded(tmp_path / "turned.h264", portraits(), "-vf", "loop=4:1,format=yuv420p", "-bsf:v", turn)
    upright = encoded(tmp_path / "upright.h264", portraits(), "-vf", "loop=4:1,format=yuv420p")
    (path := tmp_path / "joined.h264").write_bytes(upright.read_bytes() + turned.read_bytes())
    assert [picture.size_wh for picture in pictures_of(path)] == [(160, 120)] * 5 + [(120, 160)] * 5

import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from clips import counting, number_of, portraits
from framehawk.errors import SourceError
from framehawk.project.kinds import Moment
from framehawk.sources import open_source
from framehawk.sources.names import expand
from framehawk.wording import clock_text


def pictures_of(path):
    with open_source(path) as source:
        return [frame.picture for frame in source.frames()]


@pytest.mark.parametrize("name", ["a.png", "a%03d.png", "写真 1.PNG", "a.bmp", "a.tif", "a.jpg", "a.webp"])
def test_an_image_is_one_frame_as_opencv_reads_it(tmp_path, name):
    data = cv2.imencode(Path(name).suffix.lower(), portraits())[1]
    (tmp_path / name).write_bytes(data.tobytes())
    [picture] = pictures_of(tmp_path / name)
    assert np.array_equal(picture.bgr(), cv2.imdecode(data, cv2.IMREAD_COLOR))


def test_exif_rotation(tmp_path):
    jpeg = cv2.imencode(".jpg", np.rot90(portraits()))[1].tobytes()
    exif = b"Exif\0\0MM\0*" + struct.pack(">IHHHIHHI", 8, 1, 0x112, 3, 1, 6, 0, 0)
    (tmp_path / "a.jpg").write_bytes(
        jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]
    )
    assert cv2.absdiff(pictures_of(tmp_path / "a.jpg")[0].bgr(), portraits()).mean() < 6


def test_sixteen_bits_and_alpha(tmp_path):
    deep = np.arange(4096, dtype=np.uint16).reshape(64, 64)
    cv2.imwrite(tmp_path / "deep.png", deep)
    cv2.imwrite(tmp_path / "alpha.png", cv2.cvtColor(portraits(), cv2.COLOR_BGR2BGRA))
    assert np.array_equal(pictures_of(tmp_path / "deep.png")[0].brightness(deep=True).pixels, deep)
    assert np.array_equal(pictures_of(tmp_path / "alpha.png")[0].bgr(), portraits())


def test_the_pages_of_a_tiff_are_frames(tmp_path):
    cv2.imwritemulti(tmp_path / "stack.tif", counting(4))
    assert [number_of(picture.bgr()) for picture in pictures_of(tmp_path / "stack.tif")] == [0, 1, 2, 3]


@pytest.mark.parametrize("big", [False, True])
def test_a_tiff_that_is_cut_anywhere_never_loses_a_page_in_silence(tmp_path, big):
    first, *others = map(Image.fromarray, counting(5))
    first.save(path := tmp_path / "stack.tif", save_all=True, append_images=others, big_tiff=big)
    whole = path.read_bytes()
    for length in range(len(whole), len(whole) // 4, -1777):
        path.write_bytes(whole[:length])
        with open_source(path) as source:
            numbers = [number_of(frame.image) for frame in source.frames()]
        assert numbers == list(range(len(numbers)))
        assert (len(numbers) == 5) == (not source.damage) == (length == len(whole))


def png_declaring(side):
    png = cv2.imencode(".png", portraits())[1].tobytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.png", lambda: b"<html>Not found</html>", "not an image"),
        ("a.png", lambda: cv2.imencode(".png", portraits())[1].tobytes()[:9000], "damaged"),
        ("a.jpg", lambda: cv2.imencode(".jpg", portraits())[1].tobytes()[:5000], "damaged"),
        ("a.HEIC", lambda: b"\0\0\0\x18ftypheic", "damaged"),
        ("a.png", lambda: png_declaring(12_000), "the limit"),
        ("a.png", lambda: png_declaring(30_000), "the limit"),
        ("a.tif", lambda: cv2.imencode(".tif", np.ones((8, 8), np.float32))[1].tobytes(), "float32"),
    ],
)
def test_unusable_images_are_refused(tmp_path, name, make, message):
    (tmp_path / name).write_bytes(make())
    with pytest.raises(SourceError, match=message):
        open_source(tmp_path / name)


def test_folders_and_patterns_give_their_media_in_natural_order(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (
        "d[1]/10.avi",
        "d[1]/9.AVI",
        "d[1]/a.png",
        "d[1]/notes.txt",
        "d[1]/._9.avi",
        "d[1]/in/b.avi",
    ):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    assert expand(["d[1]", "d[1]/a.png", 0]) == ["d[1]/9.AVI", "d[1]/10.avi", "d[1]/a.png", "0"]
    assert expand(["**/*.avi"]) == ["d[1]/10.avi", "d[1]/in/b.avi"]
    with pytest.raises(SourceError, match="no video or image"):
        expand(["*.mp4"])


@settings(derandomize=True, max_examples=50)
@given(st.floats(0, 1e6))
def test_printed_times_can_be_typed_back(seconds):
    assert Moment().parse(clock_text(seconds)) == pytest.approx(seconds, abs=0.0051)


def test_a_folder_gives_its_heic_photos(tmp_path):
    (tmp_path / "a.heic").touch()
    assert expand([tmp_path]) == [str(tmp_path / "a.heic")]

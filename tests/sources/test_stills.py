"""Image files as a viewer shows them."""

import os
import shutil
import struct
import subprocess
import zlib
from io import BytesIO
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageOps

from clips import counting, number_of, portraits, write_clip
from framehawk.cli.main import main
from framehawk.sources import open_source
from framehawk.sources.image_formats import is_one_picture
from framehawk.sources.names import expand, skipped_in
from servers import files_in, http_server

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs the ffmpeg program")
ORIENTATION = 274


def read(path):
    with open_source(path) as source:
        return list(source.frames()), source


def picture_of(path):
    [frame], source = read(path)
    assert not source.damage
    return frame.picture


def photo():
    return Image.fromarray(portraits()[..., ::-1])


def erased():
    image = photo().convert("RGBA")
    image.putalpha(Image.fromarray(np.tile(np.uint8([0, 0, 128, 255]).repeat(40), (120, 1))))
    return image


def over_black(image):
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    return np.asarray(flat)[..., 2::-1]


def exif(orientation):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags.tobytes()


def save(image, path, **options):
    if path.suffix.lower() in (".heic", ".hif"):
        pillow_heif.from_pillow(image).save(path, **options)
    else:
        image.save(path, **options)
    return path


def with_chunk(png, name, body):
    chunk = struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
    return png[:33] + chunk + png[33:]


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        *[(f"a.{suffix}", "RGBA") for suffix in ("png", "tif", "webp", "avif", "heic", "jp2")],
        *[("a.png", "LA"), ("a.png", "P"), ("a.tif", "LA"), ("a.jp2", "LA")],
    ],
)
def test_transparent_pixels_lie_over_black(tmp_path, name, mode):
    image = erased().quantize() if mode == "P" else erased().convert(mode)
    picture = picture_of(save(image, tmp_path / name, exact=True))
    assert cv2.absdiff(picture.bgr(), over_black(image)).mean() < 3
    for pixels in (picture.bgr(), picture.opencv_bgr(), picture.brightness(deep=True).pixels):
        assert pixels[:, :72].max() <= 2


@pytest.mark.parametrize(
    ("dtype", "channels"), [(np.uint8, 1), (np.uint16, 1), (np.uint8, 3), (np.uint16, 3)]
)
def test_a_transparent_colour(tmp_path, dtype, channels):
    pixels = np.tile(dtype([200, 201]), (channels, 2, 1)).transpose(1, 2, 0)
    png = with_chunk(cv2.imencode(".png", pixels)[1].tobytes(), b"tRNS", b"\0\xc8" * channels)
    (tmp_path / "a.png").write_bytes(png)
    assert picture_of(tmp_path / "a.png").brightness(deep=True).pixels[0].reshape(2, -1)[:, 0].tolist() == [
        0,
        201,
    ]


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("a.png", "rgba64be"),
        ("a.png", "ya16be"),
        ("a.tif", "rgba64le"),
        ("a.tif", "ya16le"),
        ("a.bmp", "bgra"),
    ],
)
def test_transparency_in_what_ffmpeg_writes(tmp_path, name, layout):
    erased().save(tmp_path / "in.png")
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", "in.png", "-pix_fmt", layout, name], cwd=tmp_path, check=True
    )
    picture = picture_of(tmp_path / name)
    assert (
        cv2.absdiff(picture.bgr(), over_black(erased().convert("LA" if "ya" in layout else "RGBA"))).mean()
        < 2
    )
    deep = picture.brightness(deep=True).pixels
    assert (deep.dtype == np.uint16, deep[:, :80].max()) == (layout != "bgra", 0)


def test_no_output_holds_erased_pixels(tmp_path):
    assert main([str(save(erased(), tmp_path / "a.png")), "-o", str(tmp_path / "b.png"), "--no-overlay"]) == 0
    assert not cv2.imread(tmp_path / "b.png")[:, :80].any()


@pytest.mark.parametrize("name", ["a.avif", "a.png", "a.tif", "a.webp"])
def test_every_orientation(tmp_path, name):
    for orientation in range(1, 9):
        stored = erased() if orientation % 3 else photo()
        stored.save(
            path := tmp_path / name, exif=exif(orientation), **{"speed": 10} if "avif" in name else {}
        )
        expected = over_black(ImageOps.exif_transpose(Image.open(BytesIO(path.read_bytes()))))
        assert expected.shape[:2] == ((160, 120) if orientation > 4 else (120, 160))
        assert cv2.absdiff(picture_of(path).bgr(), expected).mean() < 2


@pytest.mark.parametrize("name", ["a.heic", "a.HIF"])
def test_a_tiled_and_turned_heif_photo_is_whole(tmp_path, name):
    turned = photo().transpose(Image.Transpose.ROTATE_90)
    path = save(turned, tmp_path / name, quality=90, tile_size=64, exif=exif(6))
    assert b"grid" in path.read_bytes()
    assert cv2.absdiff(picture_of(path).bgr(), portraits()).mean() < 6


def test_a_ten_bit_avif_has_its_full_brightness(tmp_path):
    cv2.imwrite(tmp_path / "a.avif", np.full((16, 16, 3), 800, np.uint16), [cv2.IMWRITE_AVIF_DEPTH, 10])
    assert picture_of(tmp_path / "a.avif").bgr()[8, 8].tolist() == pytest.approx([200] * 3, abs=1)


@pytest.mark.parametrize("name", ["a.png", "a.heic", "a.avif"])
def test_an_hdr_still_is_tone_mapped(tmp_path, name):
    stored, path = np.full((16, 16, 3), (55, 77, 119), np.uint8), tmp_path / name  # PQ for 32, 50, 200
    if name == "a.png":
        path.write_bytes(with_chunk(cv2.imencode(".png", stored)[1].tobytes(), b"cICP", bytes([9, 16, 0, 1])))
    elif name == "a.heic":
        tags = {"color_primaries": 9, "transfer_characteristics": 16}
        save(Image.fromarray(stored[..., ::-1]), path, quality=100, **tags)
    else:
        data = cv2.imencode(".avif", stored, [cv2.IMWRITE_AVIF_QUALITY, 100])[1].tobytes()
        at = data.index(b"nclx") + 4
        path.write_bytes(data[:at] + struct.pack(">HH", 9, 16) + data[at + 4 :])
    assert picture_of(path).bgr()[8, 8].tolist() == pytest.approx([32, 50, 200], abs=10)


def srgb_profile():
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp", "a.heic"])
def test_a_colour_profile_is_applied(tmp_path, name):
    swapped = srgb_profile().replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    path = save(Image.new("RGB", (16, 16), (200, 50, 32)), tmp_path / name, icc_profile=swapped)
    picture = picture_of(path)
    assert picture.bgr()[8, 8].tolist() == pytest.approx([200, 50, 32], abs=4)
    assert picture.opencv_bgr()[8, 8].tolist() == pytest.approx([32, 50, 200], abs=4)


@pytest.mark.parametrize(
    ("mode", "is_broken"), [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
)
def test_srgb_and_unusable_profiles_leave_the_pixels_of_opencv(tmp_path, mode, is_broken):
    profile = srgb_profile()[: 60 if is_broken else None]
    path = save(photo().convert(mode), tmp_path / "a.jpg", icc_profile=profile, dpi=(72, 96))
    picture = picture_of(path)
    assert np.array_equal(picture.bgr(), cv2.imread(path))
    assert picture.pixel_aspect == 1


def animation(path, **options):
    first, *others = map(Image.fromarray, counting(5))
    first.save(path, save_all=True, append_images=others, duration=[40, 40, 200, 40, 40], **options)
    return path


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.avif"])
def test_an_animation_gives_every_frame_at_its_time(tmp_path, name):
    frames, source = read(path := animation(tmp_path / name))
    assert [number_of(frame.image) for frame in frames] == [0, 1, 2, 3, 4]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.28, 0.32])
    assert (source.frame_count, source.fps, source.is_still, source.damage) == (5, 25, False, [])
    with open_source(path) as source:
        assert [number_of(next(source.frames(at)).image) for at in (3, 1)] == [3, 1]
    assert main([str(path), "-o", str(tmp_path / "out" / "b.jpg")]) == 0
    assert len(list(tmp_path.glob("out/b_*.jpg"))) == 5


def test_a_cut_animation_is_named(tmp_path):
    data = animation(path := tmp_path / "a.png").read_bytes()
    path.write_bytes(data[: data.rindex(b"fcTL") - 4])
    frames, source = read(path)
    assert (len(frames), len(source.damage)) == (4, 1)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_that_ends_early_is_named(tmp_path, capsys, options):
    whole = save(photo(), path := tmp_path / "a.jpg", quality=95, **options).read_bytes()
    assert main([str(path), "--headless"]) == 0
    path.write_bytes(whole[: len(whole) // 3] + b"\xff\xd9")
    assert main([str(path), "--headless"]) == 3
    assert f"{path}: part of the picture is missing" in capsys.readouterr().err


def test_the_pages_of_a_tiff_are_counted_once(tmp_path, monkeypatch):
    cv2.imwritemulti(path := tmp_path / "a.tif", counting(6))
    monkeypatch.delattr(cv2, "imcount")
    assert main([str(path), "--frames", "2", "-o", str(tmp_path / "b.png")]) == 0
    assert len(list(tmp_path.glob("b_*.png"))) == 2


def test_content_counts_and_not_the_name(tmp_path):
    for name in ("a.mp4", "a", "a.jpg"):
        save(erased(), tmp_path / "a.heic").rename(tmp_path / name)
        assert is_one_picture(str(tmp_path / name))
        assert picture_of(tmp_path / name).bgr()[:, :72].max() <= 2
    write_clip(tmp_path / "b.mp4", counting(5)).rename(tmp_path / "mp4.jpg")
    animation(tmp_path / "gif.png", format="GIF")
    (tmp_path / "jpegs.bin").write_bytes(b"".join(cv2.imencode(".jpg", each)[1] for each in counting(5)))
    for name in ("mp4.jpg", "gif.png", "jpegs.bin"):
        assert not is_one_picture(str(tmp_path / name))
        assert [number_of(frame.image) for frame in read(tmp_path / name)[0]] == [0, 1, 2, 3, 4]


def test_an_image_on_a_server_is_read_as_on_disk(tmp_path):
    paths = [
        save(erased(), tmp_path / "a.heic", tile_size=64),
        save(erased(), tmp_path / "a.avif", exif=exif(6), speed=10),
        save(photo(), tmp_path / "a.jpg", exif=exif(6)),
        save(erased(), tmp_path / "a.png"),
        animation(tmp_path / "a.webp"),
    ]
    with http_server(files_in(tmp_path)) as url:
        for path in paths:
            served, _ = read(f"{url.removesuffix('/video')}/{path.name}")
            assert np.array_equal([each.image for each in served], [each.image for each in read(path)[0]])


def test_whatever_a_folder_skips_is_listed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d/inner").mkdir(parents=True)
    for name in ("a.MOD", "b.jfif", "c.HIF", "notes.txt", ".e.jpg", "inner/f.mp4"):
        Path("d", name).touch()
    assert [Path(name).name for name in expand(["d"])] == ["a.MOD", "b.jfif", "c.HIF"]
    assert skipped_in(["d"]) == [f"d{os.sep}{name}" for name in (".e.jpg", f"inner{os.sep}", "notes.txt")]
    assert skipped_in(["d/**"]) == [str(Path("d/notes.txt"))]
    assert skipped_in(["d/**", "d/notes.txt", 0]) == []

"""No way of naming or reaching a file loses it."""

import json
import os
import threading
from itertools import islice
from pathlib import Path

import cv2
import pytest

import framehawk
from clips import drifting_portraits, portraits, read_clip, write_clip
from framehawk.cli.main import main
from framehawk.errors import OutputError, SourceError, UsageError
from framehawk.sources.video import VideoFile

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs links, pipes and permissions")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_clip("in.mp4", drifting_portraits(4))


def write(output, source="in.mp4", **options):
    return list(framehawk.run(source, output=output, device="cpu", **options))


def files():
    """The content of each that is not hidden."""
    return {str(path): path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


def refused(message, output, source="in.mp4", **options):
    before = files()
    with pytest.raises((OutputError, UsageError), match=message):
        write(output, source, **options)
    assert files() == before


@pytest.fixture
def failing_source(monkeypatch):
    read = VideoFile.frames

    def fail_after_two(source):
        yield from islice(read(source), 2)
        raise SourceError("The disk is gone.")

    return lambda: monkeypatch.setattr(VideoFile, "frames", fail_after_two)


@pytest.mark.parametrize(
    "name",
    [
        "file://{}/in.mp4",
        "cache://{}/in.mp4",
        "async://{}/in.mp4",
        "concat://{0}/other.mp4|{0}/in.mp4",
        "concatf://{}/names",
        "lists/a.ffconcat",
        "lists/nested.m3u8",
        "lists/a.mpd",
    ],
)
def test_an_input_is_protected_however_it_is_reached(name):
    Path("lists").mkdir()
    Path("lists/it's here.mp4").symlink_to("../in.mp4")
    Path("lists/part-7.mp4").hardlink_to("in.mp4")
    Path("names").write_text("in.mp4\n")
    Path("lists/a.ffconcat").write_text("ffconcat version 1.0\nfile 'it'\\''s here.mp4'\n")
    Path("lists/a.m3u8").write_text('#EXTM3U\n#EXT-X-MAP:URI="../in.mp4"\nnested.m3u8\n')
    Path("lists/nested.m3u8").write_text("#EXTM3U\r\n#EXT-X-STREAM-INF:BANDWIDTH=1\r\na.m3u8\r\n")
    Path("lists/a.mpd").write_text('<MPD><SegmentTemplate media="part-$Number$.mp4"/></MPD>')
    refused("is an input", "in.mp4", name.format(Path.cwd()), force=True)


def test_an_input_is_protected_behind_a_descriptor_and_a_missing_folder():
    with Path("in.mp4").open("rb") as file:
        refused("is an input", "nodir/../in.mp4", f"/dev/fd/{file.fileno()}", force=True)


def test_a_name_is_what_the_system_makes_of_it():
    Path("keep.csv").write_text("precious")
    refused("--force", "nodir/../keep.csv")
    Path("dangling.csv").symlink_to("new.csv")
    refused("twice", ["dangling.csv", "new.csv"])
    write("dangling.csv")
    assert Path("dangling.csv").is_symlink()
    assert Path("new.csv").read_text().startswith("source,")
    assert not Path("nodir").exists()


def test_a_file_that_appears_after_the_check_is_kept():
    results = framehawk.run("in.mp4", output=["first.csv", "a.csv"], device="cpu")
    Path("a.csv").write_text("precious")
    with pytest.raises(OutputError, match="--force"):
        next(results)
    assert (Path("a.csv").read_text(), Path("first.csv").exists()) == ("precious", False)


@pytest.mark.parametrize("force", [False, True])
@pytest.mark.parametrize("name", ["a.jsonl", "a.mp4", "a.png"])
def test_of_two_runs_at_once_one_is_refused(name, force):
    first, second = (framehawk.run("in.mp4", output=name, force=force, device="cpu") for _ in range(2))
    next(first)
    with pytest.raises(OutputError, match="Another run"):
        next(second)
    assert len(list(first)) == 3
    assert not list(Path().glob("*.lock"))


def test_a_replacement_waits_until_it_is_complete_and_keeps_link_and_permissions():
    Path("old.mp4").write_text("precious")
    Path("old.mp4").chmod(0o640)
    Path("link.mp4").symlink_to("old.mp4")
    Path("old.draft.mp4").write_text("mine")
    results = framehawk.run("in.mp4", output="link.mp4", force=True, device="cpu")
    assert len(list(islice(results, 2))) == 2
    assert (Path("old.mp4").read_text(), Path("old.draft-2.mp4").exists()) == ("precious", True)
    results.close()
    assert (len(read_clip("old.mp4")[0]), Path("old.mp4").stat().st_mode & 0o777) == (2, 0o640)
    assert (Path("link.mp4").is_symlink(), Path("old.draft.mp4").read_text()) == (True, "mine")
    assert len(list(Path().iterdir())) == 4


@pytest.mark.parametrize("name", ["a.json", "a.mkv", "a.png"])
def test_an_input_that_fails_leaves_the_old_output_and_the_draft(name, failing_source):
    write(name)
    before = files()
    failing_source()
    with pytest.raises(SourceError):
        write(name, force=True, overlay=False)
    assert files().items() > before.items()


def test_ctrl_c_before_the_first_frame_is_written_replaces_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    Path("a.png").write_text("precious")
    before = files()
    monkeypatch.setattr(cv2, "imencode", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write("a.png", force=True, frames=1)
    assert files() == before


@pytest.mark.parametrize("suffix", [".jsonl", ".json", ".mkv"])
def test_pipes_and_devices_stay_what_they_are(suffix):
    pipe, null, received = Path("pipe" + suffix), Path("null" + suffix), []
    os.mkfifo(pipe)
    null.symlink_to(os.devnull)
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    write([pipe, null], force=True)
    reader.join(30)
    assert (pipe.is_fifo(), null.is_char_device()) == (True, True)
    assert len(received[0]) > 500


def test_only_framehawks_own_unchanged_pictures_are_removed():
    write("pics/IMG.jpg")
    refused("--force", "pics/IMG.jpg")
    cv2.imwrite("pics/IMG_20240101.jpg", portraits())
    refused(r"IMG_20240101\.jpg", "pics/IMG.jpg", force=True)
    Path("pics/IMG_20240101.jpg").unlink()
    before = files()
    results = framehawk.run("in.mp4", output="pics/IMG.jpg", force=True, frames=2, overlay=False)
    next(results)
    assert files().items() > before.items()
    list(results)
    assert sorted(files()) == ["in.mp4", "pics/IMG_000000.jpg", "pics/IMG_000001.jpg"]
    assert files()["pics/IMG_000000.jpg"] != before["pics/IMG_000000.jpg"]
    write("pics/IMG.jpg", force=True)
    Path("pics/IMG_000003.jpg").write_bytes(files()["pics/IMG_000003.jpg"][::-1])
    refused(r"IMG_000003\.jpg", "pics/IMG.jpg", force=True)


def test_a_photo_that_appears_among_the_pictures_is_kept():
    results = framehawk.run("in.mp4", output="a.png", force=True, device="cpu")
    next(results)
    Path("a_000001.png").write_text("precious")
    with pytest.raises(OutputError, match="not known"):
        next(results)
    refused("not known", "a.png", force=True)
    assert Path("a_000001.png").read_text() == "precious"


@pytest.mark.parametrize(
    ("pictures", "root"), [("img_{stem}{frame}.png", "."), ("images/{stem}/f.jpg", "images")]
)
def test_coco_names_the_pictures_that_were_written(pictures, root):
    cv2.imwrite("photo.bmp", portraits())
    before = files()
    write([pictures, "ann.json"], ["in.mp4", "photo.bmp"])
    named = [str(Path(root, each["file_name"])) for each in json.loads(files()["ann.json"])["images"]]
    assert named == sorted(files().keys() - before.keys() - {"ann.json"})


def test_the_benchmark_spares_its_input():
    Path("a.json").symlink_to("in.mp4")
    before = files()
    assert main([f"file://{Path.cwd()}/in.mp4", "--benchmark", "-o", "a.json", "--force"]) == 1
    assert files() == before

import errno
import select
import traceback

import av
import pytest

from clips import counting, number_of, write_clip
from framehawk.errors import SourceError
from framehawk.sources import open_source
from framehawk.sources.container import open_container, packets_of, reason_of
from framehawk.sources.location import Location
from servers import PASSWORD, files_in, http_server, silent_server

CONCAT = "ffconcat version 1.0\nfile '{}'\n"
PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
SESSION = "v=0\ns=a\nc=IN IP4 127.0.0.1\nm=video {} RTP/AVP 96\na=rtpmap:96 H264/90000\n"


@pytest.mark.parametrize("text", [CONCAT, PLAYLIST])
@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.jpg", "a.gif", "a"])
def test_a_list_under_another_name_reads_no_other_file(tmp_path, text, name):
    write_clip(tmp_path / "private.mkv", counting(5))
    (tmp_path / name).write_text(text.format("private.mkv"))
    for spec in tmp_path / name, (tmp_path / name).as_uri():
        with pytest.raises(SourceError), open_source(spec) as source:
            next(source.frames())


@pytest.mark.parametrize(("name", "text"), [("a.ffconcat", CONCAT), ("a.m3u8", PLAYLIST)])
def test_a_list_under_its_own_name_is_followed(tmp_path, name, text):
    write_clip(tmp_path / "part.ts", counting(5))
    (tmp_path / name).write_text(text.format("part.ts"))
    with open_source(tmp_path / name) as source:
        assert [number_of(frame.image) for frame in source.frames()] == list(range(5))


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8", "a.ffconcat", "a.sdp"])
def test_a_local_file_contacts_no_address(tmp_path, name):
    with silent_server() as server:
        port = server.getsockname()[1]
        url = f"http://127.0.0.1:{port}/a.ts"
        for text in CONCAT.format(url), PLAYLIST.format(url), SESSION.format(port):
            (tmp_path / name).write_text(text)
            with pytest.raises(SourceError):
                open_source(tmp_path / name)
        assert not select.select([server], [], [], 0)[0]


def test_ffmpegs_errors_do_not_quote_the_address(tmp_path):
    with http_server(files_in(tmp_path)) as url, pytest.raises(av.HTTPNotFoundError) as error:
        open_container(Location(url, 10))
    assert PASSWORD not in "".join([*traceback.format_exception(error.value), repr(error.value)])


def test_an_impossible_size_is_not_taken_for_a_lack_of_memory(tmp_path):
    data = bytearray(write_clip(tmp_path / "a.mp4", counting(5)).read_bytes())
    data[data.rindex(b"stts") + 8] = 0x7F  # the highest byte of the number of entries
    (tmp_path / "a.mp4").write_bytes(data)
    with pytest.raises(SourceError, match="impossible size"):
        open_source(tmp_path / "a.mp4")


def test_a_lack_of_memory_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    clip = write_clip(tmp_path / "a.mkv", counting(5))
    lack = av.MemoryError(errno.ENOMEM, "Cannot allocate memory")

    class Starved:
        def demux(self, *_, **__):
            raise lack

    monkeypatch.setattr(av, "open", Starved().demux)
    monkeypatch.setattr("framehawk.sources.container.LARGEST_ALLOCATION", 2**62)
    for attempt in lambda: open_source(clip), lambda: next(packets_of(Starved())), lambda: reason_of(lack):
        with pytest.raises(MemoryError) as error:
            attempt()
        assert not isinstance(error.value, av.FFmpegError)

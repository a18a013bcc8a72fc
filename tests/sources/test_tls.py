"""Servers are verified wherever FFmpeg goes: files, redirects, playlists, segments, keys and RTSP."""

import base64
import re
import shutil
import subprocess
from itertools import islice
from types import SimpleNamespace

import av
import pytest

import framehawk
from clips import counting, number_of, write_clip
from framehawk.errors import SourceError
from framehawk.project.inputs import SourceOptions
from framehawk.sources import open_source
from servers import PASSWORD, files_in, http_server, make_certificate, publishing, rtsp_server

FRAMES = list(range(75))
UNTRUSTED = "certificate is not trusted"
HLS = {
    "plain": [],
    "encrypted": ["-hls_key_info_file", "key.txt"],
    "ranges": ["-hls_flags", "single_file"],
    "fragments": ["-hls_segment_type", "fmp4"],
}


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    authority = make_certificate(folder / "authority.pem", "Test authority", is_authority=True)
    return SimpleNamespace(
        authority=authority,
        good=make_certificate(folder / "good.pem", "good", authority, "IP:127.0.0.1"),
        misnamed=make_certificate(folder / "misnamed.pem", "other", authority, "DNS:other.example"),
        stranger=make_certificate(folder / "stranger.pem", "stranger", None, "IP:127.0.0.1"),
        camera=make_certificate(folder / "camera.pem", "IP Camera"),
    )


@pytest.fixture(autouse=True)
def trusted_authority(certificates, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if not shutil.which("ffmpeg"):
        pytest.skip("ffmpeg, which writes the playlists for this test, is not on the PATH")
    folder = tmp_path_factory.mktemp("site")
    clip = write_clip(folder / "silent.mkv", counting(len(FRAMES)))
    ffmpeg = ["ffmpeg", "-v", "error", "-i"]
    sound = ["-f", "lavfi", "-i", "sine=800:d=3", "-c:a", "aac"]
    subprocess.run([*ffmpeg, clip, *sound, "-g", "15", "-crf", "10", folder / "a.mp4"], check=True)
    for name, options in HLS.items():
        (folder / name).mkdir()
        (folder / name / "key.txt").write_text("a.key\na.key\n")
        (folder / name / "a.key").write_bytes(bytes(range(16)))
        playlist = ["-c", "copy", "-hls_time", "1", "-hls_playlist_type", "vod", *options, "a.m3u8"]
        subprocess.run([*ffmpeg, folder / "a.mp4", *playlist], cwd=folder / name, check=True)
    return folder


def numbers_at(url, **options):
    with open_source(url, SourceOptions(**options)) as source:
        numbers = [number_of(frame.image) for frame in source.frames()]
        assert not source.damage
        return numbers


def at(url, path):
    return url.replace("video", path)


@pytest.mark.parametrize("path", ["a.mp4", *(f"{name}/a.m3u8" for name in HLS)])
def test_a_trusted_server_is_read_and_can_be_sought(site, certificates, path):
    with http_server(files_in(site), certificates.good) as url:
        assert numbers_at(at(url, path)) == FRAMES
        with open_source(at(url, path)) as source:
            assert [number_of(next(source.frames(start)).image) for start in (70, 20)] == [70, 20]


@pytest.mark.parametrize("path", ["a.mp4", "plain/a.m3u8"])
@pytest.mark.parametrize(("name", "cause"), [("stranger", "self.signed"), ("misnamed", "mismatch")])
def test_an_untrusted_server_is_asked_for_nothing(site, certificates, path, name, cause):
    asked = []
    with (
        http_server(files_in(site, asked), getattr(certificates, name)) as url,
        pytest.raises(SourceError, match=f"{UNTRUSTED}.*{cause}.*--certificate") as error,
    ):
        open_source(at(url, path))
    assert not asked
    assert PASSWORD not in str(error.value)


@pytest.mark.parametrize("path", ["a.mp4", "encrypted/a.m3u8"])
@pytest.mark.parametrize("is_secure", [False, True])
def test_a_redirect_is_verified(site, certificates, path, is_secure):
    with (
        http_server(files_in(site), certificates.good if is_secure else None) as first,
        http_server(files_in(site), certificates.good) as good,
        http_server(files_in(site), certificates.stranger) as stranger,
    ):
        good, stranger = (re.sub("//.*@", "//", at(url, path)) for url in (good, stranger))
        assert numbers_at(at(first, f"go?{good}")) == FRAMES
        with pytest.raises(SourceError, match=UNTRUSTED):
            open_source(at(first, f"go?{stranger}"))


@pytest.mark.parametrize("moved", [r"a\d\.ts", r"a\.key", r"a\.m3u8"])
@pytest.mark.parametrize("is_secure", [False, True])
def test_what_a_playlist_names_is_verified(site, certificates, moved, is_secure):
    text = (site / "encrypted/a.m3u8").read_text()
    if "m3u8" in moved:
        text = "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1000\na.m3u8\n"
    asked = []
    with (
        http_server(files_in(site), certificates.good if is_secure else None) as url,
        http_server(files_in(site), certificates.good) as good,
        http_server(files_in(site, asked), certificates.stranger) as stranger,
    ):
        (site / "encrypted/b.m3u8").write_text(re.sub(moved, at(good, r"encrypted/\g<0>"), text))
        assert numbers_at(at(url, "encrypted/b.m3u8")) == FRAMES
        (site / "encrypted/b.m3u8").write_text(re.sub(moved, at(stranger, r"encrypted/\g<0>"), text))
        with pytest.raises(SourceError, match=UNTRUSTED):
            open_source(at(url, "encrypted/b.m3u8"))
    assert not asked


def test_a_segment_that_cannot_be_fetched_is_named_as_damage(site):
    text = (site / "plain/a.m3u8").read_text()
    (site / "plain/b.m3u8").write_text(text.replace(re.findall(r"a\d\.ts", text)[-1], "gone.ts"))
    with http_server(files_in(site)) as url, open_source(at(url, "plain/b.m3u8")) as source:
        assert 0 < len(list(source.frames())) < len(FRAMES)
        assert "404" in " ".join(source.damage)


def test_a_playlist_on_a_server_cannot_name_a_local_file(site):
    text = (site / "plain/a.m3u8").read_text()
    (site / "plain/c.m3u8").write_text(re.sub(r"a\d\.ts", rf"{site.as_uri()}/plain/\g<0>", text))
    with http_server(files_in(site)) as url, pytest.raises(SourceError):
        open_source(at(url, "plain/c.m3u8"))


def test_a_playlist_keeps_its_password_and_cookies(site):
    def answer(request, closing):
        if (
            request.headers["Authorization"]
            != "Basic " + base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
        ):
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="camera"')
        elif request.path == "/first.m3u8":
            request.send_response(302)
            request.send_header("Set-Cookie", "seen=1; Path=/")
            request.send_header("Location", f"http://admin:{PASSWORD}@{request.headers['Host']}/plain/a.m3u8")
        elif request.headers["Cookie"] == "seen=1":
            return files_in(site)(request, closing)
        else:
            request.send_response(403)
        return request.end_headers()

    with http_server(answer) as url:
        assert numbers_at(at(url, "first.m3u8")) == FRAMES


@pytest.mark.parametrize("path", ["a.mp4", "plain/a.m3u8"])
@pytest.mark.parametrize("name", ["camera", "misnamed"])
def test_a_servers_own_certificate_holds_whatever_name_it_bears(site, certificates, path, name):
    own = getattr(certificates, name)
    with http_server(files_in(site), own) as url:
        assert numbers_at(at(url, path), certificate=own) == FRAMES
        for other in certificates.stranger, certificates.authority:
            with pytest.raises(SourceError, match=UNTRUSTED):
                open_source(at(url, path), SourceOptions(certificate=other))


def test_the_certificate_reaches_the_sound(site, certificates, tmp_path):
    with http_server(files_in(site), certificates.camera) as url:
        list(
            framehawk.run(
                at(url, "a.mp4"), certificate=certificates.camera, output=tmp_path / "a.mp4", frames=9
            )
        )
    with av.open(tmp_path / "a.mp4") as written:
        assert max(abs(frame.to_ndarray()).max() for frame in written.decode(audio=0)) > 0.05


def test_other_failures_are_named(site, certificates, monkeypatch):
    with http_server(files_in(site)) as url, pytest.raises(SourceError, match="speaks TLS"):
        open_source(url.replace("http:", "https:"))
    with http_server(files_in(site), certificates.good) as url:
        with pytest.raises(SourceError, match=r"a\.mp4: it is not a PEM file"):
            open_source(url, SourceOptions(certificate=site / "a.mp4"))
        monkeypatch.setenv("SSL_CERT_FILE", str(site / "gone.pem"))
        with pytest.raises(SourceError, match=r"gone\.pem: No such file"):
            open_source(at(url, "a.mp4"))
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(SourceError, match=UNTRUSTED):
            open_source(at(url, "a.mp4"))


def test_rtsps(certificates, tmp_path):
    with rtsp_server(tmp_path, certificates.camera) as url, publishing(url, (64, 48)):
        with pytest.raises(SourceError, match=UNTRUSTED):
            open_source(url)
        with open_source(url, SourceOptions(certificate=certificates.camera)) as source:
            assert len(list(islice(source.frames(), 3))) == 3

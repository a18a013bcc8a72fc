import random
import re
import string
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framehawk.addresses import public_name
from framehawk.addresses.urls import is_url, with_placeholders, without_secrets
from framehawk.sources.names import stem_of


@settings(derandomize=True, max_examples=50)
@given(st.text("@:/#?&=% x", max_size=6))
def test_no_password_is_in_a_public_name(odd):
    url = f"rtsp://admin:hunter{odd}hunter@camera.example:554/live?channel=2&pwd=hunter"
    assert public_name(url) == "rtsp://camera.example:554/live?channel=2&pwd=***"
    assert stem_of(url) == "camera.example-554-live-channel-2"


@pytest.mark.parametrize(
    "url",
    [
        "http://cam.example/v?user=a&password=hunter@hunter",
        "rtsp://cam.example/user=a_password=hunter_channel=1",
    ],
)
def test_nor_one_that_is_a_parameter(url):
    assert "hunter" not in public_name(url)


@pytest.mark.parametrize(
    "url", [" http://bob:hunter2@host/a", "rtsp:/bob:hunter2@host/a", "http://host/a?u=bob&p=hunter2"]
)
def test_a_mistyped_url_hides_its_password_too(url):
    assert "hunter2" not in public_name(url)
    assert "host/a" in public_name(url)


def test_an_at_sign_in_a_path_is_no_password():
    assert public_name("https://cdn.example/@bob/a.mp4") == "https://cdn.example/@bob/a.mp4"


HIDDEN = {
    "https://h.example/a.mp4?jwt=hunter&authorization=hunter": "https://h.example/a.mp4?jwt=***&authorization=***",
    "https://h.example/a?X-Amz-Credential=hunter%2F1": "https://h.example/a?X-Amz-Credential=***",
    "http://h.example/a?anything=hunter&channel=1": "http://h.example/a?anything=***&channel=1",
    "http://h.example/a?hunter": "http://h.example/a?***",
    "http://h.example/a?hunter==": "http://h.example/a?***",
    "http://h.example/a?channel=1;x=hunter": "http://h.example/a?channel=***",
    "http://h.example/a?id=123456": "http://h.example/a?id=***",
    "http://h.example/a#hunter": "http://h.example/a#***",
    "http://h.example/a;jsessionid=hunter": "http://h.example/a;jsessionid=***",
    "http://h.example/a;hunter": "http://h.example/a;***",
    "http://h.example:81/a?user=hunter@hunter.example": "http://h.example:81/a?user=***",
    "http://a:b@cam/v?user=hunter@hunter.example": "http://***",
    "http://h.example/token/hunter/a.m3u8": "http://h.example/token/***/a.m3u8",
    "http://h.example/exp=1~hmac=hun/ter/a.m3u8": "http://h.example/exp=***/a.m3u8",
    "http://h.example/live/bob/hunter/12.ts": "http://h.example/live/***/***/12.ts",
    "http://h.example/bob:hunter/a": "http://h.example/***/a",
    "rtsp://corp/bob:hunter@h.example/a": "rtsp://h.example/a",
    "rtsp://corp.example/bob@h.example/a": "rtsp://h.example/a",
    "rtsp://bob:123/hunter@cam/a": "rtsp://cam/a",
    "rtsp://bob:123#hunter@cam": "rtsp://cam",
    "rtsp://bob@mail.example:hunter@[::1]:554/a": "rtsp://[::1]:554/a",
    "rtsp://bob:hunter": "rtsp://***",
    "rtsp://h/user=bob_password=hun_t/er_channel=1_stream=0.sdp": (
        "rtsp://h/user=***_password=***_channel=1_stream=0.sdp"
    ),
    "rtsp://h/user=bob&password=&channel=2": "rtsp://h/user=***&password=&channel=2",
    "rtsps://h:7441/5nPr7RCmueGTKMP7?enableSrtp": "rtsps://h:7441/***?enableSrtp",
    "rtmp://h/live/hunter": "rtmp://h/live/***",
    "https://h/hls/abcd-efgh-ijkl-mnop.m3u8": "https://h/hls/***",
    "srt://h:9000?passphrase=hunter&mode=caller": "srt://h:9000?passphrase=***&mode=caller",
    "bob:hunter@192.0.2.1/a": "192.0.2.1/a",
    "rtsp//bob:hunter@h/a": "rtsp//h/a",
    "cache:http://bob:hunter@h/a": "cache:http://h/a",
    "'rtsp://bob:hunter@h/a": "'rtsp://h/a",
}
HARMLESS = [
    "rtsp://192.0.2.1:554/Streaming/Channels/101",
    "rtsp://192.0.2.1:554/Streaming/Channels/201",
    "rtsp://cam/cam/realmonitor?channel=1&subtype=0",
    "rtsp://cam/cam/realmonitor?channel=2&subtype=0",
    "rtsp://cam/h264Preview_01_main",
    "rtsp://cam/axis-media/media.amp?videocodec=h264&resolution=640x480",
    "http://cam:8080/?action=stream",
    "http://cam/cgi-bin/nph-zms?monitor=3",
    "http://cam/mjpg/video.mjpg?cameraId=12",
    "https://cdn.example/clips/BigBuckBunny_1080p.mp4",
    "https://cdn.example/2024-05-01/IMG_20240501_120000.MOV",
    "https://cdn.example/front%20door/写真.mp4",
    "https://cdn.example/hls/index.m3u8",
    "rtmp://cam/live/cam1",
    "udp://239.0.0.1:1234",
    "file:///videos/5nPr7RCmueGTKMP7.mp4",
]


@pytest.mark.parametrize(("url", "public"), HIDDEN.items())
def test_what_could_be_a_secret_is_hidden(url, public):
    assert public_name(url) == public == public_name(public)
    assert stem_of(url) == stem_of(public) or not is_url(public)
    assert without_secrets(f"invalid value: '{url}' (see help)").count("hunter") == 0


def test_harmless_addresses_are_shown_whole_and_stay_distinct():
    assert [public_name(url) for url in HARMLESS] == HARMLESS
    assert len({stem_of(url) for url in HARMLESS}) == len(HARMLESS)


@pytest.mark.parametrize("name", ["a:b@c.mp4", "C://videos/a.mp4", "12:30@home/a.mp4", "http.mp4"])
def test_odd_file_names_are_not_urls(name):
    assert not is_url(name)


def test_generated_tokens_in_a_path_are_hidden():
    chance = random.Random(1)
    tokens = [str(uuid.UUID(int=chance.getrandbits(128))) for _ in range(200)]
    for alphabet, length in [
        (string.ascii_letters + string.digits, 16),
        (string.ascii_letters + string.digits + "-_", 22),
        (string.ascii_lowercase + string.digits, 20),
        (string.ascii_lowercase, 20),
        ("0123456789abcdef", 16),
        (string.digits, 16),
    ]:
        tokens += ["".join(chance.choices(alphabet, k=length)) for _ in range(200)]
    assert [token for token in tokens if token in public_name(f"https://h.example/{token}/a.m3u8")] == []


def filled_in(url):
    """The URL with placeholders, and that with the texts put back."""
    texts = {}

    def name_for(kind, text):
        assert re.fullmatch("[A-Z0-9_]+", kind)
        texts[name := f"FRAMEHAWK_{kind}_{len(texts)}"] = text
        return name

    stored = with_placeholders(url, name_for)
    return stored, re.sub(r"\$\{(\w+)\}", lambda found: texts.get(found[1], found[0]), stored)


def test_placeholders_are_named_by_kind():
    assert filled_in("rtsp://bob:a@b@cam/live?channel=1&X-Sig=c&t=${FRAMEHAWK_MINE}")[0] == (
        "rtsp://${FRAMEHAWK_USER_0}:${FRAMEHAWK_PASSWORD_1}@cam/live"
        "?channel=1&X-Sig=${FRAMEHAWK_X_SIG_2}&t=${FRAMEHAWK_MINE}"
    )


@pytest.mark.parametrize("url", [*HIDDEN, *HARMLESS, "rtsp://${FRAMEHAWK_HOST}:${FRAMEHAWK_PORT}/live"])
def test_placeholders_stand_for_every_secret_and_stay(url):
    stored, restored = filled_in(url)
    assert restored == url
    assert "hunter" not in stored
    assert filled_in(stored)[0] == stored


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([*"@:/#?&=;_. \n", "a", "1", "user=", "channel=1", "${FRAMEHAWK_A}"])))
def test_any_url_comes_back_from_its_placeholders(pieces):
    url = "rtsp://" + "".join(pieces)
    assert filled_in(url)[1] == url

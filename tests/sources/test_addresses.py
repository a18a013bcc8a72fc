import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framehawk.sources import public_name
from framehawk.sources.names import stem_of


@settings(derandomize=True, max_examples=50)
@given(st.text("@:/#?&=% x", max_size=6))
def test_no_password_is_in_a_public_name(odd):
    url = f"rtsp://admin:hunter{odd}hunter@camera.example:554/live?channel=2&pwd=hunter"
    assert public_name(url) == "rtsp://camera.example:554/live?channel=2&pwd=***"
    assert stem_of(url) == "camera.example-554-live"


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

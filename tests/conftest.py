import os
import threading
from urllib.parse import urlsplit

import pytest

from card_decoders import decoder  # noqa: F401
from framehawk.detectors.neural import named
from framehawk.devices import availability

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# Or with an empty cache, tests would compare OpenCV with itself.
os.environ["FRAMEHAWK_WAIT_FOR_KERNELS"] = "1"

DEVICE_MARKS = {"gpu": "gpu", "opencv_cuda": "opencv-cuda"}


def pytest_runtest_setup(item):
    for mark, device in DEVICE_MARKS.items():
        if item.get_closest_marker(mark) and not availability(device).usable:
            pytest.skip(f"{device}: {availability(device).detail}")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """Runs a test on both of our own devices."""
    return request.param


@pytest.fixture(autouse=True)
def no_download_from_the_makers(monkeypatch):
    """Hiding fetches what would cover more. Only the servers that tests start may be asked."""
    download = named._download

    def from_here(entry, progress):
        if urlsplit(named.address(entry)).hostname != "127.0.0.1":
            raise ConnectionError("tests stay on this machine")
        return download(entry, progress)

    monkeypatch.setattr(named, "_download", from_here)


@pytest.fixture
def no_thread_is_left():
    """The kernels' pool lasts as long as the process."""
    before = set(threading.enumerate())
    yield
    names = [each.name for each in set(threading.enumerate()) - before]
    assert not [name for name in names if name.startswith("framehawk") and "kernel" not in name]

import os

import pytest

from framehawk.devices import availability

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

DEVICE_MARKS = {"gpu": "gpu", "opencv_cuda": "opencv-cuda"}


def pytest_runtest_setup(item):
    for mark, device in DEVICE_MARKS.items():
        if item.get_closest_marker(mark) and not availability(device).usable:
            pytest.skip(f"{device}: {availability(device).detail}")


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """Runs a test on both of our own devices."""
    return request.param

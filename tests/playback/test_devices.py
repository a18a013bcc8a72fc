"""Switching devices, and carrying on after one or its model fails."""

import pytest

from framehawk.errors import DeviceError, ModelError
from gui.stand_ins import (
    LONG,
    NO_GPU,
    wait_until,
)


def test_the_other_device_warms_up_unasked_and_takes_over_within_two_frames(watch, engines):
    engines.usable.add("gpu")
    watcher = watch(device="cpu")
    player = watcher.player
    wait_until(lambda: engines.calls["gpu"] and not player.devices._devices["gpu"].is_busy)
    for wanted in ("gpu", "cpu", "gpu"):
        watcher.change(device=player.devices.other(player.project.run.device))
        assert [shown.result.device for shown in watcher.next(6)][2:] == [wanted] * 4


def test_the_cpu_stands_in_under_its_own_name_while_the_gpu_warms_up(watch, engines):
    engines.usable.add("gpu")
    engines.gates["gpu"].clear()
    watcher = watch(device="cpu")
    watcher.until()
    watcher.change(device="auto")
    wait_until(lambda: watcher.player.devices.warming == "gpu")
    assert {shown.result.device for shown in watcher.next(5)} == {"cpu"}
    engines.release()
    watcher.until(lambda shown: shown.result.device == "gpu")


@pytest.mark.parametrize(
    ("usable", "chosen"), [({"gpu", "opencv-cuda"}, "opencv-cuda"), ({"opencv-cuda"}, "cpu")]
)
def test_the_switch_goes_to_the_gpu_last_chosen_or_the_only_one(watch, engines, usable, chosen):
    engines.usable |= usable
    watcher = watch(device=chosen)
    watcher.until()
    wait_until(lambda: watcher.player.devices.other("cpu") == "opencv-cuda")
    assert watcher.player.devices.resolve("auto") != "opencv-cuda"


def test_without_a_gpu_the_switch_says_why(watch):
    devices = watch().player.devices
    devices._probed.result(LONG)
    with pytest.raises(DeviceError, match=NO_GPU):
        devices.other("auto")


def test_after_a_gpu_error_the_cpu_carries_on(watch, engines):
    engines.usable.add("gpu")
    watcher = watch()
    watcher.until(lambda shown: shown.result and shown.result.device == "gpu")
    engines.faults["gpu"] = DeviceError("The GPU failed: out of memory.")
    watcher.until(lambda shown: shown.result and shown.project.run.device == shown.result.device == "cpu")
    assert watcher.reports == ["The GPU failed: out of memory.\nCarrying on with the CPU."]


def test_a_bad_model_stops_detection_until_the_settings_change(watch, engines):
    engines.faults["cpu"] = ModelError("bad.xml is cut short.")
    watcher = watch()
    assert wait_until(lambda: watcher.player.problem) == "bad.xml is cut short."
    calls = engines.calls["cpu"]
    assert not any(shown.result for shown in watcher.next(5))
    assert engines.calls["cpu"] == calls
    engines.faults.clear()
    watcher.change(cascade="other.xml")
    watcher.until()
    assert watcher.player.problem is None

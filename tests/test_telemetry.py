"""No library reports to its maker. None is ever started here with its telemetry on."""

import os
import subprocess
import sys

from footage import PEDESTRIANS


def run(script, tmp_path, **variables):
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), **variables}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_onnx_runtime_leaves_no_device_id(tmp_path):
    script = f"""
import os, framehawk
assert os.environ.get("ORT_DISABLE_TELEMETRY") == "1"
list(framehawk.run({str(PEDESTRIANS)!r}, detector="maskrcnn", device="cpu", frames=1, input_size=64))
"""
    run(script, tmp_path)
    assert not list(tmp_path.rglob("deviceid"))


def test_libraries_that_were_imported_first_are_turned_off(tmp_path):
    script = """
from unittest.mock import Mock
import huggingface_hub, onnxruntime
from huggingface_hub import constants
assert not constants.HF_HUB_DISABLE_TELEMETRY
onnxruntime.disable_telemetry_events = Mock()
huggingface_hub.hf_hub_download = lambda *_, **__: str(constants.HF_HUB_DISABLE_TELEMETRY)
from framehawk.detectors import hub
from framehawk.detectors.neural import session
session.runtime()
onnxruntime.disable_telemetry_events.assert_called()
assert hub.download("owner/model", "file").name == "True"
"""
    run(script, tmp_path, ORT_DISABLE_TELEMETRY="1", DO_NOT_TRACK="")


def test_the_tests_themselves_run_without_telemetry():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"

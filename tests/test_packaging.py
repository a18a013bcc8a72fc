"""What pip would install on each platform."""

import gc
import subprocess
import sys
import tomllib
from pathlib import Path

import av
import pytest
from packaging.requirements import Requirement

from footage import FACES

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
WITH_CUDA = [("linux", "x86_64"), ("linux", "aarch64"), ("win32", "AMD64")]


@pytest.mark.parametrize("python", ["3.11", "3.14", "3.15"])
@pytest.mark.parametrize(("system", "machine"), [*WITH_CUDA, ("win32", "ARM64"), ("darwin", "arm64")])
def test_each_platform_gets_what_has_wheels_for_it(system, machine, python):
    platform = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    everything = map(Requirement, [*PROJECT["dependencies"], *PROJECT["optional-dependencies"]["gpu"]])
    needs = [need for need in everything if not need.marker or need.marker.evaluate(platform)]
    names, has_cuda = {need.name for need in needs}, (system, machine) in WITH_CUDA
    runtimes = set() if python == "3.15" else {"onnxruntime-gpu" if has_cuda else "onnxruntime"}
    assert {name for name in names if name.startswith("onnxruntime")} == runtimes
    assert ("cupy-cuda13x" in names) == has_cuda
    (opencv,) = (need for need in needs if need.name.startswith("opencv"))
    assert opencv.specifier.contains("5.1.0.95") == (system != "darwin")


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="None is immortal")
def test_the_installed_pyav_loses_no_references_to_none():
    gc.collect()
    before, packets = sys.getrefcount(None), 0
    while packets < 3000:
        with av.open(FACES) as container:
            packets += sum(1 for _ in container.demux())
    assert before - sys.getrefcount(None) < packets / 2


def test_mask_rcnn_without_its_runtime_says_so():
    script = "import sys; sys.modules['onnxruntime'] = None; import framehawk.__main__"
    words = [FACES, "--headless", "--device", "cpu", "--detector", "maskrcnn"]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.returncode == 1
    assert "Networks need ONNX Runtime" in done.stderr

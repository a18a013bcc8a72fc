"""Under a limit on its memory, the command works or says so. It never spins, crashes or blames a file."""

import errno
import subprocess
import sys

import pytest
from PIL import Image

from footage import FACES
from framehawk.cli.status import status_of
from framehawk.errors import OutputError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")

COMPILING = 180  # seconds that a first start may take on a busy machine


def limited(flag, kilobytes, folder, source=FACES):
    command = [sys.executable, "-m", "framehawk", source, "--device", "cpu", "--frames", "2", "-o", "x.mp4"]
    shell = ["sh", "-c", f'ulimit {flag} {kilobytes} && exec "$@"', "sh"]
    return subprocess.run([*shell, *command], cwd=folder, capture_output=True, text=True, timeout=COMPILING)


@pytest.mark.parametrize(
    ("flag", "kilobytes"), [("-v", 300_000), ("-v", 650_000), ("-v", 1_000_000), ("-d", 150_000)]
)
def test_a_low_limit_is_named(tmp_path, flag, kilobytes):
    done = limited(flag, kilobytes, tmp_path)
    if done.returncode:
        assert done.returncode == 1
        assert done.stderr.splitlines()[-1].startswith("Error: out of memory")
        assert f"ulimit {flag}" in done.stderr
        assert FACES.name not in done.stderr


def test_a_picture_that_does_not_fit_is_not_called_damaged(tmp_path):
    Image.new("RGB", (9000, 8000)).save(tmp_path / "large.jpg")
    assert "Error: out of memory" in limited("-v", 950_000, tmp_path, "large.jpg").stderr


def test_a_generous_limit_changes_nothing(tmp_path):
    done = limited("-v", 16_000_000, tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("cause", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_a_lack_of_memory_is_seen_through_other_errors(capsys, cause):
    def fail():
        raise OutputError("Cannot write x.mp4.") from cause

    assert status_of(fail) == 1
    assert capsys.readouterr().err.startswith("Error: out of memory")

"""Shapes on the same scene at several sizes."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from clips import portraits, write_clip
from framehawk import Project
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import UsageError
from framehawk.project.shapes import Shape


@pytest.fixture(autouse=True)
def clips(tmp_path, monkeypatch):
    """Two faces pass from the upper half to the lower."""
    monkeypatch.chdir(tmp_path)
    images = [np.pad(portraits(), ((top, 120 - top), (0, 0), (0, 0))) for top in range(0, 120, 10)]
    Path("clips").mkdir()
    write_clip("clips/a.mp4", images)
    write_clip("clips/b.mp4", [cv2.resize(image, None, fx=2, fy=2) for image in images])


def crossings(summaries):
    return [summary.counts.lines[0][:3] for summary in summaries]


BOTH = [((0, 100, 160, 100), 2, 0), ((0, 200, 320, 200), 2, 0)]


def test_a_share_fits_every_size():
    summaries = run_all("clips", line="0,41.6667%,100%,41.6667%")
    assert crossings(summaries) == BOTH
    assert not any(summary.warnings() for summary in summaries)


def test_a_saved_project_fits_every_size():
    assert main(["clips/a.mp4", "--line", "0,100,160,100", "--save-project", "door.toml"]) == 0
    assert crossings(run_all(["door.toml", "clips"])) == BOTH


def test_pixels_on_several_sizes_are_called_ambiguous(capsys):
    first, second = run_all("clips", line="door=0,60,160,60")
    assert not first.warnings()
    [warning] = second.warnings()
    assert all(part in warning for part in ("ambiguous", "160x240", "320x480", "--line door=0%,25%,100%,25%"))
    assert main(["clips", "--line", "0,60,160,60", "--save-project", "door.toml"]) == 0
    assert "stay in pixels" in capsys.readouterr().err


def test_shares_are_told_from_pixels_and_survive_a_file():
    project = Project.of("clips", line=(0, "50%", 80, "50 %"), cover="10%,10%,50%,20")
    assert project != Project.of("clips", line=(0, 50, 80, 50), cover="10%,10%,50%,20")
    project.save("p.toml")
    loaded = Project.load("p.toml")
    layout = loaded.for_input(loaded.inputs[0]).layout.in_pixels((200, 60))
    assert [shape.coordinates for shape in (*layout.line, *layout.cover)] == [
        (0, 30, 80, 30),
        (20, 6, 100, 20),
    ]
    for wrong in ("0,%,1,1", "5%,5%,5%,5%", "0,nan%,1,1", "0,5%%,1,1"):
        with pytest.raises(UsageError, match="--line takes"):
            Project.of(line=wrong)


def test_a_line_that_a_size_makes_a_point_is_refused():
    [summary] = run_all("clips/a.mp4", line="50%,9,80,9")
    assert "--line 1 has no extent in the 160x240 frame" in summary.error


def test_pixels_come_back_from_a_share():
    random = np.random.default_rng(0)
    for size_wh in random.integers(2, 8192, (200, 2)).tolist():
        shape = Shape("", tuple(random.integers(0, size_wh * 2).tolist()))
        assert shape.in_percent(size_wh).in_pixels(size_wh) == shape

"""What docs/limits.md allows is taken, and one more is refused with the limit."""

import math
from pathlib import Path

import pytest

import framehawk
from clips import drifting_portraits, write_clip
from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.errors import OutputError, ProjectError, SourceError, UsageError
from framehawk.jobs.job import plan
from framehawk.store.database import Store
from framehawk.store.saving import save_edits


def each(line):
    return lambda count: "".join(line.format(number + 1) for number in range(count))


def ring(count):
    return [
        [500 + 400 * turn(2 * math.pi * at / count) for turn in (math.cos, math.sin)] for at in range(count)
    ]


@pytest.mark.parametrize(
    ("limit", "project_of"),
    [
        (10_000, each("[[sources]]\npath = {}\n")),
        (32, each("[[detectors]]\nkind = 'cascade'\nmin_size = {}\n")),
        (1000, each("input.line.a{0} = [0, 0, {0}, 9]\n")),
        (1000, each("input.cover.a{0} = [0, 0, {0}, 9]\n")),
        (1000, lambda count: f"input.zone.a = {ring(count)}"),
        (100, lambda count: f"input.line.{'a' * count} = [0, 0, 9, 9]"),
        (2000, lambda count: f"detection.find = {['car'] * count}"),
        (10_000, lambda count: f"[[sources]]\npath = '{'a' * count}'"),
        (10_000, lambda count: f"outputs.counts = '/{'a' * (count - 1)}'"),
    ],
)
def test_in_a_project_file(tmp_path, limit, project_of):
    (path := tmp_path / "large.toml").write_text(project_of(limit))
    framehawk.Project.load(path)
    path.write_text(project_of(limit + 1))
    with pytest.raises(ProjectError, match=f" {limit:,} ") as refusal:
        framehawk.Project.load(path)
    assert len(str(refusal.value)) < 500


@pytest.mark.parametrize(
    ("content", "words"),
    [
        pytest.param("a." * 10**5 + "a = 1", "100 parts", id="key"),
        pytest.param("[" + '"a" . ' * 10**5 + "a]", "100 parts", id="table"),
        pytest.param("a" * 10**6 + " = 1", "no key a{100}[.]", id="name"),
        pytest.param("version = " + "9" * 5000, "not valid TOML", id="number"),
        pytest.param("#" * (2**22 + 1), "4 MB", id="file"),
    ],
)
def test_what_would_keep_the_parser_busy(tmp_path, content, words):
    (path := tmp_path / "large.toml").write_text(content)
    with pytest.raises(ProjectError, match=words):
        framehawk.Project.load(path)


def test_live_sources():
    assert len(plan(framehawk.Project.of(*range(256)))) == 256  # planning opens none
    with pytest.raises(UsageError, match="limit of 256"):
        plan(framehawk.Project.of(*range(257)))


def test_an_edit_too_many_is_refused_and_the_others_stay(tmp_path, monkeypatch):
    video, path = write_clip(tmp_path / "a.mp4", drifting_portraits(1)), Path(tmp_path, "a.hawk")
    list(framehawk.run(video, output=path))
    monkeypatch.setattr("framehawk.store.database.MOST_EDITS", 2)
    *edits, last = (Edit("draw", FrameBoxes.of({0: (0, 0, 9, 9)})) for _ in range(3))
    with Store.open(path) as store:
        save_edits(path, store.description, Edits(), full := Edits(tuple(edits), {"cover_style": "blur"}))
        with pytest.raises(OutputError, match="more than 2 edits"):
            save_edits(path, store.description, full, full.changed(added=[last]))
    with Store.open(path) as store:
        assert store.description.edits.all == full.all
    monkeypatch.setattr("framehawk.store.database.MOST_EDITS", 1)
    with pytest.raises(SourceError, match="more than 1 edits"):
        Store.open(path)

"""Edits that are saved in an analysis apply to all that is made from it, and are not lost."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import framehawk
from clips import drifting_portraits, write_clip
from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.batch import run_all
from framehawk.cli.main import main
from framehawk.errors import OutputError, SourceError, UsageError
from framehawk.playback.review.plan import Plan
from framehawk.project.project import Project
from framehawk.store.database import LAST, Store
from framehawk.store.recall import Recall
from framehawk.store.saving import save_edits
from interview import CUT, FRAMES, HIDING, badge_at, is_covered, write_interview

DRAWN = Edit("draw", FrameBoxes.of({frame: badge_at(frame) for frame in range(CUT)}), keys=(3,))


def save(path, *edits):
    with Store.open(Path(path)) as store:
        stored = store.description
    save_edits(Path(path), stored, stored.edits, stored.edits.changed(added=edits))


def ids_in(path):
    with Store.open(Path(path)) as store:
        return [edit.id for edit in store.description.edits.all]


def images_of(source, **options):
    return {result.frame.index: result.frame.image for result in framehawk.run(source, **options)}


def are_equal(images, others):
    return bool(images) and all(np.array_equal(image, others[frame]) for frame, image in images.items())


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    """The left face is kept until the cut, and the badge is covered."""
    folder = tmp_path_factory.mktemp("reviewed")
    list(framehawk.run(write_interview(folder / "clip.mp4"), **HIDING, output=folder / "a.hawk"))
    with Store.open(folder / "a.hawk") as store:
        project = store.description.project
        plan = Plan(Recall(store, project.passes), store.bounds(), project)
        plan.reach(LAST, bool)
    kept = min((each for each in plan.tracks if each.boxes.first == 0), key=lambda each: each.portrait_box[0])
    save(folder / "a.hawk", Edit("keep", kept.boxes), DRAWN)
    return folder, kept, images_of(folder / "a.hawk")


@pytest.fixture(autouse=True)
def expected(reviewed, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(reviewed[0], tmp_path / "here"))
    return reviewed[2]


def test_a_run_bares_the_kept_face_until_the_cut_and_covers_the_miss(reviewed, expected):
    bare, unreviewed = images_of("clip.mp4"), images_of("clip.mp4", **HIDING)
    x, y = reviewed[1].portrait_box.reshape(2, 2).mean(axis=0).astype(int)
    face = np.s_[y - 9 : y + 9, x - 9 : x + 9]
    for frame in range(CUT):
        assert np.array_equal(expected[frame][face], bare[frame][face])
        assert not np.array_equal(unreviewed[frame][face], bare[frame][face])
        assert is_covered(expected[frame], badge_at(frame))
        assert np.array_equal(expected[frame][:150, 170:], unreviewed[frame][:150, 170:])
    assert are_equal({frame: expected[frame] for frame in range(CUT, FRAMES)}, unreviewed)


@pytest.mark.parametrize(
    "options", [{"start": 0.9, "end": 2.3}, {"frames": 4}, {"every": 3}, {"track": True}]
)
def test_a_part_is_as_it_is_in_the_whole(expected, options):
    assert are_equal(images_of("a.hawk", **options), expected)


def test_a_copy_and_a_completed_analysis_have_the_edits(capsys):
    assert main(["a.hawk", "--start", "1", "-o", "copy.hawk"]) == 0
    assert "review: 1 track kept visible, 1 cover drawn" in capsys.readouterr().err
    assert main(["a.hawk", "--detector", "cascade", "--min-size", "20", "-o", "more.hawk"]) == 0
    assert ids_in("copy.hawk") == ids_in("more.hawk") == ids_in("a.hawk")
    assert is_covered(images_of("copy.hawk")[12], badge_at(12))


def test_a_continued_analysis_and_the_outputs_beside_it_have_them(expected):
    with closing(framehawk.run("clip.mp4", **HIDING, output="b.hawk")) as results:
        next(results)
    with Store.open(Path("a.hawk")) as store:
        save("b.hawk", *store.description.edits.all)
    run_all("clip.mp4", **HIDING, output=["b.hawk", "{frame}.png"], resume=True)
    assert are_equal(images_of("b.hawk"), expected)
    assert np.array_equal(images_of(sorted(Path().glob("*.png"))[15])[0], expected[15])


def test_analysing_the_same_video_anew_keeps_them_and_another_video_gets_none(expected):
    with pytest.warns(UserWarning, match="keeps the 2 edits"):
        list(framehawk.run("clip.mp4", **HIDING, output="a.hawk", force=True))
    assert are_equal(images_of("a.hawk"), expected)
    with Store.open(Path("a.hawk")) as store:
        stored = store.description
    list(framehawk.run(write_clip("other.mp4", drifting_portraits(2)), output="a.hawk", force=True))
    assert not ids_in("a.hawk")
    with pytest.raises(OutputError, match="another video"):
        save_edits(Path("a.hawk"), stored, Edits(), stored.edits)


def test_a_drawn_cover_applies_although_nothing_else_is_hidden():
    list(framehawk.run("clip.mp4", frames=3, output="plain.hawk"))
    save("plain.hawk", DRAWN)
    assert is_covered(images_of("plain.hawk", cover_style="fill")[2], badge_at(2))


def test_two_windows_do_not_erase_each_others_edits():
    with Store.open(Path("a.hawk")) as store:
        stored = store.description
    save("a.hawk", other := Edit("draw", DRAWN.boxes))
    save_edits(Path("a.hawk"), stored, stored.edits, stored.edits.changed(removed=[DRAWN]))
    assert ids_in("a.hawk")[1:] == [other.id]


def test_a_damaged_edit_is_refused_rather_than_left_out():
    with closing(sqlite3.connect("a.hawk")) as file, file:
        file.execute("UPDATE edits SET boxes = zeroblob(length(boxes))")
    with pytest.raises(SourceError, match="its edits cannot be read"):
        images_of("a.hawk")


@pytest.mark.parametrize(
    ("times", "frames"), [("0.3-0:00.5", [3, 4]), ("2.8-", [28, 29]), ("-0.1", [0]), (" 1 - 1.05 ", [10])]
)
def test_a_fixed_cover_lasts_for_its_time_also_through_a_project(times, frames):
    assert main(["clip.mp4", "--cover", f"a@b=0,0,25%,40@{times}", "--save-project", "p.toml"]) == 0
    results = framehawk.run(Project.load("p.toml"))
    assert [result.frame.index for result in results if len(result.record.covers)] == frames


@pytest.mark.parametrize("times", ["", "5", "5-5", "9-2", "a-b", "1-2-3", "nan-", "1-2@3-4"])
def test_a_bad_time_is_refused(times):
    with pytest.raises(UsageError, match="--cover"):
        Project.of(cover=f"0,0,9,9@{times}")

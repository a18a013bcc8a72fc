"""Analysing the whole file in the window, and finding that analysis again."""

import shutil

import pytest

import framehawk
from gui.stand_ins import FRAMES, write_clip

GATE = "gate=150,0,150,240"


@pytest.fixture
def video(clip, tmp_path):
    return shutil.copy(clip, tmp_path / "road.mp4")


def stored_scores(analysis):
    return [int(result.detections.confidence[0]) for result in framehawk.run(analysis)]


def test_the_window_plays_from_its_analysis_today_and_tomorrow(launch, engines, video, tmp_path):
    (other := tmp_path / "road.hawk").write_text("somebody else's")
    user = launch(video, line=GATE)
    user.pause_at(80)
    project = user.session.project
    assert "road-2.hawk" in user.analyse()
    shown = user.sees(lambda shown: shown.is_recalled)
    assert (shown.frame.index, shown.skipped, shown.result.counts.lines[0].outward) == (80, 0, 1)
    assert (user.session.project, user.session.origin.spec) == (project, str(video))
    assert not user.window.menus.actions["analyse"].isEnabled()
    assert stored_scores(tmp_path / "road-2.hawk") == list(range(FRAMES))
    assert other.read_text() == "somebody else's"
    user.leave()

    tomorrow = launch(video, min_neighbors=20)
    tomorrow.sees(lambda shown: shown.is_recalled)
    engines.calls.clear()
    assert f"{FRAMES} of them without detecting" in tomorrow.export(tmp_path / "all.mp4")
    assert not engines.calls


def test_a_cancelled_analysis_goes_on_the_next_day(launch, engines, video, tmp_path):
    user = launch(video)
    user.pause_at(0)
    engines.delay = 0.05
    user.press("Ctrl+A")
    user.until((tmp_path / "road.hawk").exists)
    user.click(user.window.results.runs.cancel)
    assert "Cancelled" in user.end_of_run()
    user.leave()
    engines.delay = 0
    with pytest.warns(UserWarning, match="not finished"):
        done = len(stored_scores(tmp_path / "road.hawk"))
    assert 0 < done < FRAMES

    tomorrow = launch(video)
    tomorrow.until(lambda: tomorrow.window.results.analyses.current)
    tomorrow.pause_at(0)
    engines.calls.clear()
    tomorrow.analyse()
    assert engines.calls["cpu"] == FRAMES - done
    assert [path.name for path in tmp_path.glob("*.hawk")] == ["road.hawk"]
    assert stored_scores(tmp_path / "road.hawk") == list(range(FRAMES))


def test_other_settings_get_their_own_analysis_and_each_is_found_again(launch, engines, video):
    user = launch(video, line=GATE)
    analyses = user.window.results.analyses
    user.sees()
    user.analyse()
    user.session.change(scale=0.5)
    assert (analyses.current, analyses.offered.path.name) == (None, "road.hawk")
    user.analyse()
    assert analyses.current.path.name == "road-2.hawk"
    user.session.change(scale=0.25, line="door=90,0,90,240")
    analyses.take_offered()
    assert user.sees(lambda shown: shown.is_recalled).result.counts.lines[0].name == "door"
    assert user.spec.scale == 0.5


def test_the_analysis_of_a_video_that_was_replaced_is_left_alone(launch, engines, video):
    user = launch(video)
    user.sees()
    user.analyse()
    user.leave()
    write_clip(video, 10, first=120)
    later = launch(video)
    later.sees()
    assert "road-2.hawk" in later.analyse()
    assert later.sees(lambda shown: shown.is_recalled).result.detections.confidence[0] >= 120


def test_the_analysis_of_a_read_only_folder_goes_among_the_users_videos(
    launch, engines, video, home, monkeypatch
):
    monkeypatch.setattr("framehawk.gui.results.kept._is_writable", lambda _: False)
    user = launch(video)
    user.sees()
    user.analyse()
    assert user.window.results.analyses.current.path == home / "videos" / "Framehawk" / "road.hawk"

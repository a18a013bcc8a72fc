"""The player's own store: a seek, a loop or a new line loses nothing."""

import random
import threading

import pytest

import framehawk
from framehawk.analysis.analyser import analysed
from framehawk.playback import findings
from framehawk.playback.opening import open_input
from framehawk.store import database, replay
from gui.stand_ins import FRAMES, LONG, wait_until

SHAPES = {"line": ["100,0,100,240", "200,240,200,0"], "zone": "120,100,180,100,180,240,120,240"}


def seen_at(watcher, index):
    watcher.transport.pause()
    watcher.transport.seek(index)
    return watcher.until(lambda shown: shown.result and shown.project is watcher.player.project)


def watched_through(watch, **options):
    watcher = watch(fast=True, loop=False, **options)
    watcher.until(lambda shown: shown.result and shown.frame.index == FRAMES - 1)
    return watcher


def outcome(result):
    return result.counts, result.detections.tracker_id.tolist()


def without_hindsight(clip):
    """The outcomes of a run that, like the player, knows no later frame."""
    records = [result.record for result in framehawk.run(clip)]
    done = analysed(records, framehawk.Project.of(**SHAPES), records[0].size_wh, hindsight=False)
    return list(map(outcome, done))


@pytest.mark.parametrize("stored_ids", ["kept", "lost"])
def test_a_whole_analysis_plays_with_the_hindsight_of_a_direct_run(watch, clip, tmp_path, stored_ids):
    path = tmp_path / "a.hawk"
    direct = [outcome(result) for result in framehawk.run(clip, output=path, **SHAPES)]
    assert direct != without_hindsight(clip)
    if stored_ids == "lost":
        with database.Store.open(path) as store:
            store.drop_ids(50)
            store.commit()
    watcher = watch()
    watcher.player.open(lambda _: open_input(framehawk.Project.of(path)))
    watcher.until(lambda shown: shown.is_recalled)
    for index in (3, 99, 64, 0):
        assert outcome(seen_at(watcher, index).result) == direct[index]


def test_new_shapes_count_all_earlier_frames_without_detecting_them(watch, engines, clip):
    direct = without_hindsight(clip)
    watcher = watched_through(watch)
    watcher.change(**SHAPES)
    calls = engines.calls["cpu"]
    for index in (99, 3, 70, 64, 63, 0, 98):
        shown = seen_at(watcher, index)
        assert (outcome(shown.result), shown.skipped) == (direct[index], 0)
    assert engines.calls["cpu"] - calls <= 8


def test_frames_seen_in_any_order_add_up_to_a_direct_run(watch, clip):
    direct = without_hindsight(clip)
    watcher, order = watch(**SHAPES), random.Random(4).sample(range(FRAMES), FRAMES)
    watcher.until()
    for index in order:
        shown = seen_at(watcher, index)
        seen = {each.frame.index for each in watcher.shown if each.result}
        assert shown.skipped <= len(set(range(index)) - seen)
        assert shown.skipped or outcome(shown.result) == direct[index]
    assert [outcome(seen_at(watcher, index).result) for index in order[:20]] == [
        direct[index] for index in order[:20]
    ]


@pytest.mark.parametrize("pages", [1, 6])
def test_playback_goes_on_when_the_temporary_disk_is_full(watch, monkeypatch, pages):
    connect = database._connect

    def connect_with_little_room(location):
        connection = connect(location)
        connection.execute(f"PRAGMA max_page_count = {pages}")
        return connection

    monkeypatch.setattr(database, "_connect", connect_with_little_room)
    watcher = watched_through(watch, **SHAPES)
    assert all(shown.result for shown in watcher.shown)
    [report] = watcher.reports
    assert "disk is full" in report
    assert seen_at(watcher, 50).skipped == 50
    seen_at(watcher, 0)
    watcher.transport.play()
    last = watcher.until(lambda shown: shown.frame.index == FRAMES - 1)
    assert (last.skipped, [sum(line[1:3]) for line in last.result.counts.lines]) == (0, [1, 1])


def test_closing_ends_a_recount(watch, monkeypatch):
    watcher, closed, frames, count = watched_through(watch), threading.Event(), [], replay.counted

    def count_slowly(record, *rest):
        frames.append(record.frame)
        assert closed.wait(LONG)
        return count(record, *rest)

    monkeypatch.setattr(replay, "counted", count_slowly)
    watcher.change(**SHAPES)
    wait_until(lambda: frames)
    watcher.player.close()
    closed.set()
    assert watcher.player.join(LONG)
    assert frames == [0]


def test_frames_past_the_room_for_masks_still_count_and_are_left_to_an_export(
    watch, engines, clip, monkeypatch
):
    engines.masks = True
    monkeypatch.setattr(findings, "KEPT_MASK_BYTES", 30 * 28 * 28 * 4)
    direct = without_hindsight(clip)
    watcher = watched_through(watch)
    player = watcher.player
    seen_at(watcher, 5)  # a second time takes no more room
    kept = list(player.findings.for_export(player.project, "cpu", clip).records())
    assert [record.frame for record in kept] == list(range(30))
    assert all(record.detections.box_masks.any() for record in kept)
    watcher.change(**SHAPES)
    for index in (99, 12, 70):
        result = seen_at(watcher, index).result
        assert outcome(result) == direct[index]
        assert result.detections.box_masks.any()

"""Keeping a track never bares anybody else, however the plan numbers its subjects."""

import numpy as np
import pytest

from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.analysis.review.moments import HIDDEN_AGAIN, LOOSE_END, Doubts, worst_first
from framehawk.analysis.review.tracks import Tracks, tracks_named
from framehawk.covers import Cover, Covers, Doubt
from scenes import found, result_of


def face(x, subject, is_guess=False):
    return Cover((x, 50, x + 40, 90), label="face", is_guess=is_guess, subject=subject)


def records_of(frames, doubts=lambda frame: ()):
    return [
        result_of([], frame, planned=Covers.of(covers, doubts(frame))).record
        for frame, covers in enumerate(frames)
    ]


def tracks_of(records):
    tracks = Tracks()
    for record in records:
        tracks.add(record)
    tracks.finish()
    return tracks.ended


def keeping(*tracks):
    return Edits(tuple(Edit("keep", track.boxes) for track in tracks))


def hidden_at(edits, record):
    return sorted(edits.applied(record).planned.xyxy[:, 0].tolist())


def test_a_kept_person_is_bare_and_the_others_are_not():
    records = records_of([[face(10 + frame, 7), face(200, 3)] for frame in range(20)])
    one, _ = tracks_of(records)
    assert [hidden_at(keeping(one), record) for record in records] == [[200]] * 20


def test_a_portrait_is_where_the_face_was_found_and_not_on_a_larger_guess():
    left_behind = Cover((0, 45, 50, 95), label="face", is_guess=True, subject=1)
    [track] = tracks_of(records_of([[face(60 + frame, 1), left_behind] for frame in range(5)]))
    assert track.portrait_box[0] == 60 + track.portrait_frame


@pytest.mark.parametrize("speed", [1, 4, 13, 35])
@pytest.mark.parametrize("is_lost_behind", [False, True])
def test_ids_that_swap_where_two_people_meet_bare_no_stranger(speed, is_lost_behind):
    places = [(x, 280 - x) for x in range(0, 280, speed)]
    frames = []
    for kept, stranger in places:
        first, second = (1, 2) if kept < stranger else (2, 1)
        frames.append(
            [face(kept, first), face(stranger, second, is_lost_behind and abs(kept - stranger) < 25)]
        )
    records = records_of(frames)
    edits = keeping(tracks_of(records)[0])
    assert hidden_at(edits, records[0]) == [280]
    assert all(
        stranger in hidden_at(edits, record) for (_, stranger), record in zip(places, records, strict=True)
    )


def test_a_stranger_who_takes_the_seat_after_a_gap_stays_hidden():
    records = records_of([[face(100, 1, is_guess=10 <= frame < 30)] for frame in range(40)])
    first, gap, last = tracks_of(records)
    assert [(each.boxes.first, each.boxes.last) for each in (first, gap, last)] == [
        (0, 9),
        (10, 29),
        (30, 39),
    ]
    assert [hidden_at(keeping(first), record) for record in records] == [[]] * 10 + [[100]] * 30


def test_somebody_who_looks_different_in_the_same_place_is_another_track():
    def with_look(record):
        look = np.full((1, 9), (120 if record.frame < 5 else 170) + record.frame % 2, np.uint8)
        return record._replace(found=(found([105, 55, 30, 30]).changed(appearance=look),))

    tracks = tracks_of(map(with_look, records_of([[face(100, 1)]] * 10)))
    assert [track.boxes.first for track in tracks] == [0, 5]


def test_an_id_that_jumps_to_somebody_else_is_another_track():
    records = records_of([[face(10 if frame < 5 else 200, 1)] for frame in range(10)])
    assert hidden_at(keeping(tracks_of(records)[0]), records[5]) == [200]


def test_a_blink_of_the_detector_and_a_brush_with_a_passer_by_leave_one_track():
    places = [*range(200, 118, -4), *range(120, 200, 4)]
    records = records_of([[face(100, 1, frame == 2), face(x, 2)] for frame, x in enumerate(places)])
    [seated] = [track for track in tracks_of(records) if track.subject == 1]
    hidden = [hidden_at(keeping(seated), record) for record in records]
    assert hidden == [[100, x] if x < 130 else [x] for x in places]


def test_two_who_overlap_are_bare_only_together():
    records = records_of([[face(100, 1), face(115, 2)]] * 5)
    one, other = tracks_of(records)
    assert hidden_at(keeping(one), records[2]) == [100, 115]
    assert hidden_at(keeping(one, other), records[2]) == []
    assert tracks_named(keeping(one).all[0], [one, other]) == [one]


def test_edits_hold_under_other_numbers_and_wider_hiding():
    edits = keeping(tracks_of(records_of([[face(100, 1), face(220, 2)]] * 5))[0])
    body = Cover((70, 40, 170, 230), label="person", subject=2)
    records = records_of([[face(220, 1), face(101, 2), body]] * 5)
    assert hidden_at(edits, records[0]) == [220]
    assert [track.subject for track in tracks_named(edits.all[0], tracks_of(records))] == [2]
    [with_child] = records_of([[face(101, 2), body, Cover((80, 150, 110, 180), subject=3)]])
    assert hidden_at(edits, with_child) == [70, 80, 101]
    [with_speck] = records_of([[face(101, 2), body, Cover((80, 150, 90, 160), subject=3)]])
    assert hidden_at(edits, with_speck) == [80]


def test_no_edit_takes_away_a_fixed_cover():
    [record] = records_of([[face(100, 1), Cover((100, 50, 140, 90))]])
    assert hidden_at(keeping(*tracks_of([record])), record) == [100]


def test_the_worst_moment_comes_first_and_none_is_about_somebody_kept():
    mild, grave, kept = Doubt("mild", 0.1), Doubt("grave", 0.9, 2), Doubt("about the kept one", 0.8, 1)
    doubts = {1: [mild], 2: [mild, kept], 30: [grave._replace(severity=0.5)], 32: [grave], 60: [mild]}
    frames = [[face(10 if frame < 50 else 120, 1), face(250, 2)] for frame in range(70)]
    records, gathered = records_of(frames, lambda frame: doubts.get(frame, ())), Doubts()
    for record in records:
        gathered.add(record)
    tracks = tracks_of(records)
    drawn = Edit("draw", FrameBoxes.of({5: (0, 0, 9, 9)}), loose_ends=(5,))
    edits = keeping(tracks[0]).changed(added=[drawn])
    moments = worst_first(gathered.moments, tracks, {tracks[0]: edits.all[0]}, edits)
    assert [(each.doubt.reason, *each[1:]) for each in moments] == [
        (LOOSE_END.reason, 5, 5, 5),
        ("grave", 32, 30, 32),
        (HIDDEN_AGAIN.reason, 50, 50, 69),
        ("mild", 1, 1, 2),
        ("mild", 60, 60, 60),
    ]
    assert edits.applied(records[2]).doubt == "mild"


def test_a_drawn_box_is_covered_with_a_margin_in_its_frames_only():
    edits = Edits((Edit("draw", FrameBoxes.of({1: (10, 10, 30, 50)})),))
    before, during = (edits.applied(result_of([], frame).record).covers for frame in (0, 1))
    assert not len(before)
    assert np.array_equal(during, [(8, 8, 32, 52)])

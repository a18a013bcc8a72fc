import gc
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from framehawk import Project
from framehawk.errors import OutputError
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.outputs.formats import COUNTS
from framehawk.project.specs.cascade import NEIGHBOURS
from framehawk.record import NO_ID
from scenes import analyse, box_at, found, result_of

COUNTING = Project.of(line="0,120,320,120", zone="0,0,320,0,320,100,0,100", anchor="centre")


def write(path, results, project=Project(), kind=None):  # noqa: B008
    with open_writer(path, Context(project, SimpleNamespace()), kind) as writer:
        for result in results:
            writer.write(result)
    return path


def descent():
    """One object goes down through the zone and over the line. Frame 5 is empty; frame 6 has a flicker."""
    frames = [[box_at(160, 80 + 4 * index)] for index in range(20)]
    frames[5], frames[6] = [], [*frames[6], box_at(20, 200)]
    return analyse((result_of(each, index) for index, each in enumerate(frames)), COUNTING, True)


def test_json_lines_are_as_the_contract_says(tmp_path):
    face = result_of([], source="a.avi", detections=found([1, 2, 30, 40], 12, NEIGHBOURS, "face"))
    assert write(tmp_path / "a.jsonl", [face, result_of([], 1, source="a.avi")]).read_text().splitlines() == [
        '{"source": "a.avi", "frame": 0, "time": 0.0, "detections": '
        '[{"box": [1, 2, 30, 40], "label": "face", "score": 12}]}',
        '{"source": "a.avi", "frame": 1, "time": 0.04, "detections": []}',
    ]


def test_json_lines_carry_analytics_rotation_and_missing_scores(tmp_path):
    table = pd.read_json(write(tmp_path / "a.jsonl", descent(), COUNTING), lines=True)
    assert table.detections[2][0]["dwell"] == {"zone1": 0.08}
    assert table.detections[13][0]["crossed"] == {"line1": "in"}
    assert ["track" in each for each in table.detections[6]] == [True, False]
    assert table.counts[19]["line1_in"] == 1
    plain = found([0.126, 0, 2, 2], np.nan)
    turned = result_of([], detections=replace(plain, polygon=plain.corners, angle=np.float32([15])))
    [record] = json.loads(write(tmp_path / "b.jsonl", [turned]).read_text())["detections"]
    assert (record["score"], record["angle"], record["polygon"][0]) == (None, 15, [0.13, 0])


def test_a_crossing_names_its_track_although_its_box_has_no_id(tmp_path):
    def merged(record):
        table = record.tracks.table.copy()
        table[:, 1] = table[:, 1] if record.frame < 10 else NO_ID
        tracks = record.tracks._replace(table=table)
        return record._replace(tracks=tracks, detections=record.detections.changed(tracker_id=table[:, 1]))

    results = analyse((each._replace(record=merged(each.record)) for each in descent()), COUNTING)
    table = pd.read_csv(write(tmp_path / "a.csv", results, COUNTING))
    assert table.dropna(subset="line1_crossed").track.tolist() == [1]
    assert table.track.isna().sum() == 10


def test_csv_has_a_row_for_each_detection_and_counts_one_for_each_frame(tmp_path):
    table = pd.read_csv(write(tmp_path / "a.csv", descent(), COUNTING))
    assert table.iloc[0].tolist()[:10] == ["scene.avi", 0, 0, "person", 0.9, 145, 60, 30, 40, 1]
    assert (len(table), table.track.isna().sum(), table.zone1_dwell.max()) == (20, 1, 0.16)
    assert table.line1_crossed.dropna().tolist() == ["in"]
    counts = pd.read_csv(write(tmp_path / "counts.csv", descent(), COUNTING, COUNTS))
    assert counts["count"].tolist() == [1] * 5 + [0, 2] + [1] * 13
    assert counts.zone1_occupancy.sum() == 5
    assert counts.iloc[-1][["tracks", "line1_in", "line1_out", "zone1_visits"]].tolist() == [1, 1, 0, 1]


@pytest.mark.parametrize("text", ["=1+1", "@x", "-2", '<b>"a",\nb</b>', "顔"])
def test_names_stay_text_in_csv(tmp_path, text):
    result = result_of([], source=text, detections=found([0, 0, 5, 5], label=text))
    row = pd.read_csv(write(tmp_path / "a.csv", [result])).iloc[0]
    assert row.source == row.label == ("'" + text if text[0] in "=@-" else text)


def test_mot(tmp_path):
    rows = np.loadtxt(write(tmp_path / "a.txt", descent(), COUNTING), delimiter=",")
    assert rows[0].tolist() == [1, 1, 146, 61, 30, 40, 0.9, -1, -1, -1]
    assert rows[:, 1].tolist() == [1] * 19
    assert write(tmp_path / "b.txt", [result_of([1, 2, 3, 4])]).read_text() == "1,-1,2,3,3,4,0.9,-1,-1,-1\n"


@pytest.mark.filterwarnings("ignore:__array__ implementation")  # pycocotools' own
def test_coco_opens_and_scores_in_pycocotools(tmp_path):
    detections = replace(
        found([[40, 30, 56, 84], [200, 100, 28, 28]]), box_masks=np.ones((2, 28, 28), np.float32)
    )
    results = [result_of([], 0, detections=detections), result_of([], 1)]
    coco = COCO(write(tmp_path / "a.json", results))
    assert [(each["frame"], each["width"]) for each in coco.imgs.values()] == [(0, 320), (1, 320)]
    assert coco.cats == {1: {"id": 1, "name": "person"}}
    mask = coco.annToMask(coco.anns[1])
    assert mask[32:112, 42:94].all()
    assert mask.sum() == coco.anns[1]["area"] == pytest.approx(56 * 84, rel=0.05)
    scoring = COCOeval(
        coco, coco.loadRes(json.loads((tmp_path / "a.json").read_text())["annotations"]), "segm"
    )
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)
    assert list(tmp_path.iterdir()) == [tmp_path / "a.json"]


def test_memory_is_flat_at_ten_times_the_length(tmp_path):
    def result_at(index):
        if index % 250 == 249:
            gc.collect()  # empties Python's free lists, which take in the first few thousand tuples
        return result_of(box_at(50 + 60 * (index // 4 % 4), 50), index, fps=4)

    def peak(frames):
        results = map(result_at, range(frames))
        tracemalloc.start()
        write(tmp_path / f"{frames}.json", analyse(results, COUNTING, True), COUNTING)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(10)
    assert peak(1000) < peak(100) + 400_000  # the buffers of one file copy


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".json", ".txt", ".png", ".mp4", ".mkv", ".avi"])
def test_a_full_disk_is_an_error(tmp_path, suffix):
    path = (tmp_path / "full").with_suffix(suffix)
    path.symlink_to("/dev/full")
    source = SimpleNamespace(fps=25, is_live=False, sound=None, duration=None)

    def fill():
        with open_writer(path, Context(Project(), source)) as writer:
            for result in descent():
                writer.write(result)

    with pytest.raises(OutputError, match=f"full{suffix}: No space left"):
        fill()

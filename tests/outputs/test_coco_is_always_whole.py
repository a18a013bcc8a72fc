import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

from pycocotools.coco import COCO

import framehawk
from clips import drifting_portraits


def test_what_a_kill_would_leave_opens_with_every_frame_so_far(tmp_path):
    path, found = tmp_path / "a.json", 0
    for count, result in enumerate(framehawk.run(drifting_portraits(130), output=path, device="cpu"), 1):
        found += len(result.detections)
        left = COCO(shutil.copy(path, tmp_path / "left.json"))
        assert (len(left.imgs), len(left.anns), left.cats[1]["name"]) == (count, found, "face")
    assert json.loads(path.read_text()) == left.dataset
    assert "  " not in path.read_text()
    assert sorted(each.name for each in tmp_path.iterdir()) == ["a.json", "left.json"]


def test_a_pipe_gets_the_same(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    with ThreadPoolExecutor() as pool:
        piped = pool.submit(pipe.read_bytes)
        list(framehawk.run(drifting_portraits(60), output=[pipe, tmp_path / "a.json"], device="cpu"))
    assert piped.result() == (tmp_path / "a.json").read_bytes()

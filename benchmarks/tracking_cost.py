"""What tracking and counting add to a frame of a run, on generated walkers with colours.

PYTHONPATH=app python benchmarks/tracking_cost.py
"""

from time import thread_time

import kernels_only  # noqa: F401
import numpy as np

from framehawk import Project
from framehawk.analysis.analyser import analysed
from framehawk.detections import APPEARANCE_BYTES, Detections
from framehawk.record import Record
from framehawk.scores import PROBABILITY

SIZE_WH, FPS, FRAMES = (1920, 1080), 30, 1500
PROJECT = Project.of(find="person", line="0,540,1920,540")
SCORE_KIND = PROBABILITY._replace(strong=0.3, usual=0.3)
MISSED = 0.05


def walkers(count: int) -> list[Record]:
    random = np.random.default_rng(0)
    corners, speeds = random.uniform(0, SIZE_WH, (count, 2)), random.normal(0, 3, (count, 2))
    colours = random.uniform(60, 190, (count, APPEARANCE_BYTES))
    records = []
    for frame in range(FRAMES):
        xywh = np.hstack([(corners + frame * speeds) % SIZE_WH, np.tile((50, 120), (count, 1))])
        found = Detections.of_one_class(
            random.normal(xywh, 2), random.uniform(0.2, 1, count), "person", SCORE_KIND
        ).changed(appearance=random.normal(colours, 3).astype(np.uint8))[random.random(count) > MISSED]
        records.append(Record("", frame, frame / FPS, SIZE_WH, (found,), (False,), found, device="cpu"))
    return records


def milliseconds(records: list[Record], hindsight: bool) -> float:
    started = thread_time()
    for _ in analysed(records, PROJECT, SIZE_WH, hindsight):
        pass
    return (thread_time() - started) / len(records) * 1000


def main() -> None:
    print("| Objects | A file, ms a frame | A camera |\n|---|---|---|")
    for count in (10, 50):
        records = walkers(count)
        file, camera = (min(milliseconds(records, each) for _ in range(3)) for each in (True, False))
        print(f"| {count} | {file:.2f} | {camera:.2f} |")


if __name__ == "__main__":
    main()

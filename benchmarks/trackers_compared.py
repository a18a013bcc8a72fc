"""Framehawk's tracker beside those of the `trackers` package, on the same detections.

That package brings its own OpenCV, so this runs in an environment of its own:

    uv venv /tmp/rivals && uv pip install -p /tmp/rivals trackers motmetrics numba
    PYTHONPATH=app /tmp/rivals/bin/python benchmarks/trackers_compared.py

Every tracker has its default settings and gets the frames' times. motmetrics does the scoring.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import kernels_only  # noqa: F401
import motmetrics
import numpy as np
import supervision
import trackers

from framehawk.analysis.tracker import Tracker
from framehawk.detections import Detections
from framehawk.scores import PROBABILITY

FRAME_WH = np.array([1920, 1080])
FPS = 30
SECONDS = 10
TUD_FPS = 25


class Moment(NamedTuple):
    time: float
    true_ids: np.ndarray
    true_xywh: np.ndarray
    xywh: np.ndarray
    scores: np.ndarray


class Scene(NamedTuple):
    objects: int = 15
    speed: float = 2.0  # widths a second
    turning: float = 0.5  # radians that the heading drifts in a second
    aspect: float = 2.4
    noise: float = 0.04  # of the box's size
    missed: float = 0.05
    kept_frames: float = 1.0


SCENES = {
    "walkers": Scene(),
    "crowd of 50": Scene(objects=50),
    "jittery faces": Scene(objects=8, speed=1.0, turning=2.0, aspect=1.0, noise=0.07, missed=0.25),
    "fast, swerving": Scene(speed=6.0, turning=1.5),
    "4 of 5 frames dropped": Scene(kept_frames=0.2),
}


def generated(scene: Scene, seed: int) -> Iterator[Moment]:
    """Objects wander and leave the frame. One that a nearer one hides scores less, or is missed."""
    random = np.random.default_rng(seed)
    count = scene.objects
    ids = np.arange(count)
    size = random.uniform(40, 90, (count, 1)) * (1, scene.aspect)
    centre = random.uniform(0, 1, (count, 2)) * FRAME_WH
    heading = random.uniform(0, 2 * np.pi, count)
    pace = random.uniform(0.3, 1.5, count) * scene.speed * size[:, 0] / FPS
    for index in range(SECONDS * FPS):
        heading += random.normal(0, scene.turning / FPS**0.5, count)
        centre += pace[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
        ids = ids + count * ((centre < 0) | (centre > FRAME_WH)).any(axis=1)  # and another enters opposite
        centre %= FRAME_WH
        if random.random() > scene.kept_frames:
            continue
        low, high = centre - size / 2, centre + size / 2
        overlap = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low)).clip(0).prod(axis=2)
        hidden = (overlap * (high[:, 1] > high[:, 1, None])).max(axis=1) / size.prod(axis=1)
        seen = (hidden < 0.6) & (random.random(count) > scene.missed)
        boxes = np.hstack([low, size]) + random.normal(0, scene.noise, (count, 4)) * np.tile(size, 2)
        scores = (0.92 - 0.9 * hidden + random.normal(0, 0.06, count)).clip(0.15, 1)
        ghosts = random.poisson(0.3)
        ghost_boxes = np.hstack(
            [random.random((ghosts, 2)) * FRAME_WH, size[random.integers(0, count, ghosts)]]
        )
        yield Moment(
            index / FPS,
            ids,
            np.hstack([low, size]),
            np.vstack([boxes[seen], ghost_boxes]),
            np.concatenate([scores[seen], random.uniform(0.2, 0.8, ghosts)]),
        )


def recorded(name: str) -> Iterator[Moment]:
    """A MOTChallenge sequence that motmetrics ships: its sample result, without ids, is the detections."""
    folder = Path(motmetrics.__file__).parent / "data" / name
    truth, found = (np.loadtxt(folder / file, delimiter=",") for file in ("gt.txt", "test.txt"))
    for number in np.unique(truth[:, 0]):
        true, boxes = truth[truth[:, 0] == number], found[found[:, 0] == number, 2:6]
        yield Moment(number / TUD_FPS, true[:, 1].astype(int), true[:, 2:6], boxes, np.full(len(boxes), 0.9))


Follow = Callable[[Moment], tuple[np.ndarray, np.ndarray]]  # gives ids and boxes


def ours() -> Follow:
    tracker = Tracker()

    def follow(moment: Moment) -> tuple[np.ndarray, np.ndarray]:
        found = Detections.of_one_class(moment.xywh, moment.scores, "person", PROBABILITY)
        return tracker.update(found, moment.time).tracker_id, moment.xywh

    return follow


def rival(kind: Any) -> Follow:
    tracker = kind()

    def follow(moment: Moment) -> tuple[np.ndarray, np.ndarray]:
        xyxy = np.hstack([moment.xywh[:, :2], moment.xywh[:, :2] + moment.xywh[:, 2:]])
        found = supervision.Detections(xyxy, confidence=moment.scores, class_id=np.zeros(len(xyxy), int))
        tracked = tracker.update(found, timestamp=moment.time)
        return tracked.tracker_id, np.hstack([tracked.xyxy[:, :2], tracked.xyxy[:, 2:] - tracked.xyxy[:, :2]])

    return follow


TRACKERS: dict[str, Callable[[], Follow]] = {
    "Framehawk": ours,
    "ByteTrack": lambda: rival(trackers.ByteTrackTracker),
    "OC-SORT": lambda: rival(trackers.OCSORTTracker),
    "C-BIoU": lambda: rival(trackers.CBIoUTracker),
    "SORT": lambda: rival(trackers.SORTTracker),
}


def score(start: Callable[[], Follow], sequences: list[list[Moment]]) -> str:
    switches, agreement = 0, []
    for moments in sequences:
        follow, events = start(), motmetrics.MOTAccumulator(auto_id=True)
        for moment in moments:
            ids, boxes = follow(moment)
            overlap = motmetrics.distances.boxiou(moment.true_xywh[:, None], boxes[ids >= 0][None])
            events.update(moment.true_ids, ids[ids >= 0], np.where(overlap >= 0.5, 1 - overlap, np.nan))
        figures = motmetrics.metrics.create().compute(events, metrics=["num_switches", "idf1"])
        switches += int(figures["num_switches"].iloc[0])
        agreement.append(figures["idf1"].iloc[0])
    return f"{switches} ({np.mean(agreement):.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Id switches, and IDF1 in brackets.")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--trackers", nargs="+", choices=list(TRACKERS), default=list(TRACKERS))
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = {name: [list(generated(scene, seed)) for seed in asked.seeds] for name, scene in SCENES.items()}
    rows |= {name: [list(recorded(name))] for name in ("TUD-Campus", "TUD-Stadtmitte")}
    print("| Scene |", " | ".join(asked.trackers), "|\n|---|" + "---|" * len(asked.trackers))
    for name, sequences in rows.items():
        print(f"| {name} |", " | ".join(score(TRACKERS[each], sequences) for each in asked.trackers), "|")


if __name__ == "__main__":
    main()

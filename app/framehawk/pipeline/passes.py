"""Runs the detectors that the settings call for: one or, when anonymizing, a wider net."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from framehawk.frame import Frame
from framehawk.pipeline.engine import Engine
from framehawk.result import Result, Timings
from framehawk.settings import Settings

COVER_CONFIDENCE = 0.2


@lru_cache(maxsize=8)
def passes_of(settings: Settings) -> tuple[Settings, ...]:
    """The settings of each pass over a frame. The first gives the detections that are reported."""
    if not settings.anonymize or settings.detector not in (None, "maskrcnn"):
        return (settings,)
    is_usual = settings.confidence == Settings.confidence
    people = replace(
        settings, detector="maskrcnn", confidence=COVER_CONFIDENCE if is_usual else settings.confidence
    )
    if settings.detector:
        return (people,)
    return people, replace(settings, detector="cascade", min_size=None, max_size=None)


def load(engine: Engine, settings: Settings) -> None:
    """As `Engine.load`, for all passes."""
    for each in passes_of(settings):
        engine.load(each)


def detect(
    engine: Engine,
    frames: Sequence[Frame],
    settings: Settings,
    spins: Sequence[float],
    keep_seen: bool = False,
) -> list[Result]:
    """As `Engine.process_batch`. What is too unsure to report, but must be hidden, becomes `suspects`."""
    if not settings.anonymize:
        return engine.process_batch(frames, settings, spins, keep_seen)
    passes = [engine.process_batch(frames, each, spins, keep_seen) for each in passes_of(settings)]
    return [_merged(results, settings) for results in zip(*passes, strict=True)]


def _merged(results: Sequence[Result], settings: Settings) -> Result:
    first, *others = results
    found = first.detections
    unsure = (found.confidence < settings.confidence) & (found.score_kind == "probability")
    suspects = np.concatenate([found.xyxy[unsure], *(other.detections.xyxy for other in others)])
    timings = Timings(
        0.0, sum(each.timings.preprocess for each in results), sum(each.timings.detect for each in results)
    )
    return replace(first, detections=found[~unsure], suspects=suspects, timings=timings)

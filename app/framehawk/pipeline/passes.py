"""Runs the detectors that the settings call for: one or, when anonymizing, a wider net."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from framehawk.frame import Frame
from framehawk.pipeline.engine import Engine
from framehawk.result import Result, Timings
from framehawk.settings import Settings
from framehawk.settings.declare import declared_options
from framehawk.settings.detection import PreprocessOptions
from framehawk.settings.maskrcnn import MOST_PROPOSALS

COVER_CONFIDENCE = 0.05
COVER_PROPOSALS = 300  # enough that --max-detections is the cap that a crowd meets first
CROWDED = "the crowd reached --max-detections, so the whole picture was covered"


@lru_cache(maxsize=8)
def passes_of(settings: Settings) -> tuple[Settings, ...]:
    """The settings of each pass over a frame. The first gives the detections that are reported."""
    if not settings.anonymize or settings.detector not in (None, "maskrcnn"):
        return (settings,)
    people = replace(settings, detector="maskrcnn")
    if settings.hides_people or settings.confidence is None:
        people = replace(people, confidence=min(settings.least_score, COVER_CONFIDENCE))
    if settings.model == Settings.model and settings.proposals is None:
        people = replace(
            people, proposals=min(max(COVER_PROPOSALS, 3 * settings.max_detections), MOST_PROPOSALS)
        )
    wanted = [people, replace(settings, detector="cascade")] if settings.hides_people else [people]
    # Turning, shrinking or blurring may find more people, and must never lose any.
    plain = {name: each.default for name, each in declared_options(PreprocessOptions).items()}
    return tuple(dict.fromkeys([*wanted, *(replace(each, **plain) for each in wanted)]))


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
    if found.score_kind != "probability":
        return first
    unsure = found.confidence < settings.least_score
    suspects = [found.xyxy[unsure], *(other.detections.xyxy for other in others)]
    most = max(len(each.detections) for each in results if each.detections.score_kind == "probability")
    is_capped = most >= min(settings.max_detections, settings.proposals or MOST_PROPOSALS)
    if is_capped:
        suspects.append(np.array([(0, 0, *first.view.source_wh)], np.float32))
    return replace(
        first,
        detections=found[~unsure],
        suspects=np.concatenate(suspects),
        doubt=CROWDED if is_capped else None,
        timings=Timings(
            0.0,
            sum(each.timings.preprocess for each in results),
            sum(each.timings.detect for each in results),
        ),
    )

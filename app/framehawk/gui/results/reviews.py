"""Finds what a person has hidden in a video by hand, so that no run of the window leaves it out."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from framehawk.errors import FramehawkError
from framehawk.gui.results.kept import Kept, folders_of, readable
from framehawk.store.description import Description


def reviews_of(videos: Iterable[str]) -> dict[str, Description]:
    """By each video's real path, whatever the settings and models of its analyses.

    The analysis that was changed last says who stays visible. A cover that was drawn in any of them holds.
    """
    folders = {folder for video in videos for folder in folders_of(video)}
    by_content = defaultdict(list)
    for kept in readable(path for folder in folders for path in folder.glob("*.hawk")):
        for video in kept.description.videos[:1]:
            by_content[video.digest].append(kept)
    reviews = {}
    for analyses in by_content.values():
        for kept in analyses if any(map(_is_reviewed, analyses)) else ():  # finding a video means reading it
            with suppress(FramehawkError):
                if path := kept.description.find_video(str(kept.path)):
                    reviews[os.path.realpath(path)] = _joined([each.description for each in analyses])
    return reviews


def review_of(video: str) -> Description | None:
    return reviews_of([video]).get(os.path.realpath(video))


def covers_only(review: Description) -> Description:
    """It bares nobody."""
    return replace(review, edits=replace(review.edits, all=tuple(review.edits.of_kind("draw"))))


def _is_reviewed(kept: Kept) -> bool:
    return bool(kept.description.edits.all or kept.description.reviewed_project.input.cover)


def _joined(latest_first: list[Description]) -> Description:
    drawn = [edit for each in latest_first for edit in each.edits.of_kind("draw")]
    fixed = [cover for each in latest_first for cover in each.reviewed_project.input.cover]
    edits = latest_first[0].edits.changed(added=drawn)
    options = {"cover": tuple(dict.fromkeys(cover._replace(name="") for cover in fixed))}
    return replace(latest_first[0], edits=replace(edits, options=options))

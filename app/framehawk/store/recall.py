"""Gives a store's frames as the records that a project would have got by detecting."""

import os
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from framehawk.analysis.tracking import TRACKER_VERSION
from framehawk.detections import Detections
from framehawk.project.specs import DetectorSpec, Passes, check_classes
from framehawk.record import Record, followed, pool_of, reported, selection
from framehawk.store.database import LAST, Store
from framehawk.store.description import Description
from framehawk.store.rows import Stored, damaged


class Recall:
    """It recalls nothing if the store is `lacking` one of the searches.

    With a `device`, what another one found counts as unknown, as its scores may differ. So does,
    if it must be `exact`, a frame for which filtering may not give what a search would.
    """

    def __init__(self, store: Store, passes: Passes, device: str | None = None, exact: bool = True) -> None:
        self.store = store
        self.passes, self._device, self._exact = passes, device, exact
        description = store.description
        self.lacking = searches_lacking(description, passes)
        self._origins = list(filter(None, _origins(description, passes)))
        self._searches = [
            description.settled(each.search, place)
            for each, (place, _) in zip(passes, self._origins, strict=False)
        ]
        self._is_same = self._origins == [(place, False) for place in range(len(description.searches))]
        if description.traits and not self.lacking:
            classes = [description.traits[place].class_names for place, _ in self._origins]
            check_classes([each.search for each in passes], classes)

    @property
    def has_same_searches(self) -> bool:
        return self._is_same and not self.lacking

    @property
    def has_same_tracks(self) -> bool:
        """Whether the stored ids are those that tracking from the first stored frame would give."""
        description = self.store.description
        mine, stored = (
            [
                description.settled(_resolved(each.report), place)
                for each, place in zip(passes, places, strict=False)
                if each.report
            ]
            for passes, places in (
                (self.passes, [place for place, _ in self._origins]),
                (description.project.passes, range(len(description.searches))),
            )
        )
        return (
            description.tracker_version == TRACKER_VERSION
            and not self.lacking
            and self._origins[: len(mine)] == [(place, False) for place in range(len(stored))]
            and len(mine) == len(stored)
            and self.store.has_all_ids()
            and all(
                one.includes(other) and other.includes(one) for one, other in zip(mine, stored, strict=True)
            )
        )

    def records(
        self, first: int = 0, end: int = LAST, masks: bool = True, ids: bool = False
    ) -> Iterator[Record]:
        """Of the known frames. With `ids`, which needs `has_same_tracks`, a record has its stored tracks."""
        return filter(None, self._records(first, end, masks, ids))

    def unbroken(self, first: int = 0, masks: bool = True, ids: bool = False) -> Iterator[Record]:
        """As `records`, up to the first stored frame that must be detected again."""
        return iter(partial(next, self._records(first, LAST, masks, ids), None), None)

    def known(self, frame: int, ids: bool = False) -> Record | None:
        return next(self.records(frame, frame + 1, ids=ids), None)

    @cached_property
    def _defaults(self) -> tuple[Mapping[str, Any], ...]:
        """Known once the store has a frame."""
        return tuple(self.store.description.traits[place].defaults for place, _ in self._origins)

    @cached_property
    def _tracked_classes(self) -> int:
        """As many as `pool_of` gives."""
        traits = self.store.description.traits
        first, *others = (
            traits[place].class_names
            for (place, _), each in zip(self._origins, self.passes, strict=True)
            if each.report
        )
        return len(first) + len(set(chain(*others)).difference(first))

    def _records(self, first: int, end: int, masks: bool, ids: bool) -> Iterator[Record | None]:
        if self.lacking or not self.store.description.traits:
            return iter(())
        return map(self._record, self.store.frames(first, end, masks, self._tracked_classes if ids else 0))

    def _record(self, stored: Stored) -> Record | None:
        frame, time, size_wh, spin, device, too_flat, found, capped, tracks, extras = stored
        if self._device not in (None, device):
            return None
        if not self._is_same:
            narrowed = [
                self._narrowed(stored, search, *origin)
                for search, origin in zip(self._searches, self._origins, strict=True)
            ]
            if None in narrowed:
                return None
            found, capped = zip(*narrowed, strict=True)
        try:
            detections = (
                followed(pool_of(found, self.passes), tracks) if tracks else reported(self.passes, found)
            )
        except IndexError:
            raise damaged(self.store.path, frame) from None
        return Record(
            self.store.description.name,
            frame,
            time,
            size_wh,
            found,
            capped,
            detections,
            device,
            spin,
            too_flat,
            defaults=self._defaults,
            tracks=tracks,
            **extras,
        )

    def _narrowed(
        self, stored: Stored, search: DetectorSpec, place: int, is_wider: bool
    ) -> tuple[Detections, bool] | None:
        """None if a search of its own might have found something else."""
        found, is_capped = stored.found[place], stored.capped[place]
        if not is_wider:
            return found, is_capped
        other_classes = search.wanted_classes != self.store.description.searches[place].wanted_classes
        # At the cap, other classes may have crowded out wanted ones. And a filter needs scores.
        if self._exact and ((is_capped and other_classes) or np.isnan(found.confidence).any()):
            return None
        kept = selection(found, search)
        return found[kept], is_capped and int(kept.sum()) >= (search.most_detections or 0)


def searches_lacking(description: Description, passes: Passes) -> bool:
    return None in _origins(description, passes)


def _origins(description: Description, passes: Passes) -> list[tuple[int, bool] | None]:
    """For each pass, the stored search that includes it, and whether that one is wider."""
    stored = [description.settled(_resolved(own), place) for place, own in enumerate(description.searches)]

    def origin_of(wanted: DetectorSpec) -> tuple[int, bool] | None:
        fitting = [
            (place, not asked.includes(own))
            for place, own in enumerate(stored)
            if own.includes(asked := description.settled(_resolved(wanted), place))
        ]
        return min(fitting, key=lambda origin: origin[1], default=None)

    # Tracking can do without the weak detections.
    return [
        origin_of(search) or (origin_of(report) if report and search == report.with_weak() else None)
        for search, report, _ in passes
    ]


class _Real:
    origin = Path()

    def __call__(self, path: str) -> str:
        return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path raises on unknown users)

    def source(self, source: str) -> str:
        return source


def _resolved(spec: DetectorSpec) -> DetectorSpec:
    """With one name for each file."""
    return spec.changed(
        **{name: spec.declared[name].kind.moved(value, _Real()) for name, value in spec.given.items()}
    )

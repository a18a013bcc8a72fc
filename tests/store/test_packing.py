"""Frames are read many at a time, and each must come back as it was, whatever its neighbours hold."""

import numpy as np

import framehawk
from framehawk.record import Record, Tracks
from framehawk.store.database import Store
from framehawk.store.description import Description

SIZE_WH, CLASSES = (64, 48), ("cat", "dog")
OPTIONAL = ("polygon", "angle", "appearance", "box_masks")


def random_detections(random):
    count = random.integers(4)
    corners = random.random((count, 2), np.float32)
    optional = (
        random.random((count, 4, 2), np.float32),
        random.random(count, np.float32),
        random.integers(256, size=(count, 9), dtype=np.uint8),
        random.random((count, *random.integers(1, 4, 2)), np.float32),
    )
    return framehawk.Detections(
        np.hstack([corners, corners + 1]),
        random.random(count, np.float32),
        random.integers(2, size=count, dtype=np.int32),
        CLASSES,
        **{name: array for name, array in zip(OPTIONAL, optional, strict=True) if random.random() < 0.5},
    )


def random_record(frame, random):
    found = random_detections(random), random_detections(random)
    table, ended = random.integers(2, size=(len(found[0]), 4)), tuple(range(random.integers(3)))
    tracks = Tracks(table, ended) if random.random() < 0.7 else None
    capped = tuple((random.random(2) < 0.5).tolist())
    return Record("a.mp4", frame, frame / 10, SIZE_WH, found, capped, found[0], "cpu", tracks=tracks)


def test_frames_with_different_fields_come_back_as_they_were():
    random = np.random.default_rng(0)
    records = [random_record(frame, random) for frame in range(150)]
    with Store.create(Description.of("a.mp4", "a", framehawk.Project(), SIZE_WH)) as store:
        for record in records:
            store.add(record)
            if record.tracks:
                store.add_ids(record)
        frames = list(store.frames(classes=len(CLASSES)))
    for record, stored in zip(records, frames, strict=True):
        assert (stored.frame, stored.time, stored.capped) == (record.frame, record.time, record.capped)
        np.testing.assert_equal(stored.tracks, record.tracks)
        for found, read in zip(record.found, stored.found, strict=True):
            for name in ("xyxy", "confidence", "class_id", *OPTIONAL):
                np.testing.assert_array_equal(getattr(read, name), getattr(found, name), strict=True)

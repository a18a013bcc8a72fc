"""A damaged analysis is refused by name, or runs. Its checksums are made to fit, to reach the readers."""

import json
import shutil
import sqlite3
import struct
import tarfile
from contextlib import closing, suppress
from pathlib import Path

import pytest

import framehawk
from framehawk.analysis.review.boxes import FrameBoxes
from framehawk.analysis.review.edits import Edit, Edits
from framehawk.errors import FramehawkError
from framehawk.store.database import Store
from framehawk.store.packing import checksum
from framehawk.store.rows import NUMBERS
from framehawk.store.saving import save_edits
from fuzzing import ODD_VALUES, fuzz, mutated, spoilt
from interview import HIDING, badge_at, write_interview

RUNS = [
    {"output": "out.jsonl", "counts": "out.csv", "line": "50%,0,50%,100%"},
    {"events": "out.csv", "zone": "0,0,100%,0,100%,100%", "interval": "1s", "heatmap": "out.png"},
    {"output": ["out.json", "out.hawk"], "start": 0.2, "track": True},
    {"output": "out.jpg", "frames": 1},
]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """street.hawk is of version 1, with masks. interview.hawk has thumbnails and edits."""
    folder = tmp_path_factory.mktemp("originals")
    with tarfile.open(Path(__file__).parents[1] / "release/version1.tar.xz") as packed:
        packed.extractall(folder, filter="data")
    video, path = write_interview(folder / "interview.mp4"), folder / "interview.hawk"
    list(framehawk.run(video, **HIDING, frames=8, clock="2026-05-04T07:30", output=path))
    with Store.open(path) as store:
        boxes = FrameBoxes.of({frame: badge_at(frame) for frame in range(5)})
        edits = Edit("draw", boxes, keys=(3,)), Edit("keep", boxes), Edit("check", boxes)
        options = {"anonymize": True, "cover_style": "blur"}
    save_edits(path, store.description, Edits(), Edits(edits, options))
    for options in RUNS:  # kernels compile outside the cap
        outcome_of(path, options, folder)
    return folder


def outcome_of(path, options, folder):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            for _ in framehawk.run(path, **options, force=True, offline=True, device="cpu"):
                pass
    except FramehawkError:
        return "refused"
    return "ran"


def odd_cell(value, chance):
    if isinstance(value, bytes) and chance.random() < 0.9:
        return spoilt(value, chance)
    if isinstance(value, str) and value.startswith("{") and chance.random() < 0.95:
        return json.dumps(mutated(json.loads(value), chance))
    return chance.choice(ODD_VALUES)


def change_a_row(database, table, chance):
    rows = database.execute(f"SELECT rowid, * FROM {table}").fetchall()
    rowid, *row = chance.choice([rows[0], rows[-1], chance.choice(rows)])
    large = [place for place, cell in enumerate(row) if isinstance(cell, bytes) or str(cell).startswith("{")]
    place = chance.choice([*large, chance.randrange(len(row))])
    row[place] = odd_cell(row[place], chance)
    # What SQLite cannot hold leaves the row deleted.
    with suppress(sqlite3.Error, struct.error, AttributeError, OverflowError, TypeError, ValueError):
        database.execute(f"DELETE FROM {table} WHERE rowid = ?", [rowid])
        if table == "frames":
            row[-1] = checksum(NUMBERS.pack(*row[:5]), row[-2])
        elif table != "description":
            row[-1] = checksum(row[1].encode(), row[2]) if table == "edits" else checksum(row[1])
        database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("street.hawk", ["file", "description", "frames", "masks"]),
        ("interview.hawk", ["file", "description", "description", "frames", "tracks", "extras", "edits"]),
    ],
)
def test_a_mutated_analysis_is_refused_or_runs(originals, tmp_path, name, parts):
    path = shutil.copytree(originals, tmp_path / "here") / name

    def attempt(chance):
        content, part = (originals / name).read_bytes(), chance.choice(parts)
        for _ in range(20 if part == "file" else 0):
            at = chance.randrange(len(content))
            content = content[:at] + chance.randbytes(1) + content[at + 1 :]
        path.write_bytes(content)
        if part != "file":
            with closing(sqlite3.connect(path)) as database, database:
                change_a_row(database, part, chance)
        return outcome_of(path, chance.choice(RUNS), path.parent)

    assert fuzz(attempt, 30) == {"refused", "ran"}

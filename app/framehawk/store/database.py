"""The SQLite file of a stored analysis."""

import sqlite3
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self

from framehawk.analysis.review.edits import Edits
from framehawk.claims import destination
from framehawk.errors import OutputError, SourceError
from framehawk.record import Record
from framehawk.store.description import Description, Traits
from framehawk.store.edits import COLUMNS, MOST_EDITS, OPTIONS_ID, edit_row, edits_in, options_row
from framehawk.store.packing import checksum, pack, pack_extras, pack_tracks
from framehawk.store.rows import NUMBERS, Stored, frames_in

VERSION = 2
APPLICATION_ID = int.from_bytes(b"HAWK")
LAST = 2**62  # beyond any frame
CHUNK_FRAMES = 128  # that are read at a time
FIRST_FRAMES = 8  # likewise at first, as a reader may want only one
QUEUED_ROWS = 64  # that are written at a time

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE description (json TEXT NOT NULL);
CREATE TABLE frames (
    frame INTEGER PRIMARY KEY, time REAL NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
    spin REAL NOT NULL, device TEXT NOT NULL, too_flat INTEGER NOT NULL, boxes BLOB NOT NULL,
    checksum INTEGER NOT NULL
);
CREATE INDEX frames_by_time ON frames (time);
CREATE TABLE masks (frame INTEGER PRIMARY KEY, masks BLOB NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE tracks (frame INTEGER PRIMARY KEY, ids BLOB NOT NULL, checksum INTEGER NOT NULL);
"""
# What version 1 lacks. There, empty temporary tables stand in, until something is written.
LATER_TABLES = {
    "extras": "frame INTEGER PRIMARY KEY, extras BLOB NOT NULL, checksum INTEGER NOT NULL",
    "edits": COLUMNS,
}
SELECT = """
SELECT frames.*, ids, tracks.checksum, extras, extras.checksum, {masks}
FROM frames LEFT JOIN tracks USING (frame) LEFT JOIN extras USING (frame) {join}
WHERE frame >= ? AND frame < ? ORDER BY frame LIMIT ?
"""
QUERIES = {
    False: SELECT.format(masks="NULL, NULL", join=""),
    True: SELECT.format(masks="coalesce(masks, x''), masks.checksum", join="LEFT JOIN masks USING (frame)"),
}


class Store:
    """Any thread may use it. What is added stays in a transaction until `commit`."""

    def __init__(self, connection: sqlite3.Connection, path: Path, description: Description) -> None:
        self.path = path  # for messages, and as the origin of relative paths
        self.description = description
        self.has_gaps = False  # frames may be unknown anywhere, as in the window's own
        self._connection = connection
        self._lock = threading.RLock()
        self._queued: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)  # by table
        self._end: int | None = None  # after the last frame
        self._absent = self._stand_in_tables()
        self.close = weakref.finalize(self, connection.close)

    @classmethod
    def create(cls, description: Description, path: Path | None = None, location: Path | None = None) -> Self:
        """In the empty file `location`. Without one, in a temporary file that goes when it is closed."""
        path = path or Path("the temporary analysis")
        with _explained(path, writing=True):
            (connection := _connect(location)).executescript(f"BEGIN; {SCHEMA}")
            store = cls(connection, path, description)
            store._upgrade()
        store.has_gaps = location is None
        return store

    @classmethod
    def open(cls, path: Path) -> Self:
        """Raises `SourceError` for anything but an analysis that this version can read."""
        if not path.is_file():
            raise SourceError(f"Cannot read {path}: there is no such file.")
        with _explained(path):
            connection = _connect(path)
            try:
                store = cls(connection, path, _description_in(connection, path))
                store.description.edits = store._edits()
                return store
            except BaseException:
                connection.close()
                raise

    def temporary_copy(self) -> Self:
        with self._lock, _explained(self.path):
            self._flush()
            self._connection.backup(copy := _connect(None))
            store = type(self)(copy, self.path, self.description)
        store.has_gaps = True
        return store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def add(self, record: Record) -> bool:
        """Whether the frame was unknown, or had other detections."""
        boxes, masks = pack(record.found, record.capped)
        frame, device = record.frame, record.device
        numbers = frame, record.time, *record.size_wh, record.spin
        total = checksum(NUMBERS.pack(*numbers), boxes)
        with self._lock:
            if not self.description.traits:
                self.description.traits = Traits.all_of(record)
            before = self._added_before(frame)
            if before != (total, device):
                self._queue("frames", (*numbers, device, record.too_flat, boxes, total))
                if masks:
                    self._queue("masks", (frame, masks, checksum(masks)))
                if (extras := pack_extras(record)) or before:
                    self._queue("extras", (frame, extras, checksum(extras)))
        return before is None or before[0] != total

    def add_ids(self, record: Record) -> None:
        assert record.tracks
        packed = pack_tracks(record.tracks)
        with self._lock:
            self._queue("tracks", (record.frame, packed, checksum(packed)))

    def drop_ids(self, first: int = 0) -> None:
        self._write("DELETE FROM tracks WHERE frame >= ?", first)

    def change_edits(self, before: Edits, after: Edits) -> None:
        """Only the difference, so that what another window has saved meanwhile stays."""
        for edit in set(before.all) - set(after.all):
            self._write("DELETE FROM edits WHERE id = ?", edit.id)
        rows = [edit_row(edit) for edit in after.changed(removed=before.all).all]
        for row in rows if after.options == before.options else [*rows, options_row(after.options)]:
            self._write("INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?)", *row)
        self._check_edits(OutputError)

    def commit(self) -> None:
        """With the description as it is now."""
        text = self.description.to_json(destination(self.path).parent)
        self._write("INSERT OR REPLACE INTO description (rowid, json) VALUES (1, ?)", text)
        self.commit_rows()

    def commit_rows(self) -> None:
        with self._lock, _explained(self.path, writing=True):
            self._flush()
            self._connection.commit()

    def bounds(self) -> range:
        """From the first frame to the last."""
        query = "SELECT (SELECT min(frame) FROM frames), (SELECT max(frame) FROM frames)"
        first, last = self._read(query)[0]
        return range(0) if first is None else range(first, last + 1)

    def has_all_ids(self) -> bool:
        """A run that was killed had not decided on the last ones."""
        return bool(
            self._read("SELECT (SELECT max(frame) FROM frames) IS (SELECT max(frame) FROM tracks)")[0][0]
        )

    def first_at(self, time: float) -> int:
        """The number of the first frame at or after that time."""
        rows = self._read("SELECT frame FROM frames WHERE time >= ? ORDER BY time, frame LIMIT 1", time)
        return rows[0][0] if rows else LAST

    def frames(
        self, first: int = 0, end: int = LAST, masks: bool = True, classes: int = 0
    ) -> Iterator[Stored]:
        """The known ones, in order. Given how many `classes` were tracked, they have their tracks."""
        count = FIRST_FRAMES
        while rows := self._read(QUERIES[masks], first, end, count):
            yield from frames_in(rows, self.description.traits, self.path, classes)
            if len(rows) < count:
                return
            first, count = rows[-1][0] + 1, CHUNK_FRAMES

    def _edits(self) -> Edits:
        self._check_edits(SourceError)
        return edits_in(self._read("SELECT * FROM edits ORDER BY rowid"), self.path)

    def _check_edits(self, error: type[Exception]) -> None:
        if self._read("SELECT count(*) FROM edits WHERE id != ?", OPTIONS_ID)[0][0] > MOST_EDITS:
            raise error(f"{self.path} cannot hold more than {MOST_EDITS:,} edits.")

    def _stand_in_tables(self) -> list[str]:
        present = {name for (name,) in self._connection.execute("SELECT name FROM sqlite_schema")}
        absent = [name for name in LATER_TABLES if name not in present]
        for name in absent:
            self._connection.execute(f"CREATE TEMP TABLE {name} ({LATER_TABLES[name]})")
        return absent

    def _upgrade(self) -> None:
        """Before anything is written, and in the same transaction."""
        if self._absent and not self._connection.in_transaction:
            self._connection.execute("BEGIN")
        while self._absent:
            self._connection.execute(f"DROP TABLE temp.{(name := self._absent.pop())}")
            self._connection.execute(f"CREATE TABLE {name} ({LATER_TABLES[name]})")
            self._connection.execute(f"PRAGMA user_version = {VERSION}")

    def _added_before(self, frame: int) -> tuple[int, str] | None:
        """The frame's checksum and device. From now on, it counts as added."""
        if self._end is None:
            self._end = self.bounds().stop
        if frame >= self._end:
            self._end = frame + 1
            return None
        rows = self._read("SELECT checksum, device FROM frames WHERE frame = ?", frame)
        return rows[0] if rows else None

    def _queue(self, table: str, row: tuple[Any, ...]) -> None:
        """Each statement gives up the GIL, and in a busy window it comes back after more than a frame."""
        rows = self._queued[table]
        rows.append(row)
        if len(rows) >= QUEUED_ROWS:
            self._flush()

    def _flush(self) -> None:
        while self._queued:
            table, rows = self._queued.popitem()
            places = ", ".join([f"({', '.join('?' * len(rows[0]))})"] * len(rows))
            with _explained(self.path, writing=True):
                self._upgrade()
                self._connection.execute(f"INSERT OR REPLACE INTO {table} VALUES {places}", [*chain(*rows)])

    def _read(self, query: str, *values: Any) -> list[Any]:
        with self._lock:
            self._flush()
            with _explained(self.path):
                return self._connection.execute(query, values).fetchall()

    def _write(self, statement: str, *values: Any) -> None:
        with self._lock, _explained(self.path, writing=True):
            self._flush()
            self._upgrade()
            self._connection.execute(statement, values)


def _connect(location: Path | None) -> sqlite3.Connection:
    """With write access where there is any, so that SQLite can undo a commit that a kill cut short."""
    name = f"{location.absolute().as_uri()}?mode=rw" if location else ""
    connection = sqlite3.connect(name, uri=True, check_same_thread=False)
    connection.execute("PRAGMA trusted_schema = OFF")
    if location:  # so that between commits the file is whole without its journal
        connection.execute("PRAGMA cache_spill = OFF")
    return connection


def _description_in(connection: sqlite3.Connection, path: Path) -> Description:
    def value_of(query: str) -> Any:
        return (connection.execute(query).fetchone() or [None])[0]

    if value_of("PRAGMA application_id") != APPLICATION_ID:
        raise SourceError(f"{path} is not a Framehawk analysis, or holds no frame yet.")
    if (version := value_of("PRAGMA user_version")) > VERSION:
        raise SourceError(
            f"{path} has format version {version}, and this Framehawk reads up to {VERSION}. "
            "Upgrade Framehawk."
        )
    try:
        if value_of("SELECT count(*) FROM sqlite_schema WHERE type IN ('view', 'trigger')"):
            raise ValueError  # we write none, and they could run for ever
        description = Description.from_json(
            value_of("SELECT json FROM description"),
            destination(path).parent if path.is_symlink() else path.parent,
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise SourceError(
            f"{path} is damaged: its description cannot be read. Analyse the video again."
        ) from None
    return description


@contextmanager
def _explained(path: Path, writing: bool = False) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, UnicodeError) as error:  # SQLite's message may quote a damaged schema
        if writing:
            raise OutputError(f"Cannot write {path}: {error}.") from error
        raise SourceError(f"Cannot read {path}, which may be damaged or no analysis: {error}.") from error

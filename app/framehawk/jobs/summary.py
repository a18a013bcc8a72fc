"""What came of one input."""

from dataclasses import dataclass, field
from typing import NamedTuple

from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.tally import most_at_once
from framehawk.record import Counts, Record

NEARLY_ALL = 0.9
STRETCH_GAP = 1.0  # seconds; doubts closer than this are one stretch
RECENT_STRETCHES = 8  # that a doubt may continue, as reasons alternate


class Stretch(NamedTuple):
    start: float
    end: float
    reason: str


@dataclass
class Summary:
    source: str  # never holds a password
    frames: int = 0
    detections: int = 0
    flat_frames: int = 0
    dropped: int = 0  # frames of a live source
    recalled: int = 0  # frames that came from a stored analysis
    spared: int = 0  # frames in which nothing moved, and that were not detected
    clips: int | None = None  # that were written, if any were asked for
    time: float = 0.0  # of the last frame
    seconds: float = 0.0  # that the work took
    counts: Counts | None = None
    peak_occupancy: list[int] = field(default_factory=list)  # by zone
    to_check: list[Stretch] = field(default_factory=list)  # when hiding
    hidden: list[str] = field(default_factory=list)  # the classes that were sought to be hidden
    review: str = ""  # what a person's edits did to that, in words
    is_silenced: bool = False  # hiding left the sound out of a video
    damage: list[str] = field(default_factory=list)
    output_warnings: list[str] = field(default_factory=list)
    error: str | None = None
    finished: bool = False  # read to its end, and its outputs closed
    skipped: bool = False  # an earlier run had finished it
    models: list[str] = field(default_factory=list)  # that made the detections, also stored ones
    observation: Observation | None = field(default=None, repr=False)  # what it adds to a report

    def add(self, record: Record) -> None:
        self.frames += 1
        self.detections += len(record.detections)
        self.flat_frames += record.too_flat
        self.spared += record.is_spared
        self.time = record.time
        self.counts = record.counts
        if record.counts and record.counts.zones:
            now = [zone.occupancy for zone in record.counts.zones]
            self.peak_occupancy = list(map(max, now, self.peak_occupancy or now))
        if record.planned is not None and (doubt := record.doubt):
            self._note_doubt(doubt)

    def conclude(self, observation: Observation) -> None:
        """So that it says what the reports say, which go by whole visits and not by single frames."""
        self.observation = observation
        if self.counts and (visits := [event for event in observation.events if event.kind == "visit"]):
            self.peak_occupancy = [
                most_at_once([visit for visit in visits if visit.name == zone.name])
                for zone in self.counts.zones
            ]

    def warnings(self) -> list[str]:
        notes = [f"{self.source}: {note}." for note in self.damage] + self.output_warnings
        if self.frames and self.flat_frames >= NEARLY_ALL * self.frames:
            notes.append(f"{self.source} has too little contrast to find anything; try --normalize stretch.")
        return list(dict.fromkeys(notes))

    def _note_doubt(self, reason: str) -> None:
        for index in range(max(len(self.to_check) - RECENT_STRETCHES, 0), len(self.to_check)):
            stretch = self.to_check[index]
            if stretch.reason == reason and self.time - stretch.end <= STRETCH_GAP:
                self.to_check[index] = stretch._replace(end=self.time)
                return
        self.to_check.append(Stretch(self.time, self.time, reason))

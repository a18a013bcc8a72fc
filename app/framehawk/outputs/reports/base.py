"""What the writers of whole reports share."""

from abc import abstractmethod
from typing import NamedTuple

from framehawk.analysis.reporting.cameras import cameras_of, setup_of
from framehawk.analysis.reporting.intervals import MOST_INTERVALS, usual_length
from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.reporting.tally import Tally, tally
from framehawk.outputs.base import Writer
from framehawk.outputs.reports.words import camera_title, duration_text, method_notes
from framehawk.project.times import period_seconds, period_text
from framehawk.result import Result

MOST_FAULTS = 50


class Report(NamedTuple):
    tallies: list[Tally]  # one for each camera
    observations: list[Observation]  # also of the inputs that could not be read
    warnings: list[str]

    @property
    def cautions(self) -> list[str]:
        """All that makes a figure less certain than it looks."""
        faults = [note for each in self.observations for note in each.notes]
        if faults[MOST_FAULTS:]:
            faults[MOST_FAULTS:] = [f"There are {len(faults) - MOST_FAULTS:,} more such faults."]
        return [*faults, *self.warnings]

    @property
    def method(self) -> list[str]:
        return list(dict.fromkeys(note for each in self.tallies for note in method_notes(each)))


def report_of(observations: list[Observation], interval: str | None) -> Report:
    cameras = cameras_of(observations)
    length = int(period_seconds(interval)) if interval else max(map(usual_length, cameras), default=0)
    tallies = [tally(camera, length) for camera in cameras]
    warnings = [
        f"Intervals of {period_text(length)} would be more than {MOST_INTERVALS:,}, "
        f"so they are {period_text(wider)} long."
        for wider in {each.length for each in tallies} - {length}
    ]
    if len(cameras) > len({setup_of(each.recordings[0].observation) for each in cameras}):
        warnings.append("Some recordings show the same time, so they are reported as cameras of their own.")
    if len({camera.zone is None for camera in cameras}) > 1:
        warnings.append(
            "Some recordings do not say when they began, so they are reported apart; see --clock."
        )
    warnings += [
        f"The recordings of {camera_title(camera)} overlap by {duration_text(camera.overlap)} in all. "
        "What two of them show is counted once."
        for camera in cameras
        if camera.overlap
    ]
    return Report(tallies, observations, warnings)


class ReportWriter(Writer):
    """Writes its file when it is closed, from all inputs that it was given."""

    def _open(self) -> None:
        self._observations: dict[int, Observation] = {}

    def _write(self, result: Result) -> None:
        pass

    def _take(self, observation: Observation, place: int) -> None:
        self._observations[place] = observation

    def _close(self) -> None:
        if (report := self._report()).tallies:
            self.warnings += report.warnings
            self.location.write_bytes(self._content(report))

    def _report(self) -> Report:
        observations = [self._observations[place] for place in sorted(self._observations)]
        return report_of(observations, self.context.project.outputs.interval)

    @abstractmethod
    def _content(self, report: Report) -> bytes: ...

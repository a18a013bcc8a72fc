"""What the player hands to the window for one frame."""

from dataclasses import dataclass

from framehawk.analysis.scaling import Scaling
from framehawk.frame import Frame
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources.base import Source
from framehawk.view import View, view_of


@dataclass(frozen=True)
class Display:
    """A frame with its own result. While there is none, a frame that needs covers is black."""

    frame: Frame
    result: Result | None
    project: Project
    source: Source
    generation: int
    skipped: int  # earlier frames that the detector has not seen
    is_repeat: bool  # the same frame as before, as when tuning while paused
    scaling: Scaling  # from the project's shapes to this frame
    is_recalled: bool = False  # the result comes from a stored analysis

    @property
    def view(self) -> View:
        """How the first detector saw it."""
        passes, spin = self.project.passes, self.result.record.spin if self.result else 0
        return view_of(self.frame.picture, passes, passes[0].search, spin)

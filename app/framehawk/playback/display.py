"""What the player hands to the window for one frame."""

from typing import NamedTuple

from framehawk.analysis.review.edits import Edits
from framehawk.analysis.scaling import Scaling
from framehawk.detections import Detections
from framehawk.frame import Frame, Picture
from framehawk.project.project import Project
from framehawk.result import Result
from framehawk.sources.base import Source
from framehawk.store.recall import Recall
from framehawk.view import View, view_of


class Display(NamedTuple):
    """A frame with its own result. While there is none, a frame that needs covers is black."""

    frame: Frame
    result: Result | None
    project: Project
    source: Source
    generation: int
    skipped: int  # earlier frames that the detector has not seen
    is_repeat: bool  # the same frame as before, as when tuning while paused
    first_wh: tuple[int, int]  # of the source's first frame
    reviewed: Recall | None  # the stored analysis, while it holds what the project asks for
    is_recalled: bool  # the result comes from there
    edits: Edits  # that the covers go by
    original: Picture  # bare, so it is for the screen alone

    @property
    def marked(self) -> Detections | None:
        """What gets boxes and masks. Over hidden things there are none unless the export has them too."""
        is_marked = self.project.draws_overlay or not self.project.is_hiding
        return self.result.detections if self.result and is_marked else None

    @property
    def scaling(self) -> Scaling:
        """From the project's shapes to this frame."""
        return Scaling.between(self.first_wh, self.frame.picture.size_wh)

    @property
    def view(self) -> View:
        """How the first detector saw it."""
        passes, spin = self.project.passes, self.result.record.spin if self.result else 0
        return view_of(self.frame.picture, passes, passes[0].search, spin)

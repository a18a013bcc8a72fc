"""The covers of the frame on show."""

from collections.abc import Callable
from time import perf_counter

from framehawk.analysis.covers.planner import CoverPlanner
from framehawk.analysis.review.edits import Edits
from framehawk.playback.review.plan import Plan
from framehawk.project.project import Project
from framehawk.record import Record
from framehawk.store.database import Store
from framehawk.store.recall import Recall

NO_EDITS = Edits()


class Covering:
    """They are those of the export if an analysis serves the project. Without one, they cannot look ahead."""

    def __init__(self, first_wh: tuple[int, int], analysis: Store | None = None) -> None:
        self.plan: Plan | None = None
        self.waiting_since: float | None = None  # `perf_counter` time, while the plan has yet to get there
        self._first_wh, self._analysis = first_wh, analysis
        self._frames = analysis.bounds() if analysis else range(0)  # the player adds others to its copy
        self._planner = self._fixed_planner = CoverPlanner(Project(), first_wh)
        self._hidden: object = None  # what the plan goes by

    @property
    def edits(self) -> Edits:
        return self._analysis.description.edits if self._analysis else NO_EDITS

    def is_needed(self, project: Project) -> bool:
        return project.is_covering or self.edits.has_drawn

    def jumped(self) -> None:
        self._planner = CoverPlanner(self._planner.project, self._first_wh)

    def follow(self, project: Project) -> None:
        """Call it first for each frame. What other detectors found must not linger."""
        if project is self._planner.project:
            return
        is_alike = self._hidden == (hidden := (project.passes, project.hiding))
        if not is_alike:
            self.plan, self._hidden = None, None
            if self._analysis and project.is_hiding:
                recall = Recall(self._analysis, project.passes)
                self.plan = None if recall.lacking else Plan(recall, self._frames, project)
            self._hidden = hidden
        self._planner = CoverPlanner(project, self._first_wh, self._planner if is_alike else None)
        self._fixed_planner = CoverPlanner(Project(input=project.input), self._first_wh)

    def covered(self, record: Record, give_up: Callable[[], bool]) -> Record | None:
        """With its `planned` covers. None if told to `give_up` meanwhile."""
        plan = self.plan
        if plan and record.frame in self._frames and not self._reach(plan, record.frame, give_up):
            return None
        if (covers := plan.covers_at(record.frame) if plan else None) is None:
            return self.edits.applied(self._planner.plan(record))
        fixed = self._fixed_planner.plan(record).planned
        assert fixed is not None
        return self.edits.applied(record._replace(planned=covers + fixed))

    def _reach(self, plan: Plan, frame: int, give_up: Callable[[], bool]) -> bool:
        self.waiting_since = perf_counter()
        try:
            return plan.reach(frame, give_up)
        finally:
            self.waiting_since = None

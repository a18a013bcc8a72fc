"""The tracks and the doubtful moments of the analysis under review, and what has been decided on them."""

from collections.abc import Sequence
from concurrent.futures import Future

from PySide6.QtCore import QObject, QTimer, Signal

from framehawk.analysis.review.edits import Edit, Kind
from framehawk.analysis.review.moments import Moment, worst_first
from framehawk.analysis.review.tracks import Track, tracks_named
from framehawk.gui.review.editor import Editor
from framehawk.gui.session import Session
from framehawk.playback.review.plan import Plan
from framehawk.sources.base import USUAL_FPS
from framehawk.store.database import LAST
from framehawk.wording import clock_text, counted

REFRESH = 2000  # milliseconds
VERBS = {"keep": "keeping {} visible", "drop": "dropping {}"}


class Overview(QObject):
    replanned = Signal()  # there is another `plan`
    grown = Signal()  # it has more `tracks`
    changed = Signal()  # other `verdicts` or `moments`

    def __init__(self, session: Session, editor: Editor) -> None:
        super().__init__(session)
        self.plan: Plan | None = None
        self.tracks: list[Track] = []
        self.verdicts: dict[Track, Edit] = {}
        self.moments: list[Moment] = []
        self._session, self._editor = session, editor
        self._named: dict[Edit, list[Track]] = {}
        self._timer = QTimer(self, interval=REFRESH)  # runs while the plan is being made
        self._timer.timeout.connect(self._catch_up)
        session.closing.connect(self._timer.stop)
        self._checks: dict[tuple[int, int], Edit] = {}
        session.ticked.connect(self._follow_plan)
        editor.changed.connect(self._follow_edits)

    def tracks_at(self, frame: int) -> list[Track]:
        return [track for track in self.tracks if track.first <= frame <= track.last]

    def clock_at(self, frame: int) -> str:
        source, time = self._session.source, self.plan.time_of(frame) if self.plan else None
        return clock_text(frame / ((source and source.fps) or USUAL_FPS) if time is None else time)

    def verdict_on(self, track: Track) -> Kind | None:
        return self.verdicts[track].kind if track in self.verdicts else None

    def decide(self, tracks: Sequence[Track], kind: Kind | None) -> None:
        """None hides them again."""
        chosen = {track for track in tracks if self.verdict_on(track) != kind}
        removed = [edit for edit, named in self._named.items() if chosen.intersection(named)]
        added = [Edit(kind, track.boxes) for track in tracks if track in chosen] if kind else []
        if chosen:
            title = VERBS.get(kind or "", "hiding {} again").format(counted(len(chosen), "track"))
            self._editor.change(title, removed, added)

    def is_checked(self, moment: Moment) -> bool:
        return (moment.first, moment.last) in self._checks

    def set_checked(self, moment: Moment, is_checked: bool) -> None:
        if is_checked and not self.is_checked(moment):
            self._editor.change("ticking a moment off", added=[moment.as_checked()])
        elif not is_checked and (check := self._checks.get((moment.first, moment.last))):
            self._editor.change("taking a tick back", removed=[check])

    def _follow_plan(self) -> None:
        session, findings = self._session, self._session.player.findings
        if (plan := findings.covering.plan if findings else None) is self.plan:
            return
        self.plan = plan
        self._timer.stop()
        self.replanned.emit()
        self._catch_up()

        def give_up() -> bool:
            return session.background.is_closed or self.plan is not plan

        def planned(done: "Future[bool]") -> None:
            if plan is self.plan:
                session.outcome(done)
                self._timer.stop()
                self._catch_up()

        if plan:
            self._timer.start()
            session.background.run(lambda: plan.reach(LAST, give_up), planned)

    def _catch_up(self) -> None:
        self.tracks, self._named = self.plan.tracks if self.plan else [], {}
        self._follow_edits()
        self.grown.emit()

    def _follow_edits(self) -> None:
        edits, known = self._editor.edits, self._named
        self._named = {
            edit: known[edit] if edit in known else tracks_named(edit, self.tracks)
            for edit in edits.all
            if edit.uncovers
        }
        self._checks = {(edit.boxes.first, edit.boxes.last): edit for edit in edits.of_kind("check")}
        self.verdicts = {track: edit for edit, named in self._named.items() for track in named}
        self.moments = worst_first(self.plan.moments if self.plan else [], self.tracks, self.verdicts, edits)
        self.changed.emit()

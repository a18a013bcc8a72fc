"""Analyses the whole file, and has the player play from an analysis whenever one serves the project."""

from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from framehawk.addresses import is_file, spec_text
from framehawk.errors import FramehawkError
from framehawk.gui.results.kept import Kept, analyses_of, new_path
from framehawk.gui.results.reviews import review_of
from framehawk.gui.results.runs import Outcome, RunBar
from framehawk.gui.session import Session
from framehawk.jobs.job import Job, plan
from framehawk.playback.opening import Opened, with_analysis
from framehawk.project.project import Project
from framehawk.project.sections import OutputOptions


class Analyses(QObject):
    changed = Signal()  # `current` or `offered` is another one
    wanted_on_show = Signal()  # the user has made an analysis, or opened a file that has one

    def __init__(self, session: Session, runs: RunBar) -> None:
        super().__init__(session)
        self.current: Kept | None = None  # the player has it, and it serves the project
        self.offered: Kept | None = None  # one with other settings, if none serves
        self._session, self._runs = session, runs
        self._kept: list[Kept] = []  # of the source that is playing
        self._held: Kept | None = None  # by the player
        self._copying: Kept | None = None
        self._chosen_for: Project | None = None
        self._is_fresh = False  # the user has just been told of the analysis that is taken up next
        session.opened.connect(self._follow_source)
        session.changed.connect(self._follow_project)
        runs.ended.connect(partial(self._search, is_fresh=True))

    @property
    def can_analyse(self) -> bool:
        source = self._session.source
        is_done = self.current and self.current.is_whole
        is_idle = not (self._runs.is_busy or self._copying)
        return bool(source and not source.is_live and is_file(self._session.path) and is_idle and not is_done)

    def analyse(self) -> None:
        """Goes on with an analysis that was cancelled. Any other stays as it is, beside the new one."""
        session, current = self._session, self.current
        video, project = session.path, session.project
        if current and current.can_continue:
            path = current.path
            typed = Project.of(path, resume=True, device=project.run.given.get("device"), **project.fetching)
            jobs = partial(plan, typed)
        else:
            path = new_path(video)
            project = project.changed(start=None, end=None, frames=None, force=None, resume=None)
            project = replace(project, outputs=OutputOptions(output=[spec_text(path)]))
            jobs = partial(_with_edits, Job(video, project, self._held and self._held.description))
        self._runs.start("Analysing", jobs, partial(self._analysed, path))

    def take_offered(self) -> None:
        """With its settings. The shapes stay, and so does what is hidden."""
        if offered := self.offered:
            self._session.edit(lambda project: _with_settings_of(offered, project))

    def _analysed(self, path: Path, outcome: Outcome) -> None:
        news = f"Analysed the whole file. The analysis is kept in {path}"
        if not outcome.summaries[0].frames:
            news = "Cancelled before anything was analysed"
        elif outcome.is_cancelled:
            news = f"Cancelled. {path} keeps what is done, and analysing again goes on from there."
        self._session.tell_written(news, outcome.warnings)
        self.wanted_on_show.emit()

    def _follow_source(self) -> None:
        opened = self._session.player.opened
        own = opened.reviewed if opened else None
        self._held = Kept(own.path, own.description) if own else None
        self._kept, self._copying = [], None
        self._choose()
        self._search(is_fresh=False)

    def _follow_project(self) -> None:
        if self._session.project is not self._chosen_for:
            self._choose()

    def _search(self, is_fresh: bool) -> None:
        session = self._session
        source, video = session.source, session.path
        if not source or source.is_live or not is_file(video):
            return

        def found(done: "Future[list[Kept]]") -> None:
            if source is session.source:
                self._kept = session.outcome(done) or []
                if self._held and not self._held.path.exists():
                    self._held = None  # so that the file can be analysed again
                self._choose(renew=is_fresh)
                if (self._kept or self._held) and not is_fresh:
                    self.wanted_on_show.emit()

        self._is_fresh = is_fresh
        session.background.run(partial(analyses_of, video), found)

    def _choose(self, renew: bool = False) -> None:
        """The one that is held stays while it serves, as a review may be under way."""
        project = self._chosen_for = self._session.project
        current = self._held if self._held and self._held.serves(project) else None
        best = next((each for each in self._kept if each.serves(project)), None)
        if best and (not current or (renew and not current.is_whole)) and best is not self._copying:
            self._take_up(best)
        offers = (each for each in self._kept if _could_serve(each, project))
        offered = None if current or best else next(offers, None)
        if current is not self.current or offered is not self.offered:
            self.current, self.offered = current, offered
            self.changed.emit()

    def _take_up(self, kept: Kept) -> None:
        session, opened = self._session, self._session.player.opened
        assert opened
        self._copying = kept

        def copied(done: "Future[Opened]") -> None:
            if self._copying is not kept:
                return
            self._copying = None
            if (with_it := session.outcome(done)) and with_it.reviewed:
                session.player.take_up(with_it)
                self._held = kept._replace(description=with_it.reviewed.description)
                if not self._is_fresh:
                    session.told.emit(f"Playing from the analysis in {kept.path}")
            else:
                self._kept = [each for each in self._kept if each is not kept]
            self._is_fresh = False
            self._choose()

        session.background.run(partial(with_analysis, opened, kept.path), copied)


def _with_edits(job: Job) -> list[Job]:
    return [job if job.stored else job.with_review(review_of(job.source))]


def _with_settings_of(kept: Kept, project: Project) -> Project:
    own = replace(project, detectors=(), detection=Project().detection).changed(**project.fetching)
    return kept.description.project_under(own)


def _could_serve(kept: Kept, project: Project) -> bool:
    try:
        return kept.serves(_with_settings_of(kept, project))
    except FramehawkError:
        return False

"""The jobs of an export: of the file that is playing, or of a folder of recordings."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from framehawk.addresses import is_analysis, is_file, is_project, public_name, spec_text
from framehawk.errors import UsageError
from framehawk.gui import shelf
from framehawk.gui.results.kept import Kept
from framehawk.gui.results.reviews import covers_only, review_of, reviews_of
from framehawk.gui.session import Session
from framehawk.jobs.job import Job, files_in_the_way, plan
from framehawk.outputs.checks import check_free
from framehawk.outputs.names import check_distinct
from framehawk.playback.supply import check_here
from framehawk.project.catalogue import HUB
from framehawk.project.inputs import Input
from framehawk.project.project import Project
from framehawk.project.shapes import Shape
from framehawk.sources.names import skipped_in
from framehawk.store.description import Description


class Export(NamedTuple):
    """A snapshot of the window, so that any thread can make the jobs."""

    project: Project  # with sources if it is not for the `video` alone
    folder: Path  # in which it is saved
    video: str
    analysis: Kept | None  # that serves the project
    stored: Description | None  # of the analysis under review, with the edits
    inputs: Sequence[Input]  # of the open project

    @classmethod
    def of(cls, session: Session, analysis: Kept | None, folder: Path, recordings: str | None) -> "Export":
        """Empty `recordings` stand for the sources of the open project."""
        opened, whole = session.player.opened, session.project_to_save
        project = session.project
        if recordings:
            first_wh = session.source.first_wh if session.source and not session.is_demo else None
            options = (project.in_percent(first_wh) if first_wh else project).input.for_another_source()
            project = replace(project, sources=(Input(spec_text(Path(recordings))),), input=options)
        elif recordings is not None:
            project = whole
        stored = opened.reviewed.description if opened and opened.reviewed else None
        return cls(project, folder, session.path, analysis, stored, whole.inputs)

    def changed(self, **options: Any) -> "Export":
        return self._replace(project=self.project.changed(**options))

    def jobs(self) -> list[Job]:
        if self.project.sources:
            for each in self.project.sources:
                if not is_file(each.source):
                    raise UsageError(f"{public_name(each.source)} is no file. Choose a folder of recordings.")
            if any(spec.model.startswith(HUB) for spec in self.project.networks):
                check_here(self.project)  # the user must have agreed to that download
            return self._with_own_covers(plan(self.project))
        is_whole = self.analysis and self.analysis.is_whole
        source = spec_text(self.analysis.path) if self.analysis and is_whole else self.video
        job = Job(source, self.project.checked(), self.stored)
        check_distinct([job.source], [job.targets])
        if not job.stored and (review := review_of(job.source)):
            # The window has not shown this review, so only its covers hold.
            job = _with_covers(job.with_review(covers_only(review)), ())
        return [job]

    def in_the_way(self) -> list[Path]:
        """The files that it would replace. Raises if one of them may never be."""
        jobs = self.changed(force=True).jobs()
        existing = files_in_the_way(jobs)
        reads = [self.video, *(each.source for each in self.inputs)]
        reads += [name for job in jobs for name in job.reads]
        if self.analysis:
            reads.append(str(self.analysis.path))
        check_free([output for job in jobs for output in job.outputs], existing, reads)
        return [path for paths in existing.values() for path in paths]

    def _with_own_covers(self, jobs: list[Job]) -> list[Job]:
        """Each recording keeps its review, and the covers that were drawn on it or that its project has."""
        reviews = reviews_of(job.source for job in jobs)
        fixed = {os.path.realpath(each.source): each.options.cover for each in self.inputs}
        on_show = os.path.realpath(self.video)
        if self.stored:
            reviews[on_show] = self.stored

        def completed(job: Job) -> Job:
            path = os.path.realpath(job.source)
            further = () if path == on_show else (*fixed.get(path, ()), *shelf.recall(job.source).cover)
            return _with_covers(job.with_review(reviews.get(path)), further)

        return [job if job.is_analysis else completed(job) for job in jobs]

    def skipped(self) -> list[str]:
        """What the folders hold besides recordings and our own files."""
        return [
            name
            for name in skipped_in(each.source for each in self.project.sources)
            if not (is_analysis(name) or is_project(name) or Path(name).name.startswith("."))
            and os.path.realpath(name) != os.path.realpath(self.folder)
        ]


def _with_covers(job: Job, further: Iterable[Shape]) -> Job:
    """Those, and the fixed ones of its review."""
    own, reviewed = job.project.input.cover, job.stored.reviewed_project.input.cover if job.stored else ()
    places = {cover._replace(name="") for cover in own}
    unnamed = dict.fromkeys(cover._replace(name="") for cover in (*further, *reviewed))
    lacking = [cover for cover in unnamed if cover not in places]
    return replace(job, project=job.project.changed(cover=(*own, *lacking))) if lacking else job

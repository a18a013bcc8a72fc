"""Carries out one job: reading, analysis, covers, writers."""

import sys
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from datetime import datetime
from functools import partial
from itertools import chain
from time import perf_counter

from framehawk.analysis.analyser import analysed
from framehawk.analysis.counting import Counter
from framehawk.analysis.covers.tracks import LONGEST_GAP
from framehawk.analysis.fragments import Fragments
from framehawk.analysis.reporting.clock import clock_of
from framehawk.analysis.reporting.observation import Observation
from framehawk.analysis.review.edits import Edits
from framehawk.engine.scheduler import Scheduler
from framehawk.errors import OutputError, SourceError
from framehawk.jobs.job import Job, model_digests
from framehawk.jobs.reading import Reading
from framehawk.jobs.reporting import Reporting, check_interval, is_endless, started_of
from framehawk.jobs.reviewed import as_reviewed
from framehawk.jobs.shared import SharedWriters
from framehawk.jobs.summary import Summary
from framehawk.jobs.waiting import WaitingFrames
from framehawk.outputs import open_writers
from framehawk.outputs.ahead import encoded_ahead
from framehawk.outputs.base import Context
from framehawk.outputs.formats import ANALYSIS, CLIPS, VIDEO
from framehawk.outputs.names import picture_names
from framehawk.project.shapes import SHAPE_KINDS, Layout, title_of
from framehawk.render.covers import covered
from framehawk.result import Result
from framehawk.sources.names import pictures_of
from framehawk.store.description import Description, Video
from framehawk.store.recall import Recall
from framehawk.wording import clock_text


class Runner:
    """Other threads may read `summary` and `reading`, and call `stop`."""

    def __init__(self, job: Job, recall: Recall | None = None) -> None:
        self.job = job
        self.outputs = job.outputs
        self.reading = Reading(job, recall)
        self._fragments = Fragments() if job.project.input.every != 1 and job.project.is_tracking else None
        models = {spec.model_name: spec.short_model_name for spec, *_ in job.project.passes}
        self.summary = Summary(job.name, models=list(models.values()), hidden=job.project.hiding.names)

    def stop(self) -> None:
        """Make `results` end soon, with every output finished properly."""
        self.reading.stop()

    def results(
        self, scheduler: Scheduler, shared: SharedWriters, masks: bool = True
    ) -> Generator[Result, None, None]:
        """Each result, once it has been written. Without `masks`, stored ones are read only for an output."""
        summary, reading = self.summary, self.reading
        if self.job.stored and self.job.project.is_covering:
            summary.review = self.job.stored.edits.in_words
        started = perf_counter()
        try:
            yield from self._written(scheduler, shared, masks)
        except SourceError as error:
            if not reading.is_stopped.is_set():
                shared.failure = error
                if summary.observation is None:
                    summary.observation = Observation.lacking(self.job.name, self.job.with_name(error))
                    shared.take(self.job, summary.observation)
                raise
        finally:
            summary.damage, summary.recalled = reading.damage, reading.recalled
            summary.seconds = perf_counter() - started
        self._note_limits()
        shared.has_whole_input |= bool(summary.frames)
        summary.finished = not reading.is_stopped.is_set()

    def _note_limits(self) -> None:
        job, summary, stored = self.job, self.summary, self.job.stored
        if stored and job.is_analysis and not stored.is_complete:
            summary.damage.append(f"{job.source} was not finished; continue it with --resume")
        if stored and job.is_analysis and 1 != stored.span.every == job.project.input.every:
            summary.output_warnings.append(
                f"{job.source} was made with --every {stored.span.every}, so it has only those frames."
            )
        if self._fragments and self._fragments.are_too_many:
            summary.output_warnings.append(
                f"In {job.name}, {self._fragments.brief} objects were seen in only one or two frames. At "
                f"--every {job.project.input.every} the tracker seems to lose them, and so misses crossings "
                "and visits. Take more frames."
            )
        skips_still = any(spec.skip_still for spec in job.project.specs)
        if skips_still and job.project.is_hiding and not job.is_analysis:
            summary.output_warnings.append(
                "--skip-still spared no frame, as each one is searched for what is to be hidden."
            )

    def _written(
        self, scheduler: Scheduler, shared: SharedWriters, masks: bool
    ) -> Generator[Result, None, None]:
        job, reading, summary, span = self.job, self.reading, self.summary, self.job.project.input
        kinds = [target.kind for target in job.targets]
        pictures = any(kind.needs_pixels for kind in kinds)
        writes_masks = any(kind.has_masks for kind in kinds)
        is_followed, masks = masks, masks or job.project.is_hiding or writes_masks
        with closing(reading.results(scheduler, pictures, masks)) as detected, ExitStack() as stack:
            if (first := next(detected, None)) is None:
                until = "on" if span.end is None else f"to {clock_text(span.end)}"
                raise SourceError(f"{job.name} has no frame from {clock_text(span.start)} {until}.")
            # Only now are outputs opened, so that a run that cannot start leaves nothing.
            first_wh, source = reading.first_wh or first.record.size_wh, reading.source
            _check_shapes(job.name, first_wh, job.project.layout)
            summary.output_warnings += shared.sizes.warnings(job, first_wh)
            has_video = any(kind in (VIDEO, CLIPS) for kind in kinds)
            if job.project.is_hiding and has_video and not job.project.keeps_sound:
                summary.is_silenced = not source or bool(source.sound)
            context = self._context(first_wh, is_stored=ANALYSIS in kinds)
            description = context.description
            check_interval(job, source)
            common = [output for output in self.outputs if output.target.takes_all_inputs]
            own = stack.enter_context(
                open_writers([each for each in self.outputs if each not in common], context)
            )
            reporting = Reporting(job, context, own, shared if common else None) if job.has_reports else None
            counter = Counter(first_wh, job.project.analysis.anchor)
            results: Iterator[Result] = chain([first], detected)
            if job.project.is_tracking or job.project.is_covering:
                if footage := reading.footage(is_in_order=pictures):
                    stack.callback(footage.close)
                waiting = WaitingFrames(footage, pictures, is_followed, self._waiting_pixels(first_wh))
                results = self._analysed(results, first_wh, counter, waiting)
            # A caller who leaves the loop early must get the events of just the frames that it took.
            may_read_ahead = not (self._is_prompt() or (is_followed and job.project.is_tracking))
            if may_read_ahead and (pictures or writes_masks):
                results = stack.enter_context(closing(encoded_ahead(results, lambda: own + shared.writers)))
            is_shared = common or job.project.outputs.webhook
            try:
                for result in results:
                    if is_shared:
                        shared.write(context, result)
                    for writer in own:
                        writer.write(result)
                    if reporting:
                        reporting.add(result)
                    summary.add(result.record)
                    if self._fragments:
                        self._fragments.add(result.record)
                    yield result
                if description and not reading.is_stopped.is_set():
                    description.is_complete = not job.is_analysis or bool(
                        job.stored and job.stored.is_complete
                    )
            finally:
                summary.dropped = source.dropped if source else 0
                if description:
                    description.damage = reading.damage
                    description.is_complete |= not description.videos  # it could never be continued
                if summary.frames and not isinstance(sys.exception(), OutputError):
                    still_open = counter.open_events()
                    shared.end_input(context, still_open)
                    for writer in own:
                        writer.end_input(still_open)
                    if reporting:
                        summary.conclude(reporting.finish(still_open, reading))
        if job.project.outputs.clips:
            summary.clips = sum(writer.clip_count for writer in own)
        summary.output_warnings += [warning for writer in own for warning in writer.warnings]

    def _context(self, first_wh: tuple[int, int], is_stored: bool) -> Context:
        job, reading, source = self.job, self.reading, self.reading.source
        started = started_of(job, reading)
        return Context(
            job.project.in_pixels(first_wh),
            source,
            job.stem,
            None,
            picture_names(job.targets, job.project.outputs),
            self._description(first_wh, started) if is_stored else None,
            self._is_still(),
            source.files if source else pictures_of(reading.video or ""),
            open_again=reading.open_again,
            name=job.name,
            first_wh=first_wh,
            clock=clock_of(job.name, job.project.input, started, self._is_live()),
            is_endless=is_endless(job, source),
            is_recount=not job.detects,
        )

    def _analysed(
        self, results: Iterator[Result], first_wh: tuple[int, int], counter: Counter, waiting: WaitingFrames
    ) -> Iterator[Result]:
        project = self.job.project
        review = partial(as_reviewed, self.job, self.reading.is_stopped)
        source = self.reading.source
        hindsight = not (self._is_live() or (source and source.is_on_demand))
        records = analysed(waiting.records(results), project, first_wh, hindsight, counter, review)
        done = map(waiting.result_of, records)
        style = project.analysis.cover_style
        return (covered(result, style) for result in done) if project.is_covering else done

    def _waiting_pixels(self, first_wh: tuple[int, int]) -> float:
        """At least, while covers are planned with hindsight."""
        source = self.reading.source
        if not (self.job.project.is_hiding and source and source.fps):
            return 0
        return min(LONGEST_GAP * source.fps, self.reading.expected_frames or 0) * first_wh[0] * first_wh[1]

    def _is_live(self) -> bool:
        origin = self.job.stored or self.reading.source
        return bool(origin and origin.is_live)

    def _is_prompt(self) -> bool:
        """Whether a frame's result must not wait for the next frame."""
        source = self.reading.source
        return bool(source and (source.is_live or source.is_on_demand or not source.duration))

    def _is_still(self) -> bool:
        recall = self.reading.recall
        origin = self.reading.source or (recall and recall.store.description)
        return bool(origin and origin.is_still)

    def _description(self, first_wh: tuple[int, int], started: datetime | None) -> Description:
        job, source, video = self.job, self.reading.source, self.reading.video
        description = Description.of(job.name, job.stem, job.project, first_wh)
        description.is_live, description.is_still = self._is_live(), self._is_still()
        description.started = started.isoformat() if started else ""
        if job.stored:  # their options are the project's by now
            description.edits = Edits(job.stored.edits.all)
        if job.is_analysis and job.stored:
            description.videos = [job.stored.videos[0]._replace(path=video)] if video else job.stored.videos
        elif job.arrays is None and video:
            description.videos = Video.all_of(video)
        description.models = (
            job.stored.models if job.stored and not job.detects else model_digests(job.project)
        )
        description.damage = source.damage if source else self.reading.damage
        return description


def _check_shapes(source: str, size_wh: tuple[int, int], layout: Layout) -> None:
    """One that misses the frame was most likely measured at another resolution."""
    for noun, kind in SHAPE_KINDS.items():
        for shape in getattr(layout, noun):
            if misfit := kind.misfit(shape, size_wh):
                title = title_of(shape.name).removeprefix(f"{noun} ")
                raise SourceError(f"--{noun} {title} {misfit} of {source}.")

"""Lets --resume go on in the middle of a file, from the analysis that an earlier run was writing."""

from dataclasses import replace

from framehawk.claims import destination, would_replace
from framehawk.errors import OutputError, SourceError
from framehawk.jobs.job import model_digests
from framehawk.jobs.reading import Reading
from framehawk.jobs.runner import Runner
from framehawk.outputs import Output
from framehawk.outputs.formats import ANALYSIS
from framehawk.project.inputs import SpanOptions
from framehawk.store.database import Store
from framehawk.store.description import Video
from framehawk.store.recall import Recall


def continue_analysis(runner: Runner) -> None:
    """If one of the job's outputs is an analysis that exists and fits, the runner will add to it."""
    job = runner.job
    for place, output in enumerate(runner.outputs):
        path = output.target.path
        if output.target.kind is not ANALYSIS or job.is_analysis or not would_replace(path):
            continue
        try:
            store = Store.open(path)
            project = replace(job.project, keeps_weak=store.description.project.keeps_weak)
            recall = Recall(store, project.passes)
            misfit = _misfit(recall, runner)
        except SourceError as error:
            misfit = str(error).rstrip(".")
        if not misfit:
            runner.outputs[place] = Output(output.target, continues=True)
            runner.job = replace(job, project=project)
            runner.reading = Reading(runner.job, recall)
            if recall.store.description.edits.all:  # they hold for the other outputs too
                runner.job = replace(job, stored=recall.store.description)
            return
        if (
            destination(path).is_file() and not destination(path).stat().st_size
        ):  # killed before its first frame
            runner.outputs[place] = output._replace(force=True)
        elif not job.project.permissions.force:
            raise OutputError(f"Cannot continue {path}: {misfit}. Add --force to begin anew.")


def _misfit(recall: Recall, runner: Runner) -> str | None:
    project, stored = runner.job.project, recall.store.description
    digests = [video.digest for video in Video.all_of(runner.job.source)]
    if not digests or digests != [video.digest for video in stored.videos[:1]]:
        return "it was made from another video, or the video has changed"
    if not recall.has_same_searches:
        return "it was made with other detectors or options"
    if stored.models != model_digests(project):
        return "a model has changed"
    if any(getattr(stored.span, name) != getattr(project.input, name) for name in SpanOptions.declared):
        return "it was made with another --start, --end, --frames, --every or --fps"
    return None

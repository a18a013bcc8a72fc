"""The `framehawk` command. Each mode imports what it needs, so that `--help` is quick."""

import sys
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from framehawk.addresses import is_analysis, is_project
from framehawk.cli.parser import SAVE_PROJECT, Command, parse
from framehawk.cli.status import DONE, silence, status_of
from framehawk.errors import FramehawkError, UsageError
from framehawk.process import tune_process
from framehawk.project.command import command_line, project_of
from framehawk.project.inputs import Input, ShapeOptions, SourceOptions
from framehawk.project.options import flag_of
from framehawk.project.paths import from_environment
from framehawk.project.project import Project
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import DetectionOptions
from framehawk.sources.names import demo_clip, may_be_live, one_or_all

DETECTING = {
    "detector",
    "device",
    "batch",
    *DetectionOptions.declared,
    *AnalysisOptions.declared,
    *ShapeOptions.declared,
}
NEXT_STEPS = """
That was a bundled demo clip. Try these on a video of your own:
  framehawk VIDEO --find person,vehicle -o found.mp4
  framehawk VIDEO --find vehicle --line 0,60%,100%,60% -o counts.xlsx
  framehawk VIDEO --hide faces -o public.mp4
  framehawk VIDEO --model best.onnx -o found.csv
framehawk --help lists every option."""


def main(words: Sequence[str] | None = None) -> int:
    """Returns the exit status."""

    def run() -> int:
        try:
            return _dispatch(parse(sys.argv[1:] if words is None else words))
        except BrokenPipeError:  # the reader, such as `head`, has seen enough
            silence(sys.stdout)
            return DONE

    return status_of(run)


def program() -> int:
    """`main` as a process of its own."""
    tune_process()
    return main()


def _dispatch(command: Command) -> int:
    if command.mode == "--doctor":
        from framehawk.doctor import report

        report()
        return DONE
    project = project_of(command.sources, command.options, strict=False)
    continues = project.permissions.resume and any(map(is_analysis, command.sources))
    is_headless = project.run.headless or project.outputs.names or project.outputs.webhook or continues
    if command.mode == "--window" or not (command.mode or is_headless):
        from framehawk.gui.launch import display_problem

        problem = display_problem()
        if problem is None:
            return _window(command, project)
        if command.sources or command.mode:
            raise FramehawkError(problem)
        print(f"{problem}\nRunning the demo headless instead.", file=sys.stderr)
    project.without_idle(refuse=Project.of(**command.options))
    project = project.without_idle()
    if command.mode == "--print-command":
        print(command_line(project))
        return DONE
    if command.mode == SAVE_PROJECT:
        return _save(project, command.project_file)
    if command.mode == "--benchmark":
        return _benchmark(command, project)

    from framehawk.cli.headless import run_headless

    if command.sources:
        return run_headless(project)
    status = run_headless(replace(project, sources=(Input(str(demo_clip(project))),)), is_demo=True)
    if status == DONE:
        print(NEXT_STEPS, file=sys.stderr)
    return status


def _save(project: Project, path: str) -> int:
    from framehawk.jobs.frame_sizes import for_any_size

    project = for_any_size(project)
    variables = project.save(path, project.permissions.force)
    lines = [f"Wrote {path}."]
    if any(each.options.has_pixels for each in project.inputs) or project.input.has_pixels:
        lines.append("Its shapes stay in pixels, so they fit one size of frame. In percent they fit any.")
    if variables:
        lines.append(
            f"It holds no secrets. Before you run it, set {', '.join(variables)} in the environment."
        )
    if unsaved := " and ".join(project.permissions.words()):
        lines.append(f"A project file cannot hold {unsaved}, so add that when you run it.")
    print("\n".join(lines), file=sys.stderr)
    return DONE


def _window(command: Command, project: Project) -> int:
    from framehawk.gui.launch import open_window

    allowed = {*DETECTING, *SourceOptions.declared, "every", "fps"}
    _refuse_others(command, allowed, "the window; add --headless or -o FILE")
    project_file = next(filter(is_project, command.sources), None)
    if not any(map(is_analysis, command.sources)):
        project.check_find()
    if not (project_file or all(may_be_live(from_environment(each.source)) for each in project.sources)):
        _one_source(
            project,
            "The window shows one file or several cameras, not {count} sources; add --headless or -o FILE.",
        )
    return open_window(project, project_file)


def _benchmark(command: Command, project: Project) -> int:
    import json

    from framehawk.benchmark.command import run_benchmark
    from framehawk.claims import check_target, destination, locked, save
    from framehawk.engine.supply import supplied
    from framehawk.jobs.job import files_named
    from framehawk.sources.references import files_behind

    allowed = {*DETECTING, "headless", "frames", "output", "force"} - {"skip_still"}
    _refuse_others(command, allowed, "--benchmark")
    if project.is_hiding:
        raise UsageError("--hide and --anonymize do not apply to --benchmark, which times detectors.")
    source = _one_source(project, "--benchmark times one source, not {count}.")
    if source and is_analysis(source):
        raise UsageError("--benchmark needs a video, not an analysis.")
    paths, force = list(map(Path, command.options.get("output", ()))), project.permissions.force
    if any(path.suffix.lower() != ".json" for path in paths):
        raise UsageError("--benchmark writes its figures as JSON; use -o FILE.json.")
    if len(set(map(destination, paths))) < len(paths):
        raise UsageError("A file is named as an output twice.")
    with ExitStack() as stack:
        for path in paths:
            check_target(path, force, *files_behind([source or "", *files_named(*project.specs)]))
            stack.enter_context(locked(path))
        figures = json.dumps(run_benchmark(source, supplied(project), project.input.frames), indent=2) + "\n"
        for path in paths:
            save(path, figures.encode(), force)
    return DONE


def _one_source(project: Project, complaint: str) -> str | None:
    found = (one_or_all(from_environment(each.source), each.options) for each in project.inputs)
    sources = list(dict.fromkeys(name for names in found for name in names))
    if len(sources) > 1:
        raise UsageError(complaint.format(count=len(sources)))
    return sources[0] if sources else None


def _refuse_others(command: Command, allowed: Collection[str], mode: str) -> None:
    """An option that would have no effect is a mistake worth telling."""
    for name, value in command.options.items():
        if name not in allowed:
            raise UsageError(f"{flag_of(name, value)} does not apply to {mode}.")

"""The `framehawk` command. Each mode imports what it needs, so that `--help` is quick."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from framehawk.cli.parser import Command, parse
from framehawk.cli.status import DONE, silence, status_of
from framehawk.errors import FramehawkError, UsageError
from framehawk.process import tune_process
from framehawk.settings import Settings
from framehawk.settings.declare import declared_options, flag_of
from framehawk.settings.job import BatchOptions, JobOptions, SourceOptions
from framehawk.sources.names import demo_clip, expand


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
    settings = Settings.from_options(**command.settings)
    options = JobOptions(**command.job)
    if command.doctor:
        from framehawk.doctor import report

        report()
        return DONE
    if command.benchmark:
        return _benchmark(command, settings, options)
    if not (command.headless or options.names):
        from framehawk.gui.launch import display_problem

        problem = display_problem()
        if problem is None:
            return _window(command)
        if command.sources:
            raise FramehawkError(problem)
        print(f"{problem}\nRunning the demo headless instead.", file=sys.stderr)

    from framehawk.cli.headless import run_headless

    settings.refuse_idle()
    return run_headless(
        command.sources or [str(demo_clip(settings))], settings, options, BatchOptions(**command.batch)
    )


def _window(command: Command) -> int:
    from framehawk.gui.launch import open_window

    _refuse_others(command, set(declared_options(SourceOptions)), "the window; add --headless or -o FILE")
    source = _one_source(command, "The window shows one source, not {count}; add --headless or -o FILE.")
    return open_window(source, command.settings, SourceOptions(**command.job))


def _benchmark(command: Command, settings: Settings, options: JobOptions) -> int:
    import json

    from framehawk.benchmark.command import run_benchmark
    from framehawk.claims import check_target, destination, locked, save
    from framehawk.pipeline.job import model_files
    from framehawk.sources.references import files_behind

    settings.refuse_idle()
    _refuse_others(command, {"frames", "output", "force"}, "--benchmark")
    if settings.anonymize:
        raise UsageError("--anonymize does not apply to --benchmark, which times one detector.")
    source = _one_source(command, "--benchmark times one source, not {count}.")
    paths = [Path(name) for name in options.output]
    if any(path.suffix.lower() != ".json" for path in paths):
        raise UsageError("--benchmark writes its figures as JSON; use -o FILE.json.")
    if len(set(map(destination, paths))) < len(paths):
        raise UsageError("A file is named as an output twice.")
    with ExitStack() as stack:
        for path in paths:
            check_target(path, options.force, *files_behind([source or "", *model_files(settings)]))
            stack.enter_context(locked(path))
        figures = json.dumps(run_benchmark(source, settings, options.frames), indent=2) + "\n"
        for path in paths:
            save(path, figures.encode(), options.force)
    return DONE


def _one_source(command: Command, complaint: str) -> str | None:
    sources = expand(command.sources)
    if len(sources) > 1:
        raise UsageError(complaint.format(count=len(sources)))
    return sources[0] if sources else None


def _refuse_others(command: Command, allowed: set[str], mode: str) -> None:
    """An option that would have no effect is a mistake worth telling."""
    for name, value in {**command.job, **command.batch}.items():
        if name not in allowed:
            raise UsageError(f"{flag_of('no_' * (value is False) + name)} does not apply to {mode}.")

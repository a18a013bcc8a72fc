"""The command line's grammar, derived from the declared options. Imports nothing heavy."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from framehawk.errors import UsageError
from framehawk.settings import Settings
from framehawk.settings.declare import Option, declared_options
from framehawk.settings.job import BatchOptions, JobOptions
from framehawk.settings.kinds import Flag, Repeated
from framehawk.sources.addresses import without_secrets
from framehawk.sources.names import is_camera, is_url, public_name

USAGE = """
  framehawk                              the window, playing a demo clip
  framehawk SOURCE                       the window on a video, image, camera number or URL
  framehawk SOURCE... -o FILE [-o FILE]  no window; write results
  framehawk [SOURCE] --benchmark         no window; time every available device
  framehawk --doctor                     devices, versions, cameras, and what is missing"""
STATUSES = "Exit status: 0 done; 1 failed; 2 wrong usage; 3 damaged or failed inputs; 130 interrupted."
SHORT_FLAGS = {"output": ["-o"]}
GROUP_ORDER = ("Input", "Output", "Several inputs", "Detector", "Preprocess")
OPTION_CLASSES = (Settings, JobOptions, BatchOptions)


class Command(NamedTuple):
    """The option dictionaries hold only what was typed, already parsed."""

    sources: list[str]
    settings: dict[str, Any]
    job: dict[str, Any]
    batch: dict[str, Any]
    headless: bool
    benchmark: bool
    doctor: bool


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = without_secrets(message)
        raise UsageError(f"{message[0].upper()}{message[1:]}; see framehawk --help.")


class _Once(argparse.Action):
    """argparse would keep only the last of several values."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: str | None = None) -> None:
        _keep(self, namespace, value)


class _OnOrOff(argparse.BooleanOptionalAction):
    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: str | None = None) -> None:
        _keep(self, namespace, option_string == self.option_strings[0])


def _keep(action: argparse.Action, namespace: argparse.Namespace, value: Any) -> None:
    if vars(namespace).setdefault(action.dest, value) != value:
        flags = " or ".join(action.option_strings)
        raise UsageError(f"{flags} is given more than once, and only one value can apply; keep one.")


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print("framehawk", version("framehawk"))
        sys.exit()


def parse(words: Sequence[str]) -> Command:
    options = [option for each in OPTION_CLASSES for option in declared_options(each).values()]
    parser = _parser(options)
    typed, unknown = parser.parse_known_intermixed_args(_with_values_attached(words, options))
    if unknown:
        _refuse_unknown(unknown[0].partition("=")[0], options, parser)
    if not all(map(is_camera, typed.camera)):
        parser.error("--camera takes a camera's number, which --doctor lists")
    sources = [
        *typed.sources,
        *(f"./{name}" if is_camera(name) else name for name in typed.video),
        *typed.camera,
    ]
    settings, job, batch = (
        {
            name: _value_of(option, vars(typed)[name])
            for name, option in declared_options(each).items()
            if name in typed
        }
        for each in OPTION_CLASSES
    )
    return Command(sources, settings, job, batch, typed.headless, typed.benchmark, typed.doctor)


def _value_of(option: Option, typed: Any) -> Any:
    """An option whose value was forgotten takes the source for it, and would repeat its password."""
    for word in typed if isinstance(typed, list) else [typed]:
        if is_url(str(word)):
            raise UsageError(f"{option.flag} takes {option.kind.metavar}, not the URL {public_name(word)}.")
    return option.parse(typed)


def _parser(options: list[Option]) -> argparse.ArgumentParser:
    parser = _Parser("framehawk", USAGE, "Real-time object detection on video.", STATUSES, allow_abbrev=False)
    parser.add_argument(
        "sources", nargs="*", metavar="SOURCE", help="A video, image, folder, pattern, camera number or URL."
    )
    parser.add_argument(
        "--headless", action="store_true", help="No window. Without -o, print a line per frame."
    )
    parser.add_argument(
        "--benchmark", action="store_true", help="Time every device; -o FILE.json keeps the figures."
    )
    parser.add_argument("--doctor", action="store_true", help="Report what this machine has and lacks.")
    parser.add_argument("--version", action=_Version, nargs=0, help="Print the version.")
    titles = dict.fromkeys([*GROUP_ORDER, *(option.group for option in options)])
    groups = {title: parser.add_argument_group(title) for title in titles}
    for flag, metavar in ("--video", "FILE"), ("--camera", "N"):
        groups["Input"].add_argument(
            flag, action="append", default=[], metavar=metavar, help="The same as a SOURCE."
        )
    for option in options:
        groups[option.group].add_argument(
            *SHORT_FLAGS.get(option.name, []),
            option.flag,
            default=argparse.SUPPRESS,
            help=_help(option).replace("%", "%%"),
            **_grammar(option),
        )
    return parser


def _grammar(option: Option) -> dict[str, Any]:
    if isinstance(option.kind, Flag):
        return {"action": "store_true" if option.default is False else _OnOrOff}
    return {
        "action": "append" if isinstance(option.kind, Repeated) else _Once,
        "metavar": option.kind.metavar,
    }


def _help(option: Option) -> str:
    if isinstance(option.kind, Flag) or option.default in (None, ()):
        return option.help
    return f"{option.help} Default: {option.kind.text(option.default)}."


def _with_values_attached(words: Sequence[str], options: list[Option]) -> list[str]:
    """argparse would take a value such as -30:30:10 for a flag."""
    take_values = {option.flag for option in options if not isinstance(option.kind, Flag)}
    attached: list[str] = []
    for word in words:
        if (
            attached
            and attached[-1] in take_values
            and word.startswith("-")
            and word[1:2] in set("0123456789.")
        ):
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _refuse_unknown(flag: str, options: list[Option], parser: argparse.ArgumentParser) -> NoReturn:
    from difflib import get_close_matches

    flags = [option.flag for option in options] + ["--headless", "--benchmark", "--doctor"]
    if close := get_close_matches(flag, flags, 1):
        raise UsageError(f"There is no option {without_secrets(flag)}; did you mean {close[0]}?")
    parser.error(f"there is no option {flag}")

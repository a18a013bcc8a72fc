"""The command line's grammar, derived from the declared options. Imports nothing heavy."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from framehawk.addresses import is_camera, is_url, public_name
from framehawk.addresses.urls import without_secrets
from framehawk.cli.arguments import Parser
from framehawk.errors import UsageError
from framehawk.project.kinds import Flag, WebAddress
from framehawk.project.options import Option, flag_of
from framehawk.project.project import OPTIONS
from framehawk.project.specs import BY_MODEL_OPTION

USAGE = """
  framehawk                              the window, playing a demo clip
  framehawk SOURCE                       the window on a video, image, camera number or URL
  framehawk SOURCE... -o FILE [-o FILE]  no window; write results
  framehawk FILE.toml [options]          open or run a project
  framehawk FILE.hawk [options]          review a stored analysis, or make outputs from it
  framehawk [SOURCE] --benchmark         no window; time every available device
  framehawk --doctor                     devices, versions, cameras, and what is missing"""
STATUSES = "Exit status: 0 done; 1 failed; 2 wrong usage; 3 damaged or failed inputs; 130 interrupted."
SHORT_FLAGS = {"output": ["-o"]}
GROUP_ORDER = ("Input", "Output", "Running", "Detector", "Preprocess")
MODES = {
    "--window": "Open the window, although the project has outputs.",
    "--benchmark": "Time every device; -o FILE.json keeps the figures.",
    "--print-command": "Print a project as a command line, and do not run it.",
    "--doctor": "Report what this machine has and lacks.",
}
SAVE_PROJECT = "--save-project"


class Command(NamedTuple):
    sources: list[str]
    options: dict[str, Any]  # only what was typed, as keywords of `Project.of`
    mode: str | None = None  # one of `MODES`, or `SAVE_PROJECT`
    project_file: str = ""  # to be saved


class _Version(argparse.Action):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version

        print("framehawk", version("framehawk"))
        sys.exit()


def parse(words: Sequence[str]) -> Command:
    parser = _parser()
    namespace, unknown = parser.parse_known_intermixed_args(_with_values_attached(words))
    if unknown:
        _refuse_unknown(unknown[0].partition("=")[0], parser)
    typed = vars(namespace)
    cameras, videos = typed.pop("camera", []), typed.pop("video", [])
    if not all(map(is_camera, cameras)):
        parser.error("--camera takes a camera's number, which --doctor lists")
    sources = [
        *typed.pop("sources"),
        *(f"./{name}" if is_camera(name) else name for name in videos),
        *cameras,
    ]
    mode, project_file = typed.pop("mode", None), typed.pop("save_project", "")
    if mode and project_file:
        parser.error(f"{SAVE_PROJECT} cannot go with {mode}")
    for name, value in {**typed, "save_project": project_file, "cluster": None}.items():
        if name in OPTIONS and isinstance(OPTIONS[name].kind, WebAddress):
            continue
        # An option whose value was forgotten takes the source for it, and would repeat its password.
        for word in filter(is_url, map(str, value if isinstance(value, list) else [value])):
            takes = OPTIONS[name].kind.metavar if name in OPTIONS else "a file"
            raise UsageError(f"{flag_of(name)} takes {takes}, not the URL {public_name(word)}.")
    return Command(sources, typed, SAVE_PROJECT if project_file else mode, project_file)


def _parser() -> Parser:
    parser = Parser("framehawk", USAGE, "Real-time object detection on video.", STATUSES)
    parser.add_argument(
        "sources",
        nargs="*",
        action="extend",
        default=[],
        metavar="SOURCE",
        help="A video, image, folder, pattern, camera number, URL, project or analysis.",
    )
    modes = parser.add_mutually_exclusive_group()
    for flag, help in MODES.items():
        modes.add_argument(flag, dest="mode", action="store_const", const=flag, help=help)
    parser.add_argument(
        SAVE_PROJECT, metavar="FILE.toml", help="Write the command as a project; do not run it."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="Print the version.")
    titles = dict.fromkeys([*GROUP_ORDER, *(option.group for option in OPTIONS.values())])
    groups = {title: parser.add_argument_group(title) for title in titles}
    for flag, metavar in ("--video", "FILE"), ("--camera", "N"):
        groups["Input"].add_argument(flag, action="append", metavar=metavar, help="The same as a SOURCE.")
    for option in OPTIONS.values():
        _add_option(groups[option.group], option)
    return parser


def _add_option(group: Any, option: Option) -> None:
    kind, help = option.kind, option.help.replace("%", "%%")
    if isinstance(kind, Flag):  # the opposite of one that is off by default only overrides a project
        opposite = argparse.SUPPRESS if option.default is False else "The opposite."
        for value, text in (True, help), (False, opposite):
            group.add_argument(flag_of(option.name, value), dest=option.name, nargs=0, const=value, help=text)
        return
    is_repeated = kind.is_repeated or option.name in BY_MODEL_OPTION
    notes = ["May be repeated."] if is_repeated else []
    if option.default not in (None, ()):
        notes.append(f"Default: {kind.text(option.default)}.")
    group.add_argument(
        *SHORT_FLAGS.get(option.name, []),
        option.flag,
        action="append" if is_repeated else None,
        metavar=kind.metavar,
        help=" ".join([help, *notes]),
    )


def _with_values_attached(words: Sequence[str]) -> list[str]:
    """argparse would take a value such as -30:30:10 for a flag."""
    take_values = {option.flag for option in OPTIONS.values() if not isinstance(option.kind, Flag)}
    attached: list[str] = []
    for word in words:
        is_negative = word.startswith("-") and word[1:2] in set("0123456789.")
        if is_negative and attached and attached[-1] in take_values:
            attached[-1] += f"={word}"
        else:
            attached.append(word)
    return attached


def _refuse_unknown(flag: str, parser: Parser) -> NoReturn:
    from difflib import get_close_matches

    flags = [*(option.flag for option in OPTIONS.values()), *MODES, SAVE_PROJECT]
    if close := get_close_matches(flag, flags, 1):
        raise UsageError(f"There is no option {without_secrets(flag)}; did you mean {close[0]}?")
    parser.error(f"there is no option {flag}")

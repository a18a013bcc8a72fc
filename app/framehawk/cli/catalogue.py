"""`framehawk-model list` and `fetch`."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from framehawk.errors import ModelError
from framehawk.project.catalogue import BUNDLED, CATALOGUE, HUB, Entry
from framehawk.project.coco import COCO_NAMES
from framehawk.project.specs import NetworkSpec
from framehawk.project.specs.base import FetchOptions
from framehawk.wording import counted


def add_commands(commands: Any) -> None:
    def command(name: str, function: Callable[..., None]) -> Any:
        own = commands.add_parser(name, help=function.__doc__, description=function.__doc__)
        own.set_defaults(function=function)
        add_fetch_options(own.add_argument)
        return own.add_argument

    command("list", show)
    add = command("fetch", fetch)
    add(
        "models",
        nargs="*",
        metavar="MODEL",
        help=f"A name from list, or {HUB}OWNER/NAME. Default: all names.",
    )
    add("-o", "--output", metavar="DIR", help="The folder to fill. Default: --models-dir, or only the cache.")


def add_fetch_options(add: Callable[..., object]) -> None:
    folder, offline = FetchOptions.declared["models_dir"], FetchOptions.declared["offline"]
    add(folder.flag, metavar=folder.kind.metavar, help=folder.help)
    add(offline.flag, action="store_true", help=offline.help)


def show(**options: Any) -> None:
    """List the models that --model knows by name, and whether each is on this machine."""
    rows = [("Model", "Classes", "Size", "Licence", "Here")]
    for entry in CATALOGUE.values():
        classes = f"COCO's {len(COCO_NAMES)}" if entry.classes == COCO_NAMES else ", ".join(entry.classes)
        state = _state(entry, NetworkSpec(model=entry.name, **options))
        rows.append((entry.name, classes, f"{entry.size / 1e6:5.1f} MB", entry.licence, state))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print(f"\nCOCO's classes: {', '.join(COCO_NAMES)}.")


def fetch(models: Sequence[str] = (), output: str | None = None, **options: Any) -> None:
    """Download models now, into the cache or into a folder for an offline machine."""
    from framehawk.detectors.neural.files import locate
    from framehawk.modeltools.fetch import check_name, copy_model

    names = list(dict.fromkeys(models)) or [
        name for name, each in CATALOGUE.items() if each.origin != BUNDLED
    ]
    for name in names:
        check_name(name)
    folder = output or options.get("models_dir")
    failed = []
    for name in names:
        spec = NetworkSpec(model=name, **options)
        try:
            path = copy_model(spec, Path(os.path.expanduser(folder))) if folder else locate(spec)  # noqa: PTH111
            print(f"{name}: {path}")
        except ModelError as error:
            print(error, file=sys.stderr)
            failed.append(name)
    if failed:
        raise ModelError(f"Could not fetch {counted(len(failed), 'model')}: {', '.join(failed)}.")


def _state(entry: Entry, spec: NetworkSpec) -> str:
    from framehawk.detectors.neural.files import is_here
    from framehawk.detectors.neural.named import folders, present

    if entry.origin == BUNDLED:
        return "yes, bundled"
    try:
        path = present(entry, spec)
    except ModelError as error:
        print(error, file=sys.stderr)
        return "no, wrong file"
    if path and path.parent in folders(spec):
        return f"yes, in {path.parent}"
    return "yes, in the cache" if is_here(spec) else "no"

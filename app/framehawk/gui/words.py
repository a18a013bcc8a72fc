"""The window speaks of fields and of what is found, where the command line has flags and models."""

import re
from pathlib import Path

from framehawk.addresses import is_file, public_name
from framehawk.project.kinds import Flag
from framehawk.project.options import Option
from framehawk.project.project import OPTIONS, Project
from framehawk.project.specs.base import DetectorSpec, FetchOptions
from framehawk.project.vocabulary import plural

FLAG = re.compile(r"(?<![^\s(])--(no-)?([a-z]+(?:-[a-z]+)*)\b")
MOST_CLASSES = 4  # that are listed by name


def title_of(option: Option) -> str:
    """The label of its field, wherever that is."""
    return option.title or option.name.replace("_", " ").capitalize()


def in_users_words(message: str) -> str:
    """With each flag replaced by the label of its field."""

    def label(flag: re.Match[str]) -> str:
        option = OPTIONS.get(flag[2].replace("-", "_"))
        return f"“{title_of(option)}”{' off' if flag[1] else ''}" if option else flag[0]

    return FLAG.sub(label, message)


def sought_by(project: Project) -> str:
    """Such as "people, cars"."""
    if project.find:
        return ", ".join(project.find)
    known = [spec.asked_classes or spec.known_classes for spec in project.reported]
    names = list(dict.fromkeys(name for names in known for name in names or ()))
    if not all(known) or len(names) > MOST_CLASSES:
        return "all that the model knows"
    return ", ".join("people" if name == "person" else plural(name) for name in names)


def settings_of(project: Project) -> list[str]:
    """Those that were given, as the panel shows them."""
    settings = [f"Find: {sought_by(project)}"] if project.find or project.detectors else []
    for options in (project.detection, *project.detectors, project.analysis):
        if isinstance(options, DetectorSpec):
            settings.append(f"Detector: {options.caption}")
        for name, value in options.without("find", *FetchOptions.declared).given.items():
            kind = OPTIONS[name].kind
            text = ("on" if value else "off") if isinstance(kind, Flag) else kind.text(value)
            settings.append(f"{title_of(OPTIONS[name])}: {text}")
    return settings


def short_title(spec: str) -> str:
    """A file without its folder, and an address without its secrets."""
    return Path(spec).name if is_file(spec) else public_name(spec)

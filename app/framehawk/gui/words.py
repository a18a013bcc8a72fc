"""The window speaks of fields and of what is found, where the command line has flags and models."""

import re
from contextlib import suppress
from pathlib import Path

from framehawk.addresses import is_file, public_name
from framehawk.errors import UsageError
from framehawk.project.inputs import SourceOptions
from framehawk.project.kinds import Choice, Flag, Number, Size
from framehawk.project.options import Option
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import Permissions
from framehawk.project.specs.base import DetectorSpec, FetchOptions
from framehawk.project.vocabulary import plural

# After "export onnx" it is another program's. The word that follows may be its value.
FLAG = re.compile(r"(?<![^\s(])(?<!export onnx )--(no-)?([a-z]+(?:-[a-z]+)*)\b( \w+(?:[.-]\w+)*)?")
WITHOUT_FIELD = {
    *FetchOptions.declared,
    *SourceOptions.declared,
    *Permissions.declared,
    "fps",
    "frames",
    "headless",
}
MOST_CLASSES = 4  # that are listed by name


def title_of(option: Option) -> str:
    """The label of its field, wherever that is."""
    return option.title or option.name.replace("_", " ").capitalize()


def in_users_words(message: str) -> str:
    """With each flag replaced by the label of its field. One that has no field must be typed, and stays."""
    return FLAG.sub(_field_for, message)


def _field_for(flag: re.Match[str]) -> str:
    name, next_word = flag[2].replace("-", "_"), flag[3] or ""
    if name not in OPTIONS or name in WITHOUT_FIELD:
        return flag[0]
    option = OPTIONS[name]
    if isinstance(option.kind, Choice | Number | Size):
        with suppress(UsageError):
            option.parse(next_word.strip())
            return f"“{title_of(option)}:{next_word}”"
    return f"“{title_of(option)}{': off' if flag[1] else ''}”{next_word}"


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

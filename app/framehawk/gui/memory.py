"""What the window remembers from one start to the next. Headless runs never read it."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import platformdirs

from framehawk import claims
from framehawk.addresses import is_file, is_project, is_url, public_name
from framehawk.errors import UsageError
from framehawk.project.inputs import ShapeOptions
from framehawk.project.kinds import File
from framehawk.project.project import OPTIONS, Project
from framehawk.project.sections import AnalysisOptions
from framehawk.project.specs import BY_DETECTOR_NAME, DetectionOptions
from framehawk.project.specs.base import FetchOptions

VERSION = 1
MOST_RECENT = 10
FLEETING = (
    "spin",
    *FetchOptions.declared,
)  # a key press sets spin, to have a look; the others have no control
KEPT = {*DetectionOptions.declared, *AnalysisOptions.declared} - set(FLEETING)


def memory_file() -> Path:
    return platformdirs.user_config_path("framehawk", appauthor=False) / "window.json"


@dataclass
class Memory:
    geometry: str = ""  # Qt's own formats, in base64
    layout: str = ""
    theme: str = "system"
    recent: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # as the command line names them
    detectors: list[dict[str, Any]] = field(default_factory=list)  # the own options of each, if several
    options_source: str = ""  # of the shapes among the `options` of an earlier release
    unfolded: list[str] = field(default_factory=list)  # in the panel

    @classmethod
    def load(cls) -> tuple[Self, str | None]:
        """Never fails. The text says what was wrong with the file, which is then set aside."""
        memory, path = cls(), memory_file()
        try:
            stored = json.loads(path.read_bytes())
            if not isinstance(stored["version"], int):
                raise ValueError
        except (FileNotFoundError, NotADirectoryError):
            return memory, None
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            with suppress(OSError):
                path.replace(path.with_suffix(".damaged"))
            return memory, f"{path} could not be read, so the window starts with its defaults."
        for each in fields(memory):
            if isinstance(stored.get(each.name), type(getattr(memory, each.name))):
                setattr(memory, each.name, stored[each.name])
        memory.recent = [spec for spec in memory.recent if isinstance(spec, str) and _is_public(spec)]
        memory.options_source = lasting_name(memory.options_source)
        return memory, None

    def save(self) -> None:
        content = json.dumps({"version": VERSION, **asdict(self)}, indent=1)
        claims.save(memory_file(), content.encode(), force=True)

    def add_recent(self, spec: str) -> None:
        """A URL that needs a password is left out. Sources push out no project, and projects no source."""
        if _is_public(spec):
            spec = lasting_name(spec)
            recent = [spec, *(other for other in self.recent if other != spec)]
            too_old = [each for each in recent if is_project(each) == is_project(spec)][MOST_RECENT:]
            self.recent = [each for each in recent if each not in too_old]

    def keep_settings(self, project: Project, typed: Project) -> None:
        """What was `typed` on the command line was meant for that start alone."""
        once = _flat(typed)
        self.options = _stored(
            {name: value for name, value in _flat(project).items() if once.get(name) != value}
        )
        are_own = len(project.detectors) > 1 and project.detectors != typed.detectors
        self.detectors = [
            {"detector": each.kind, **_stored(each.given)} for each in project.detectors if are_own
        ]

    def project_for(self, typed: Project) -> Project:
        """A command line with options means just what it says. Only `--device` mixes with memory."""
        if (
            typed.detectors
            or typed.detection.without(*FetchOptions.declared).given
            or _flat(typed)
            or ShapeOptions.picked(typed.input.given)
        ):
            return typed
        project = typed
        for own in self.detectors or [{"detector": self.options.get("detector")}]:
            with suppress(UsageError, TypeError, LookupError):  # one bad value does not cost the others
                family = BY_DETECTOR_NAME[own["detector"]]
                project = replace(project, detectors=(*project.detectors, family(**family.picked(own))))
        for name, value in self.options.items():
            if name in KEPT:
                with suppress(UsageError, TypeError):
                    changed = project.changed(**{name: value})
                    project = replace(changed, detectors=project.detectors).checked()
        return project


def _flat(project: Project) -> dict[str, Any]:
    """The options that are kept, with a lone detector's own among them."""
    lone = (
        {"detector": spec.kind, **spec.given}
        if len(project.detectors) == 1 and (spec := project.detectors[0])
        else {}
    )
    given = {**project.detection.given, **lone, **project.analysis.given}
    return {name: value for name, value in given.items() if name in KEPT or name == "detector"}


def _stored(options: Mapping[str, Any]) -> dict[str, Any]:
    stored = {}
    for name, value in options.items():
        kind = OPTIONS[name].kind
        if name not in FLEETING:
            is_path = isinstance(kind, File) and os.path.isfile(value)  # noqa: PTH113 (Path raises on long names)
            stored[name] = (
                value if name == "detector" else lasting_name(value) if is_path else kind.stored(value)
            )
    return stored


def _is_public(spec: str) -> bool:
    return not is_url(spec) or public_name(spec) == spec


def lasting_name(spec: str) -> str:
    """A name that holds in any folder, and no password."""
    if is_url(spec):
        return public_name(spec)
    return str(Path(spec).absolute()) if spec and is_file(spec) else spec

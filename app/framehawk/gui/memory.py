"""What the window remembers from one start to the next. Headless runs never read it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self

import platformdirs

from framehawk import claims
from framehawk.errors import UsageError
from framehawk.settings import Settings
from framehawk.settings.analytics import Shapes
from framehawk.settings.declare import declared_options
from framehawk.settings.kinds import Text
from framehawk.sources.names import is_file, is_url, public_name

VERSION = 1
MOST_RECENT = 10
FLEETING = ("device", "spin")  # a key press sets them, to have a look
SHAPES = tuple(name for name, each in declared_options(Settings).items() if isinstance(each.kind, Shapes))


def memory_file() -> Path:
    return platformdirs.user_config_path("framehawk", appauthor=False) / "window.json"


@dataclass
class Memory:
    geometry: str = ""  # Qt's own formats, in base64
    layout: str = ""
    theme: str = "system"
    recent: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # those that differ from their defaults
    options_source: str = ""  # the one on which lines, zones and covers were drawn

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
        memory.recent = [spec for spec in memory.recent if isinstance(spec, str)]
        return memory, None

    def save(self) -> None:
        content = json.dumps({"version": VERSION, **asdict(self)}, indent=1)
        claims.save(memory_file(), content.encode(), force=True)

    def add_recent(self, spec: str) -> None:
        """A URL that needs a password is left out."""
        if not is_url(spec) or public_name(spec) == spec:
            spec = _lasting(spec)
            self.recent = [spec, *(other for other in self.recent if other != spec)][:MOST_RECENT]

    def keep_settings(self, settings: Settings, typed: Settings, spec: str) -> None:
        """What was `typed` on the command line was meant for that start alone."""
        self.options_source = _lasting(spec)
        self.options = {}
        for name, option in declared_options(Settings).items():
            value = getattr(settings, name)
            if value not in (option.default, getattr(typed, name)) and name not in FLEETING:
                is_path = isinstance(option.kind, Text) and Path(value).is_file()
                self.options[name] = _lasting(value) if is_path else value

    def settings_for(self, spec: str, given: dict[str, Any]) -> Settings:
        """A command line with options means just what it says. Only `--device` mixes with memory."""
        settings = Settings.from_options(**given)
        typed = {name for name, value in given.items() if value is not None}
        if typed - {"device"}:
            return settings
        wanted = declared_options(Settings).keys() - set(FLEETING)
        if _lasting(spec) != self.options_source:
            wanted -= set(SHAPES)
        for name, value in self.options.items():
            if name in wanted:
                with suppress(UsageError, TypeError):  # one bad value does not cost the others
                    settings = replace(settings, **{name: value})
        return settings


def _lasting(spec: str) -> str:
    """A name that holds in any folder, and no password."""
    if is_url(spec):
        return public_name(spec)
    return str(Path(spec).absolute()) if spec and is_file(spec) else spec

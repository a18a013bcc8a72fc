"""Turns options back into the words of a command line."""

from typing import Any

from framehawk.settings import IMPLIED_DETECTORS
from framehawk.settings.declare import Option, Options, declared_options
from framehawk.settings.kinds import Flag, Repeated


def command_words(options: Options) -> list[str]:
    """The options that differ from their defaults. `shlex.join` makes a line of them."""
    declaring: Any = type(options)
    declared = declared_options(declaring)
    values = {name: value for name in declared if (value := getattr(options, name)) != declared[name].default}
    if "detector" not in values:  # these would switch to their own detector, which is not the one in use
        values = {
            name: value for name, value in values.items() if IMPLIED_DETECTORS.get(name) in (None, "cascade")
        }
    return [word for name, value in values.items() for word in _words(declared[name], value)]


def _words(option: Option, value: Any) -> list[str]:
    kind = option.kind
    if isinstance(kind, Flag):
        return [option.flag if value else "--no-" + option.flag[2:]]
    texts = map(kind.each.text, value) if isinstance(kind, Repeated) else [kind.text(value)]
    return [word for text in texts for word in (option.flag, text)]

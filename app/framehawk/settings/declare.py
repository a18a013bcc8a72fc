"""Declares an option once, for validation, the command line and the window alike."""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from framehawk.errors import UsageError
from framehawk.settings.kinds import Kind


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    kind: Kind
    group: str
    help: str

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    def parse(self, value: Any) -> Any:
        if value is None:
            return self.default
        try:
            return self.kind.parse(value)
        except ValueError as expected:
            raise UsageError(f"{self.flag} takes {expected}, not {value!r}.") from None


def option(default: Any, kind: Kind, group: str, help: str) -> Any:
    """A field of an `Options` dataclass."""
    return field(default=default, metadata={"kind": kind, "group": group, "help": help})


@dataclass(frozen=True, kw_only=True)
class Options:
    """Frozen, picklable values that are always valid, also after `dataclasses.replace`."""

    def __post_init__(self) -> None:
        own_class: Any = type(self)
        for name, declared in declared_options(own_class).items():
            object.__setattr__(self, name, declared.parse(getattr(self, name)))
        self.check()

    def check(self) -> None:
        """Raise `UsageError` if options contradict each other. Overrides call `super().check()`."""


@cache
def declared_options(options: Any) -> dict[str, Option]:
    """The options of an `Options` class, by name."""
    return {each.name: Option(each.name, each.default, **each.metadata) for each in fields(options)}

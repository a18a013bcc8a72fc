"""Declares an option once, for the command line, Python, project files and the window alike."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NoReturn, Self

from framehawk.errors import UsageError
from framehawk.project.kinds import Flag, Kind


def flag_of(name: str, value: object = None) -> str:
    return ("--no-" if value is False else "--") + name.replace("_", "-")


@dataclass(frozen=True)
class Option:
    default: Any
    kind: Kind
    group: str
    help: str
    title: str = ""  # in the window, if the name will not do
    unset: str = ""  # in the window, what leaving it out means, if that is not its default
    first_step: Any = None  # where an arrow key takes it from there
    is_per_model: bool = False  # one value cannot suit two models
    name: str = ""

    @property
    def flag(self) -> str:
        return flag_of(self.name)

    def parse(self, value: Any) -> Any:
        try:
            return self.kind.parse(value)
        except ValueError as expected:
            refused = "" if self.kind.is_secret else f", not {value!r:.200}"
            raise UsageError(f"{self.flag} takes {expected}{refused}.") from None

    def words(self, value: Any) -> list[str]:
        if isinstance(self.kind, Flag):
            return [flag_of(self.name, value)]
        return [word for text in self.kind.texts(value) for word in (self.flag, text)]


def option(default: Any, kind: Kind, group: str, help: str, **more: Any) -> Any:
    """An attribute of an `Options` class."""
    return Option(default, kind, group, help, **more)


class Options:
    """Frozen, valid values. An instance holds only what was given, and its class holds the defaults."""

    declared: ClassVar[dict[str, Option]] = {}

    def __init_subclass__(cls) -> None:
        cls.declared = {}
        for base in cls.__bases__:
            cls.declared |= getattr(base, "declared", {})
        for name, declared in list(vars(cls).items()):
            if isinstance(declared, Option):
                cls.declared[name] = replace(declared, name=name)
                setattr(cls, name, declared.default)

    def __init__(self, **given: Any) -> None:
        """`None` stands for an option that was left out."""
        for name, value in given.items():
            if name not in self.declared:
                raise UsageError(f"There is no option {name!r}.")
            if value is not None:
                vars(self)[name] = self.declared[name].parse(value)
        self.check()

    def check(self) -> None:
        """Raise `UsageError` if options contradict each other. Overrides call `super().check()`."""

    @property
    def given(self) -> Mapping[str, Any]:
        return vars(self)

    @classmethod
    def picked(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those that this class declares."""
        return {name: value for name, value in options.items() if name in cls.declared}

    def changed(self, **options: Any) -> Self:
        return type(self)(**{**self.given, **options})

    def without(self, *names: str) -> Self:
        return self.changed(**dict.fromkeys(self.given.keys() & set(names)))

    def words(self) -> list[str]:
        """As on a command line."""
        given = self.given
        return [
            word for name, each in self.declared.items() if name in given for word in each.words(given[name])
        ]

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is frozen; use changed({name}=...).")

    def __repr__(self) -> str:
        return (
            f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.given.items())})"
        )

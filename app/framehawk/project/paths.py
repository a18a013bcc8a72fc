"""How a stored project names its files and its secrets."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path

from framehawk.addresses import is_file, is_url, spec_text
from framehawk.addresses.urls import with_placeholders
from framehawk.errors import ProjectError

PREFIX = "FRAMEHAWK_"
PLACEHOLDER = re.compile(r"\$\{([^${}]*)\}")


def check_placeholders(text: str) -> None:
    for name in PLACEHOLDER.findall(text):
        if not re.fullmatch(rf"{PREFIX}\w+", name, re.ASCII):
            raise ProjectError(f"${{{name}}} is not allowed: only variables named {PREFIX}... are read.")


def from_environment(text: str) -> str:
    """With each `${FRAMEHAWK_NAME}` replaced by that variable."""

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        if name.startswith(PREFIX) and name not in os.environ:
            raise ProjectError(f"The environment variable {name} is not set, and the project needs it.")
        return os.environ[name] if name.startswith(PREFIX) else placeholder[0]

    return PLACEHOLDER.sub(value_of, text)


@dataclass(frozen=True)
class FromFolder:
    """Takes the paths in a stored project to ones that hold in the working folder."""

    origin: Path

    def __call__(self, path: str) -> str:
        check_placeholders(path)
        return self.joined(os.path.expanduser(from_environment(path)))  # noqa: PTH111 (Path raises on unknown users)

    def source(self, source: str) -> str:
        """Its placeholders stay until it is opened, so that saving it again stores no secret."""
        check_placeholders(source)
        if source.startswith("${") or not is_file(source):
            return source
        source = os.path.expanduser(source)  # noqa: PTH111
        is_pattern = glob.has_magic(source) and not os.path.lexists(self.origin / source)
        return spec_text(Path(self.joined(source, is_pattern)))

    def joined(self, path: str, is_pattern: bool = False) -> str:
        joined = str(Path(glob.escape(str(self.origin)) if is_pattern else self.origin, path))
        short = os.path.normpath(joined)
        return (
            short if os.path.realpath(short) == os.path.realpath(joined) else joined
        )  # `link/..` is not `.`


class ToFolder:
    """The reverse. `variables` collects the names that took the place of secrets."""

    origin = Path()

    def __init__(self, folder: Path) -> None:
        self.variables: dict[str, str] = {}
        self._folder = Path(os.path.realpath(folder))

    def __call__(self, path: str) -> str:
        """An absolute path stays, unless it leads into the folder and so may move with it."""
        if path.startswith(("~", "${")):
            return path
        relative = self.relative(path)
        return Path(path).as_posix() if Path(path).is_absolute() and relative.startswith("../") else relative

    def relative(self, path: str) -> str:
        real = Path(os.path.realpath(Path(path).parent), Path(path).name)
        if real.drive != self._folder.drive:
            return real.as_posix()
        relative = Path(os.path.relpath(real, self._folder)).as_posix()
        return f"./{relative}" if relative.startswith("~") else relative

    def source(self, source: str) -> str:
        if is_url(source):
            return with_placeholders(source, self._variable_for)
        if not is_file(source):
            return source
        moved = self(source)
        return moved if is_file(moved) else f"./{moved}"

    def _variable_for(self, kind: str, secret: str) -> str:
        name, number = PREFIX + kind, 1
        while self.variables.setdefault(name, secret) != secret:
            number += 1
            name = f"{PREFIX}{kind}_{number}"
        return name

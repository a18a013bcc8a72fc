"""argparse, as both commands use it."""

import argparse
from typing import Any, NoReturn

from framehawk.addresses.urls import without_secrets
from framehawk.errors import UsageError


class Parser(argparse.ArgumentParser):
    """It raises `UsageError`, and lets no option lose a value by being given twice."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        options |= {"allow_abbrev": False, "argument_default": argparse.SUPPRESS}
        super().__init__(*arguments, **options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        message = without_secrets(message)
        raise UsageError(f"{message[0].upper()}{message[1:]}; see {self.prog} --help.")


class _Once(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: str | None = None) -> None:
        value = self.const if self.nargs == 0 else value
        if vars(namespace).setdefault(self.dest, value) != value:
            raise UsageError(f"{option_string} is given more than once, or with its opposite; keep one.")

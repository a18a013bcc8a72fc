"""The window's words for what the command line calls by a flag."""

import re

from framehawk.project.options import Option
from framehawk.project.project import OPTIONS

FLAG = re.compile(r"(?<![^\s(])--(no-)?([a-z]+(?:-[a-z]+)*)\b")


def title_of(option: Option) -> str:
    """The label of its field, wherever that is."""
    return option.title or option.name.replace("_", " ").capitalize()


def in_users_words(message: str) -> str:
    """With each flag replaced by the label of its field."""

    def label(flag: re.Match[str]) -> str:
        option = OPTIONS.get(flag[2].replace("-", "_"))
        return f"“{title_of(option)}”{' off' if flag[1] else ''}" if option else flag[0]

    return FLAG.sub(label, message)

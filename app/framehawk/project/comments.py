"""Carries a person's comments over when a project file is written anew."""

import re
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.container import Container
from tomlkit.items import AoT, Array, Comment, Item, Table

Keys = tuple[str | int, ...]

COMMENT = re.compile(r"""(?:[^#"']|"(?:[^"\\]|\\.)*"|'[^']*')*(#.*)""")  # the first # outside a string


def with_comments(text: str, earlier: str) -> str:
    """Each comment of `earlier` goes with its key or table. If that is gone, it stands before the next."""
    document = tomlkit.parse(text)
    items = dict(_walk(document))
    above: list[str] = []
    for keys, old in _walk(tomlkit.parse(earlier)):
        if isinstance(old, Comment):
            above.append(old.trivia.comment)
            continue
        above += _within(old)
        if (new := items.get(keys)) is None:
            above += filter(None, [old.trivia.comment])
            continue
        new.trivia.indent += "".join(f"{comment}\n" for comment in above)
        new.trivia.comment_ws, new.trivia.comment = old.trivia.comment_ws, old.trivia.comment
        above = []
    return tomlkit.dumps(document) + "".join(f"{comment}\n" for comment in above)


def _walk(container: Container, path: Keys = ()) -> Iterator[tuple[Keys, Item]]:
    """The comments, headers and values, in the order of their lines."""
    for key, item in container.body:
        keys = (*path, key.key) if key else path
        if isinstance(item, AoT | Table):
            tables: Any = (
                {(*keys, number): each for number, each in enumerate(item.body)}
                if isinstance(item, AoT)
                else {keys: item}
            )
            for its_keys, table in tables.items():
                if not table.is_super_table():  # which has no line of its own
                    yield its_keys, table
                yield from _walk(table.value, its_keys)
        elif key or isinstance(item, Comment):
            yield keys, item


def _within(item: Item) -> list[str]:
    """The comments between the values of a list."""
    lines = item.as_string().splitlines() if isinstance(item, Array) else []
    return [comment[1] for line in lines if (comment := COMMENT.match(line))]

"""A project's parts as plain tables, which a project file and a stored analysis both hold."""

from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache, partial
from typing import Annotated, Any, Literal, Union

from pydantic import BaseModel, BeforeValidator, Discriminator, Field, Tag, ValidationError, create_model

from framehawk.addresses import spec_text
from framehawk.addresses.urls import without_secrets
from framehawk.errors import ProjectError, UsageError
from framehawk.project.inputs import Input, InputOptions
from framehawk.project.kinds import Flag, Kind, Mover, numbers, short_enough
from framehawk.project.limits import MOST_SOURCES
from framehawk.project.options import Options
from framehawk.project.paths import FromFolder, ToFolder
from framehawk.project.sections import SECTION_OF, SECTIONS, Permissions
from framehawk.project.specs import BY_MODEL_OPTION, BY_STORED_KIND, FAMILIES, DetectorSpec

VERSION = 1
STORED_SECTIONS = {name: options for name, options in SECTIONS.items() if options is not Permissions}

Table = dict[str, Any]


def to_tables(parts: Mapping[str, Any], move: ToFolder) -> Table:
    """`parts` are fields of a `Project`."""
    tables = {
        "sources": [
            {"path": move.source(each.source), **_table(each.options, move)}
            for each in parts.get("sources", ())
        ],
        "detectors": [{"kind": spec.kind, **_table(spec, move)} for spec in parts.get("detectors", ())],
        **{name: _table(parts[name], move) for name in STORED_SECTIONS if name in parts},
    }
    return {"version": VERSION} | {name: table for name, table in tables.items() if table}


def from_tables(tables: Table, move: FromFolder) -> dict[str, Any]:
    """Fields of a `Project`. Raises `ProjectError`, which names the key."""
    if (version := numbers(str(tables.get("version")), ",")[0]) > VERSION:
        raise ProjectError(
            f"It has format version {version:g}, and this Framehawk reads up to {VERSION}. Upgrade Framehawk."
        )
    try:
        valid: Any = _schema().model_validate(tables)
    except ValidationError as error:
        # A misspelt key explains a missing one.
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        raise ProjectError(without_secrets(_explained(first, tables))) from None
    return {
        "sources": tuple(
            Input(move.source(each.path), _options(InputOptions, each, move)) for each in valid.sources
        ),
        "detectors": tuple(_options(BY_STORED_KIND[each.kind], each, move) for each in valid.detectors),
        **{name: _options(kind, getattr(valid, name), move) for name, kind in STORED_SECTIONS.items()},
    }


def _table(options: Options, move: Mover) -> Table:
    declared = options.declared
    return {
        name: declared[name].kind.stored(declared[name].kind.moved(value, move))
        for name in declared
        if (value := options.given.get(name)) is not None
    }


def _options(kind: type[Options], valid: BaseModel | None, move: Mover) -> Any:
    given = {name: value for name, value in kind.picked(dict(valid or {})).items() if value is not None}
    try:
        return kind(**{name: kind.declared[name].kind.moved(value, move) for name, value in given.items()})
    except UsageError as error:
        raise ProjectError(str(error)) from None


@cache
def _schema() -> type[BaseModel]:
    source = _model(InputOptions, path=(Annotated[str, BeforeValidator(_source)], ...))
    detectors = tuple(
        Annotated[_model(family, kind=(Literal[kind], kind)), Tag(kind)]
        for kind, family in BY_STORED_KIND.items()
    )
    detector: Any = Annotated[Union[detectors], Discriminator(_kind_of)]  # noqa: UP007
    return _model(
        Options,
        version=(Annotated[int, Field(ge=1)], VERSION),
        sources=(list[source], Field([], max_length=MOST_SOURCES)),  # type: ignore[valid-type]
        detectors=(list[detector], []),
        **{name: (_model(options), None) for name, options in STORED_SECTIONS.items()},
    )


def _model(options: type[Options], **more: Any) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (Annotated[Any, BeforeValidator(partial(_parsed, each.kind))], None)
        for name, each in options.declared.items()
    }
    return create_model(options.__name__, __config__={"extra": "forbid"}, **fields, **more)


def _parsed(kind: Kind, value: Any) -> Any:
    if isinstance(value, bool) and not isinstance(kind, Flag):
        value = None  # which no kind takes, while True would pass for 1
    return kind.parse(value.isoformat() if hasattr(value, "isoformat") else value)  # TOML has bare times


def _source(value: Any) -> str:
    if type(value) not in (str, int) or value == "" or "\0" in str(value):
        raise ValueError("a file, folder, pattern, camera number or URL")
    return short_enough(spec_text(value))


def _kind_of(table: Any) -> str | None:
    """It may be left out where the model's key tells it."""
    if not isinstance(table, dict):
        return None
    implied = (BY_MODEL_OPTION[name].kind for name in table if name in BY_MODEL_OPTION)
    return str(table.get("kind") or next(implied, ""))


def _explained(error: Any, tables: Table) -> str:
    section, *place = map(_shortened, error["loc"])
    number = place.pop(0) if place and isinstance(place[0], int) else None
    family = BY_STORED_KIND[place.pop(0)] if section == "detectors" and place else None
    table = f"[{section}]" if number is None else f"[[{section}]] number {number + 1}"
    key = f"{place[0]} in {table}" if place else section if number is None else table
    match error["type"]:
        case "extra_forbidden" if place:
            own = InputOptions if section == "sources" else family or STORED_SECTIONS[section]
            valid = [*own.declared, *{"sources": ["path"], "detectors": ["kind"]}.get(section, [])]
            return f"There is no key {key}{_advice(place[0], valid, family)}"
        case "extra_forbidden":
            return f"There is no key {key}{_advice(section, list(_schema().model_fields), None)}"
        case "value_error":
            return f"{key} takes {error['ctx']['error']}, not {error['input']!r:.200}."
        case "missing":
            return f"{key} is missing."
        case "union_tag_invalid" | "union_tag_not_found":
            entry = tables[section][number]
            misspelt = [name for name in entry if name not in SECTION_OF] if isinstance(entry, dict) else []
            if misspelt and "kind" not in misspelt:
                advice = _advice(misspelt[0], ["kind", *BY_MODEL_OPTION], None)
                return f"There is no key {misspelt[0]} in {table}{advice}"
            advice = _nearest(_kind_of(entry) or "", list(FAMILIES))
            return f"{table} needs a kind, one of {', '.join(FAMILIES)}{advice}"
        case "too_long":
            return f"It has more than the limit of {error['ctx']['max_length']:,} {key}."
        case "list_type":
            return f"{key} must be a list of tables, each under [[{key}]]."
        case "model_type":
            return f"{key} must be a table of keys and values."
    return f"{key}: {error['msg']}."


def _shortened(key: Any) -> Any:
    return key[:100] if isinstance(key, str) else key


def _advice(key: str, valid: list[str], family: type[DetectorSpec] | None) -> str:
    if key == "cluster":
        return ". A cluster can run any code on this machine, so only --cluster can name one."
    if key in Permissions.declared:
        return f". A project file replaces nothing; add --{key} when you run it."
    if family and SECTION_OF.get(key) == "detection":
        return f", which is a {family.kind} detector."
    if key in SECTION_OF:
        return f"; it belongs in [{SECTION_OF[key]}]."
    return _nearest(key, valid)


def _nearest(word: str, valid: list[str]) -> str:
    close = get_close_matches(word[:100].lower(), valid, 1, cutoff=0.5)
    return f"; did you mean {close[0]}?" if close else "."

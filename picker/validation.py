"""Checking parsed input against a dataclass, with errors that say what to change."""

import dataclasses
import json
import types
import typing
from typing import TYPE_CHECKING, Any, TypeVar

from picker.errors import InvalidValueError, KeyPath
from picker.system.imports import load

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")

_EXPECTED = {
    "string_type": "text in quotes",
    "bool_type": "true or false, without quotes",
    "int_type": "a whole number",
    "float_type": "a number",
    "list_type": "a list, as in [...]",
    "dict_type": "a table",
    "dataclass_type": "a table",
}


_adapters: "dict[type, TypeAdapter[Any]]" = {}


def adapter(shape: type[T]) -> "TypeAdapter[T]":
    load("pydantic", "pydantic.type_adapter")
    from pydantic import TypeAdapter

    if shape not in _adapters:
        _adapters[shape] = TypeAdapter(shape)
    return _adapters[shape]


def validated(shape: type[T], value: object) -> T:
    """Raises InvalidValueError, which never repeats a value: it may be a key in the wrong place."""
    checker = adapter(shape)
    from pydantic import ValidationError

    try:
        as_json = json.dumps(value, default=lambda date: {"date": str(date)})
        return checker.validate_json(as_json, strict=True, extra="forbid")
    except ValidationError as invalid:
        # A misspelt key also leaves the right one missing, and the misspelling is the news.
        error = min(invalid.errors(), key=lambda error: error["type"] == "missing")
    key_path, kind = error["loc"], error["type"]
    if kind in ("extra_forbidden", "unexpected_keyword_argument"):
        cause = f"unknown key; {did_you_mean(str(key_path[-1]), _keys_at(shape, key_path[:-1]))}"
    elif kind == "missing":
        cause = "is required"
    elif kind in _EXPECTED:
        cause = f"must be {_EXPECTED[kind] if key_path else 'a JSON object'}"
    else:
        cause = error["msg"].replace("Input should", "must")
    raise InvalidValueError(key_path, cause)


def did_you_mean(typed: str, known: list[str]) -> str:
    """A clause that names the nearest of the known words, or all of them when none is near."""
    import difflib

    nearest = difflib.get_close_matches(typed.lower().replace("-", "_"), known, n=1, cutoff=0.5)
    if nearest:
        return f'did you mean "{nearest[0]}"?'
    return f"use one of {', '.join(known)}" if known else "none is taken here"


def _keys_at(shape: Any, key_path: KeyPath) -> list[str]:
    for key in key_path:
        if dataclasses.is_dataclass(shape):
            shape = typing.get_type_hints(shape)[str(key)]
        else:
            shape = typing.get_args(shape)[-1]  # the item of a list, or the value of a dict
        if isinstance(shape, types.UnionType):
            shape = typing.get_args(shape)[0]
    return [field.name for field in dataclasses.fields(shape)]

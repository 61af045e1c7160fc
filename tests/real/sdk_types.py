"""Whether a request fits the types of a vendor's official SDK, with no field to spare."""

from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Required, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

# OpenAI's types demand these, but its API has defaults for them, and its own agent leaves them out.
# So it is with a message's type. It also reads null as absent.
_DEFAULTED = {"annotations", "detail", "strict", "status", "id"}


def misfits(value, kind, place="body"):
    """Each place at which the value does not fit, with the reason."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Required, Annotated):
        return misfits(value, arguments[0], place)
    if origin in (Union, UnionType):
        return min((misfits(value, option, place) for option in _likely(value, arguments)), key=len)
    if origin is Literal:
        return [] if value in arguments else [f"{place}: {value!r} is not supported"]
    if kind in (object, Any):
        return []
    if is_typeddict(kind):
        return _misfit_fields(value, kind, place) if isinstance(value, dict) else [f"{place}: not an object"]
    if origin and issubclass(origin, Mapping):
        return [] if isinstance(value, dict) else [f"{place}: not an object"]
    if origin and issubclass(origin, Iterable):
        if not isinstance(value, list):
            return [f"{place}: not a list"]
        return [
            found for at, item in enumerate(value) for found in misfits(item, arguments[0], f"{place}[{at}]")
        ]
    accepted = (int, float) if kind is float else (kind,)
    return [] if type(value) in accepted else [f"{place}: {type(value).__name__} is the wrong type"]


def _misfit_fields(value, kind, place):
    fields = _fields(kind)
    required = {name for name, field in fields.items() if get_origin(field) is Required}
    if kind.__module__.startswith("openai"):
        required -= _DEFAULTED | ({"type"} if "role" in value else set())
        value = {name: item for name, item in value.items() if item is not None or name not in fields}
    found = [f"{place}.{name}: missing" for name in sorted(required - value.keys())]
    for name, item in value.items():
        where = f"{place}.{name}"
        found += misfits(item, fields[name], where) if name in fields else [f"{where}: unknown field"]
    return found


def _likely(value, options):
    """The members of a union that the value means to be, so that the complaint is about one of those."""
    if value is not None:
        options = [option for option in options if option is not NoneType]
    if isinstance(value, list):
        return [option for option in options if get_origin(option)] or options
    if not isinstance(value, dict):
        return options

    def has_its_tags(option):
        fields = _fields(option)
        return all(
            tag in fields and not misfits(value[tag], fields[tag]) for tag in ("type", "role") if tag in value
        )

    return [option for option in options if not is_typeddict(option) or has_its_tags(option)] or options


@cache
def _fields(kind):
    return get_type_hints(kind, include_extras=True)

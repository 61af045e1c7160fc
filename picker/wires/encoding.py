"""JSON and server-sent events as bytes, and values out of JSON that may hold anything."""

import json
import random
from binascii import crc32
from typing import Any

import orjson

from picker.errors import WireError
from picker.wires.neutral import Json

# What reading JSON of the wrong shape raises. Each way in turns these into a WireError, once.
MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)

_to_ascii = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def to_bytes(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        # Agents cut long output in the middle of a surrogate pair, and providers refuse the half too.
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")


def to_text(value: Any) -> str:
    return to_bytes(value).decode()


def event(data: Json) -> bytes:
    """Named by its type, on the wires whose events have one."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {_to_ascii(data)}\n\n".encode(errors="replace")


def raw_event(name: str | None, data: str) -> bytes:
    head = f"event: {name}\n" if name and name != "message" else ""
    lines = data.replace("\n", "\ndata: ")
    return f"{head}data: {lines}\n\n".encode(errors="replace")


def object_in(text: str | bytes) -> Json | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def request_in(body: bytes) -> Json | None:
    """Three times as fast as `object_in`, but it rounds a number of over 64 bits, so it reads no answer."""
    try:
        value = orjson.loads(body)
    except orjson.JSONDecodeError:
        return object_in(body)  # which takes half a surrogate pair
    return value if isinstance(value, dict) else None


def string(value: Any) -> str:
    """Null is empty."""
    if type(value) is str:
        return value
    if value is None:
        return ""
    raise TypeError(f"{type(value).__name__} where a string belongs")


def count(value: Any) -> int:
    if type(value) is str and value.isdecimal():
        value = float(value)
    return int(value) if type(value) in (int, float) and 0 < value < 1e12 else 0


def new_id(prefix: str) -> str:
    return f"{prefix}_{random.getrandbits(96):024x}"


def digest(text: str) -> str:
    """Eight characters that are the same in every request, so that a cached prefix stays the same."""
    return f"{crc32(text.encode(errors='replace')):08x}"


def untranslatable(what: str) -> WireError:
    return WireError(400, f"{what} cannot be translated for this model's provider")

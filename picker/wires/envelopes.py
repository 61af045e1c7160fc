"""Seals in an agent's own signature field, which it keeps and sends back. So the bridge keeps no state."""

from binascii import a2b_base64, b2a_base64
from collections.abc import Iterable
from typing import Any

from picker.wires.encoding import MISSHAPEN, request_in, to_bytes
from picker.wires.neutral import Seal, Thought

_MARK = b"picker-1:"  # nine bytes, so that its base64 does not depend on what follows
TAG = b2a_base64(_MARK, newline=False).decode()


def wrap(seals: Iterable[Seal]) -> str:
    return b2a_base64(_MARK + to_bytes({"seals": list(seals)}), newline=False).decode()


def is_envelope(signature: Any) -> bool:
    return isinstance(signature, str) and signature.startswith(TAG)


def unwrap(signature: Any) -> list[Thought]:
    """Nothing for a vendor's own signature, which is of no use on another wire, or for a damaged one."""
    if not is_envelope(signature):
        return []
    try:
        # Google's SDK decodes a signature, and encodes it again in the other alphabet.
        packed = a2b_base64(signature.replace("-", "+").replace("_", "/") + "==")
        return [Thought("", Seal(*row)) for row in (request_in(packed[len(_MARK) :]) or {})["seals"]]
    except MISSHAPEN:
        return []

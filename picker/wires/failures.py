"""Providers' errors: their cause, whatever shape it comes in, and whether it is a full context."""

import json
import re
from typing import Any

_LONGEST_CAUSE = 500
_LONGEST_PAGE = 20_000
_DEEPEST = 8
_OVERFLOW = (
    r"context[ _](length|window|size|limit)|prompt is too long|prompt too long|maximum prompt length"
    r"|input is too long|input token count.*exceeds|reduce the length of the messages"
    r"|exceeded model token limit|input tokens exceed|too large for model with"
)


def cause_of(body: bytes) -> str:
    return cause_in(body.decode(errors="replace"))


def cause_in(error: Any) -> str:
    """One printable line, in the provider's own words."""
    line = " ".join(_said(error, _DEEPEST)[: _LONGEST_CAUSE * 8].split())
    return "".join(filter(str.isprintable, line))[:_LONGEST_CAUSE]


def _said(error: Any, depth: int) -> str:
    if error is None or not depth:
        return ""
    if isinstance(error, str):
        if re.match(r"\s*<(!doctype|html)", error, re.IGNORECASE):
            return re.sub(r"(?is)<(head|style|script)\b.*?</\1>|<[^<>]*>", " ", error[:_LONGEST_PAGE])
        # Gateways quote their own provider's JSON as a string.
        try:
            return _said(json.loads(error), depth - 1) if error.lstrip()[:1] in ("{", "[") else error
        except (ValueError, RecursionError):
            return error
    if isinstance(error, list):
        return "; ".join(filter(None, (_said(item, depth - 1) for item in error[:8])))
    if not isinstance(error, dict):
        return str(error)
    # A plain `error` beside a message is only the name of the status.
    first = "error" if isinstance(error.get("error"), dict) else "message"
    keys = (first, "message", "error", "detail", "msg", "errors", "base_resp", "status_msg", "code", "type")
    said = next(filter(None, (_said(error.get(key), depth - 1) for key in dict.fromkeys(keys))), "")
    if isinstance(place := error.get("loc"), list):
        said = f"{'.'.join(map(str, place))}: {said}"
    metadata = error.get("metadata")
    raw = _said(metadata.get("raw"), depth - 1) if isinstance(metadata, dict) else ""
    return ": ".join(filter(None, (said, raw)))


def is_overflow(cause: str) -> bool:
    return re.search(_OVERFLOW, cause, re.IGNORECASE) is not None


def overflow_sizes(cause: str) -> tuple[int, int] | None:
    """The tokens sent and the most that fit, if the cause names both."""
    numbers = re.findall(r"(?<![\w.-])\d{4,8}(?![\w-])", re.sub(r"(?<=\d),(?=\d{3})", "", cause))
    sizes = sorted({int(number) for number in numbers[:2]})
    return (sizes[1], sizes[0]) if len(sizes) == 2 else None

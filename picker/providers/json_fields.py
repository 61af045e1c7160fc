"""Reading facts out of JSON that may hold anything. A bad value is unknown; a bad row is skipped."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import Any

from picker.catalog.levels import in_order

LONGEST_ID = 256
_HIGHEST_PRICE = 1000  # dollars per million tokens; o1-pro asks 600
_NOT_CHAT = (
    r"embed|rerank|whisper|transcribe|moderation|dall-e|realtime|orpheus"
    r"|(?:llama|prompt|safety|qwen3)-?guard|safeguard|content-safety|shieldgemma|mini-?lm|mpnet"
    r"|(?:^|[-_/.])(?:lyria|music|voyage|e5|gte|asr)(?:$|[-_:])"
    r"|(?:^|[-_/])(?:tts|stt|image|imagen|imagine|audio|speech|sora|veo|bge|babbage|davinci)(?:$|[-_:])"
)


def at(row: Any, path: str) -> Any:
    """The value at a dotted path, or None."""
    for key in path.split("."):
        if not isinstance(row, dict):
            return None
        row = row.get(key)
    return row


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def model_id(value: Any) -> str | None:
    """None for a wildcard row too, which names no model."""
    name = value.strip() if isinstance(value, str) else ""
    is_fit = 0 < len(name) <= LONGEST_ID and name.isprintable() and "*" not in name and name[0] not in "-:"
    return name if is_fit else None


def text(value: Any) -> str | None:
    if not isinstance(value, str):
        return None
    line = " ".join(value[:120].split())
    return line if line and line.isprintable() else None


def count(*values: Any) -> int | None:
    """The first that is a positive whole number."""
    for value in values:
        if type(value) in (int, float) and 1 <= value < 1e12:
            return int(value)
    return None


def flag(*values: Any) -> bool | None:
    for value in values:
        if isinstance(value, bool):
            return value
    return None


def holds(values: Any, wanted: str) -> bool | None:
    return wanted in values if isinstance(values, list) else None


def price(value: Any, tokens: int = 1) -> float | None:
    """Dollars per million tokens, from a price for so many. Routers say -1 for "it depends"."""
    if value is None:
        return None
    try:
        dollars = float(value) * 1_000_000 / tokens
    except (TypeError, ValueError, OverflowError):
        return None
    return round(dollars, 6) if math.isfinite(dollars) and dollars >= 0 else None


def believable(prices: list[float | None]) -> list[float | None]:
    """One model's prices, or none of them if any is so high that they must be in another unit."""
    return [None] * len(prices) if max(filter(None, prices), default=0) > _HIGHEST_PRICE else prices


def date(value: Any) -> str | None:
    """From an ISO date or a Unix time. Providers say 1970 for "unknown"."""
    if type(value) is int and 1e9 < value < 1e10:
        return datetime.fromtimestamp(value, UTC).date().isoformat()
    found = re.match(r"20\d\d-\d\d(-\d\d)?", value) if isinstance(value, str) else None
    return found[0] if found else None


def levels(efforts: Iterable[Any]) -> tuple[str, ...]:
    return in_order(["off" if effort == "none" else effort for effort in efforts])


@cache
def _not_chat() -> re.Pattern[str]:
    """Compiled on first use, which a start from cached lists never makes."""
    return re.compile(_NOT_CHAT)


def is_chat(model: str, inputs: Any = None, outputs: Any = None) -> bool | None:
    """Many lists say nothing of a model's kind, or call an embedding text, so its name counts too."""
    if holds(inputs, "text") is False or (isinstance(outputs, list) and outputs and "text" not in outputs):
        return False
    return False if _not_chat().search(model.lower()) else None

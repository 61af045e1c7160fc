"""Thinking levels."""

from collections.abc import Container
from typing import Literal, get_args

Level = Literal["off", "low", "medium", "high", "xhigh", "max"]
LEVELS: tuple[str, ...] = get_args(Level)
# What a model is taken to accept when nothing says otherwise.
DEFAULT_LEVELS = LEVELS[:4]


def in_order(levels: Container[str]) -> tuple[str, ...]:
    """The known levels among these, lowest first."""
    return tuple(level for level in LEVELS if level in levels)


def read_level(text: str, offered: tuple[str, ...]) -> str | None:
    """The offered level that the text names, by word or by a digit that counts from the lowest."""
    word = text.strip().lower()
    if len(word) == 1 and word in "0123456789" and offered:
        return offered[min(int(word), len(offered) - 1)]
    word = "medium" if word == "med" else word
    return word if word in offered else None

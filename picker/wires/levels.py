"""Thinking levels as wires spell them: an effort by name, or a budget of tokens."""

from typing import Any

from picker.catalog.levels import DEFAULT_LEVELS, LEVELS
from picker.wires.exchange import Target

BUDGETS = {"low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 30000}


def level_for(target: Target, own: str | None) -> str | None:
    """The agent's own level wins if the model takes it, since a person may change it in a terminal."""
    if target.level is None or target.forces_level:
        return target.level
    taken = DEFAULT_LEVELS if target.facts.levels is None else target.facts.levels
    return own if own in taken else target.level


def effort_of(level: str) -> str:
    return "none" if level == "off" else level


def level_of_effort(effort: Any) -> str | None:
    word = str(effort).lower()
    word = {"none": "off", "minimal": "low"}.get(word, word)
    return word if word in LEVELS else None


def level_of_budget(tokens: int | None) -> str | None:
    """None for Gemini's -1, which leaves it to the model."""
    if tokens is None or tokens < 0:
        return None
    return min(BUDGETS, key=lambda level: abs(BUDGETS[level] - tokens)) if tokens else "off"

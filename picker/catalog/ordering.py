"""The list's orders. "Best" comes from facts and use alone."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import Any, Literal

from picker.catalog.enrichment import Entry
from picker.catalog.filters import price_of

Sort = Literal["best", "price", "context", "date"]
# Sort -> (the fact, whether the largest comes first)
SORTS: dict[str, tuple[Callable[[Entry], Any], bool]] = {
    "price": (lambda entry: price_of(entry.facts), False),
    "context": (lambda entry: entry.facts.context, True),
    "date": (lambda entry: entry.facts.released, True),
}
# In a query, each does what a column's head does.
SORT_WORDS: dict[str, Sort] = {"cheapest": "price", "largest": "context", "newest": "date"}


def without_sort(text: str) -> tuple[str, Sort | None]:
    words = text.split()
    sorts = [SORT_WORDS[word.lower()] for word in words if word.lower() in SORT_WORDS]
    return (
        (" ".join(word for word in words if word.lower() not in SORT_WORDS), sorts[-1])
        if sorts
        else (text, None)
    )


def best_first(
    models: Mapping[str, Sequence[Entry]],
    first: Sequence[str],
    gateways: Container[str],
    overridden: Container[str],
) -> list[str]:
    """The identities: those in `first`, the current ones on direct routes, the rest, the deprecated.

    Within each of the last three, the newest leads. A model whose route is `overridden` stays among its maker's.
    """
    released = {identity: _released(copies) for identity, copies in models.items()}
    # An agent knows its vendor's latest model before any list gives that a date.
    undated = [
        name
        for name, copies in models.items()
        if copies[0].login and copies[0].aliases and not released[name]
    ]
    current: list[str] = []
    rest: list[str] = []
    deprecated: list[str] = []
    oldest_current: dict[str, str] = {}
    for identity in sorted(models, key=released.__getitem__, reverse=True):
        entry, date = models[identity][0], released[identity]
        provider = identity.partition(":")[0] if identity in overridden else entry.route.provider
        if entry.facts.deprecated:
            deprecated.append(identity)
        elif provider in gateways:
            rest.append(identity)
        else:
            if provider not in oldest_current:
                oldest_current[provider] = _year_before(date)
            is_current = date >= oldest_current[provider] or entry.facts.local or entry.aliases
            (current if is_current else rest).append(identity)
    chosen = [identity for identity in first if identity in models]
    return list(dict.fromkeys([*chosen, *undated, *current, *rest, *deprecated]))


def sorted_positions(entries: Sequence[Entry], sort: Sort, reverse: bool) -> list[int]:
    """Ties keep their order, and what is unknown comes last either way."""
    fact, largest_first = SORTS[sort]
    values = list(map(fact, entries))
    known = [position for position, value in enumerate(values) if value is not None]
    known.sort(key=values.__getitem__, reverse=largest_first != reverse)
    return known + [position for position, value in enumerate(values) if value is None]


def _released(copies: Sequence[Entry]) -> str:
    for entry in copies:
        if entry.facts.released:
            return entry.facts.released
    return ""


def _year_before(date: str) -> str:
    return date and f"{int(date[:4]) - 1}{date[4:]}"

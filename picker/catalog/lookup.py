"""Suggestions for a partial or mistyped name. Only an exact name ever launches."""

import heapq
from collections.abc import Collection

from picker.catalog.enrichment import Entry

_IGNORED = str.maketrans("", "", "-_./")


def _squashed(text: str) -> str:
    return text.lower().translate(_IGNORED)


def matching(query: str, entries: Collection[Entry]) -> list[Entry]:
    """The models whose id holds the query, ignoring case and `-_./`. A whole id or alias wins outright."""
    typed = query.strip()
    if named := [entry for entry in entries if entry.id == typed or typed in entry.aliases]:
        return named
    wanted = _squashed(typed)
    if not wanted:
        return []
    found = [
        entry for entry in entries if wanted in _squashed(entry.id) or wanted in map(_squashed, entry.aliases)
    ]
    exact = [entry for entry in found if entry.id.partition(":")[2] == typed]
    whole = [
        entry
        for entry in found
        if wanted in map(_squashed, (entry.id, entry.id.partition(":")[2], *entry.aliases))
    ]
    return exact or whole or [entry for entry in found if wanted in _squashed(entry.id)]


# Edit similarity is slow, so only those that share the most letter pairs with the name are compared.
_SHORTLIST = 120
_LONGEST_NAME = 80


def nearest_first(
    name: str, entries: Collection[Entry], limit: int, first: Collection[str] = ()
) -> list[Entry]:
    from difflib import SequenceMatcher

    typed = name.lower()[:_LONGEST_NAME]
    if not typed:
        return list(entries)[:limit]
    pairs = {typed[start : start + 2] for start in range(len(typed))}

    def shared_pairs(entry: Entry) -> float:
        if entry.aliases or entry.id in first:
            return len(pairs) + 1
        return sum(map(entry.id.lower().__contains__, pairs)) - len(entry.id) / 100

    matcher = SequenceMatcher(b=typed, autojunk=False)

    def likeness(spelling: str) -> float:
        matcher.set_seq1(spelling.lower())
        return matcher.ratio() + (0.25 if typed in spelling.lower() else 0)

    def distance(entry: Entry) -> tuple[bool, float]:
        spellings = {entry.id, entry.id.partition(":")[2], entry.id.rpartition("/")[2], *entry.aliases}
        return entry.id not in first, -max(map(likeness, spellings))

    shortlist = (
        entries if len(entries) <= _SHORTLIST else heapq.nlargest(_SHORTLIST, entries, key=shared_pairs)
    )
    return sorted(shortlist, key=distance)[:limit]

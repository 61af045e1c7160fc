"""Suggestions for a partial or mistyped name. Only an exact name ever launches."""

import heapq
from collections.abc import Collection
from functools import cache

from picker.catalog.enrichment import Entry
from picker.catalog.search import whole_name

_IGNORED = str.maketrans("", "", "-_./ ")


def _squashed(text: str) -> str:
    return text.lower().translate(_IGNORED)


def matching(query: str, entries: Collection[Entry]) -> list[Entry]:
    """The models whose id holds the query, ignoring case, spaces and `-_./`. A whole id or alias wins outright."""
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
    """Names that end with the words, then those that hold them, then the likest. Ties keep their order."""
    from difflib import SequenceMatcher

    words = whole_name(name[:_LONGEST_NAME])
    if not words:
        return list(entries)[:limit]
    typed = " ".join(words)
    pairs = {word[start : start + 2] for word in words for start in range(len(word))}

    def shared_pairs(entry: Entry) -> float:
        if entry.aliases or entry.id in first:
            return len(pairs) + 1
        return sum(map(entry.id.lower().__contains__, pairs)) - len(entry.id) / 100

    matcher = SequenceMatcher(b=typed, autojunk=False)

    @cache
    def likeness(stretch: tuple[str, ...]) -> float:
        matcher.set_seq1(" ".join(stretch))
        return matcher.ratio()

    def nearness(spelling: str) -> float:
        parts = whole_name(spelling)
        held = f" {' '.join(parts)}"
        if f" {typed}" in held:
            return 3 if held.endswith(f" {typed}") else 2
        # Word by word too: "sonet" is nearer to `claude-sonnet-5` than to `sonar`.
        stretches = (parts[start : start + len(words)] for start in range(len(parts)))
        bare = whole_name(spelling.split(":", 1)[-1].rpartition("/")[2])
        return max(map(likeness, (bare, *stretches)))

    def distance(entry: Entry) -> tuple[bool, float]:
        return entry.id not in first, -max(map(nearness, (entry.id, *entry.aliases)))

    if len(entries) > _SHORTLIST:
        shortlist = {entry.id for entry in heapq.nlargest(_SHORTLIST, entries, key=shared_pairs)}
        entries = [entry for entry in entries if entry.id in shortlist]
    return sorted(entries, key=distance)[:limit]

"""Finding models from part of a name. It suggests; only an exact name ever launches."""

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

"""Fuzzy search over id, name and alias.

Matches come in tiers, and within a tier in list order, so recents and favourites stay on top:

1. the query ends a name, from the start of a word: "gpt-5" finds `gpt-5` before `gpt-5-mini`;
2. every word starts a word: "mini" finds `o4-mini-high` before `gemini-pro`;
3. every word is there, anywhere;
4. its letters are there in order, tightest first: "cdlg" finds `coder-large`.

Results are lazy, because the window asks for one page and the last tier is the only slow one.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress, islice

from picker.catalog.enrichment import Entry

FILTERS: dict[str, Callable[[Entry], object]] = {
    "tools": lambda entry: entry.facts.tools,
    "vision": lambda entry: entry.facts.vision,
    "local": lambda entry: entry.facts.local,
    "thinking": lambda entry: entry.facts.levels,
    "free": lambda entry: entry.facts.input_price == 0 == entry.facts.output_price,
}
LONGEST_QUERY = 200
# Loose matches are ranked in batches, so that the first page never waits for a whole long list.
_LOOSE_BATCH = 200
_SEPARATORS = str.maketrans("-_./:", "     ")


def _plain(text: str) -> str:
    return text.lower().translate(_SEPARATORS)


def _words(query: str) -> list[str]:
    return [word for typed in query[:LONGEST_QUERY].split() if (word := _plain(typed).strip())]


def _letters_in_order(word: str) -> re.Pattern[str]:
    """Within one field. Each gap stops at the next wanted letter, so the match never backtracks."""
    first, *rest = map(re.escape, word.replace(" ", ""))
    return re.compile(f"{first}" + "".join(f"[^{letter}\t]*+{letter}" for letter in rest))


class SearchIndex:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._texts = [
            _plain("\t ".join(("", entry.id, entry.facts.name or "", *entry.aliases, "")))
            for entry in entries
        ]
        self._providers = {_plain(name): name for name in {entry.route.provider for entry in entries}}

    def search(self, query: str) -> Iterator[int]:
        """Positions in the list, best first."""
        texts = self._texts
        rows: Sequence[int] = range(len(texts))
        words = []
        for word in _words(query):
            if has_it := self._filter(word):
                rows = [row for row in rows if word in texts[row] or has_it(self._entries[row])]
            else:
                words.append(word)
        if not words:
            yield from rows
            return
        whole = rows
        for word in sorted(words, key=len, reverse=True):
            whole = [row for row in whole if word in texts[row]]
        ending, starts = f" {' '.join(words)}\t", [f" {word}" for word in words]
        given = set()
        for tier in (self._holding([ending], whole), self._holding(starts, whole), whole):
            for row in tier:
                if row not in given:
                    given.add(row)
                    yield row
        yield from self._loose(words, rows, given)

    def _filter(self, word: str) -> Callable[[Entry], object] | None:
        if provider := self._providers.get(word):
            return lambda entry: entry.route.provider == provider
        return FILTERS.get(word)

    def _holding(self, parts: list[str], rows: Iterable[int]) -> Iterable[int]:
        if not parts:
            return rows
        texts, part = self._texts, parts[0]
        return self._holding(parts[1:], (row for row in rows if part in texts[row]))

    def _loose(self, words: list[str], rows: Sequence[int], given: set[int]) -> Iterator[int]:
        texts = self._texts
        patterns = [_letters_in_order(word) for word in words]
        # A plain scan for a letter is many times cheaper than the pattern, so the rarest go first.
        sample = texts[:: len(texts) // 64 + 1]
        letters = set("".join(words)) - {" "}
        counts = sorted((sum(letter in text for text in sample), letter) for letter in letters)
        for count, letter in counts[:3]:
            if count < len(sample) * 0.7:
                rows = [row for row in rows if letter in texts[row]]
        found: Iterator[int] = compress(rows, map(patterns[0].search, map(texts.__getitem__, rows)))
        for pattern in patterns[1:]:
            found = self._matching(pattern, found)
        fresh = (row for row in found if row not in given)
        while batch := list(islice(fresh, _LOOSE_BATCH)):
            yield from sorted(batch, key=lambda row: sum(len(p.findall(texts[row])[0]) for p in patterns))

    def _matching(self, pattern: re.Pattern[str], rows: Iterable[int]) -> Iterator[int]:
        return (row for row in rows if pattern.search(self._texts[row]))


def matched_positions(query: str, text: str) -> set[int]:
    """The letters of a shown text to mark."""
    plain = _plain(text)
    marked: set[int] = set()
    for word in _words(query):
        start = f" {plain}".find(f" {word}")
        start = plain.find(word) if start < 0 else start
        if start >= 0:
            marked.update(range(start, start + len(word)))
        elif word not in FILTERS and (found := _letters_in_order(word).search(plain)):
            position = found.start() - 1
            for letter in word.replace(" ", ""):
                position = plain.index(letter, position + 1)
                marked.add(position)
    return marked

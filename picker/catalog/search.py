"""Fuzzy search over id, name and alias.

Matches come in tiers, and within a tier in list order, so recents and favourites stay on top:

1. the query ends a name, from the start of a word: "gpt-5" finds `gpt-5` before `gpt-5-mini`;
2. every word starts a word: "mini" finds `o4-mini-high` before `gemini-pro`;
3. every word is there, anywhere;
4. if nothing else matches, its letters are there in order, tightest first: "cdlg" finds `coder-large`.

Results are lazy, because the window asks for one page and the last tier is the only slow one.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from picker.catalog.enrichment import Entry
from picker.catalog.filters import LONGEST_QUERY, read_query

Words = tuple[str, ...]
# Loose matches are ranked in batches, so that the first page never waits for a whole long list.
_LOOSE_BATCH = 100
_SEPARATORS = str.maketrans("-_./:", "     ")


def _plain(text: str) -> str:
    return text.lower().translate(_SEPARATORS)


def _words(query: str) -> Words:
    return tuple(word for typed in query[:LONGEST_QUERY].split() if (word := _plain(typed).strip()))


def _letters_in_order(word: str) -> re.Pattern[str]:
    """Within one field. Each gap stops at the next wanted letter, so the match never backtracks."""
    first, *rest = map(re.escape, word.replace(" ", ""))
    return re.compile(f"{first}" + "".join(f"[^{letter}\t]*+{letter}" for letter in rest))


def searched_text(copies: Sequence[Entry]) -> str:
    """Each field between tabs, and after a space as every word is."""
    fields = [""]
    for entry in copies:
        fields += entry.id, entry.facts.name or "", *entry.aliases
    return _plain("\t ".join(fields) + "\t ")


def whole_name(text: str) -> Words:
    """Equal for two spellings of one name."""
    return tuple(_plain(text).split())


def whole_names(entry: Entry) -> set[Words]:
    """Its id and its name, without the provider, maker or tag."""
    model = entry.id.partition(":")[2].rpartition("/")[2]
    name = (entry.facts.name or model).rpartition(": ")[2]
    return set(map(whole_name, (model, model.partition(":")[0], name)))


class NameIndex:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def search(self, text: str, rows: Iterable[int], *, in_order: bool = False) -> Iterator[int]:
        """Those of the rows that match, best first. `in_order` keeps a sort instead."""
        words = _words(text)
        if not words:
            yield from rows
            return
        rows = list(rows)
        whole = list(self._holding(words, rows))
        if not whole:
            yield from self._loose(words, rows)
            return
        ending, starts = f" {' '.join(words)}\t", [f" {word}" for word in words]
        better = () if in_order else (self._holding([ending], whole), self._holding(starts, whole))
        given = set()
        for row in chain(*better, whole):
            if row not in given:
                given.add(row)
                yield row

    def rows_with(self, word: str) -> Iterable[int]:
        return self._holding([f" {word}"], range(len(self._texts)))

    def _holding(self, parts: Sequence[str], rows: Iterable[int]) -> Iterable[int]:
        if not parts:
            return rows
        texts, part = self._texts, parts[0]
        return self._holding(parts[1:], (row for row in rows if part in texts[row]))

    def _loose(self, words: Words, rows: Iterable[int]) -> Iterator[int]:
        texts = self._texts
        patterns = [_letters_in_order(word) for word in words]
        # A plain scan for a letter is many times cheaper than the pattern, so the rarest go first.
        sample = texts[:: len(texts) // 64 + 1]
        letters = set("".join(words)) - {" "}
        counts = sorted((sum(letter in text for text in sample), letter) for letter in letters)
        rare = [letter for count, letter in counts[:3] if count < len(sample) * 0.7]
        rows = iter(self._holding(rare, rows))
        for pattern in patterns:
            rows = self._matching(pattern, rows)
        while batch := list(islice(rows, _LOOSE_BATCH)):
            yield from sorted(batch, key=lambda row: sum(len(p.findall(texts[row])[0]) for p in patterns))

    def _matching(self, pattern: re.Pattern[str], rows: Iterable[int]) -> Iterator[int]:
        texts, search = self._texts, pattern.search
        return (row for row in rows if search(texts[row]))


def matched_spans(query: str, text: str) -> list[tuple[int, int]]:
    """The stretches of a shown text to mark, from left to right."""
    plain = _plain(text)
    marked = bytearray(len(plain))
    for word in _words(read_query(query).text):
        start = f" {plain}".find(f" {word}")
        start = plain.find(word) if start < 0 else start
        if start >= 0:
            marked[start : start + len(word)] = b"x" * len(word)
        elif found := _letters_in_order(word).search(plain):
            position = found.start() - 1
            for letter in word.replace(" ", ""):
                position = plain.index(letter, position + 1)
                marked[position] = ord("x")
    return [run.span() for run in re.finditer(b"x+", marked)]

"""Fuzzy search over id, name and alias.

Matches come in tiers, and within a tier in list order, so recents and favourites stay on top:

1. the query ends a name, from the start of a word: "gpt-5" finds `gpt-5` before `gpt-5-mini`;
2. every word starts a word: "mini" finds `o4-mini-high` before `gemini-pro`;
3. every word is there, anywhere;
4. if nothing else matches, its letters are there in order, tightest first: "cdlg" finds `coder-large`.

A provider's name counts only from its first letter: "llama" does not find all of `ollama:`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

from picker.catalog.enrichment import Entry
from picker.catalog.filters import LONGEST_QUERY
from picker.catalog.row_sets import RowSet
from picker.catalog.text_bits import Places, TextBits, after

Words = tuple[str, ...]
Span = tuple[int, int]
# Loose matches are ranked in batches, so that the first page never waits for a whole long list.
_LOOSE_BATCH = 100
_SEPARATORS = "-_./:\n"
_TO_SPACES = str.maketrans(_SEPARATORS, " " * len(_SEPARATORS))
_BYTES_TO_SPACES = bytes.maketrans(_SEPARATORS.encode(), b" " * len(_SEPARATORS))


def _plain(text: str) -> str:
    return text.lower().translate(_TO_SPACES)


@lru_cache(1)  # each row that is painted asks for the same
def _words(query: str) -> Words:
    return tuple(word for typed in query[:LONGEST_QUERY].split() if (word := _plain(typed).strip()))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _searched_text(copies: Sequence[Entry]) -> bytes:
    """Each field ends in a tab, and comes after a space as every word does. A vertical tab announces an id."""
    text = b""
    for model_id, _, facts, aliases, _, _ in copies:
        text += _field(f"\v {model_id}")
        for name in (facts.name, *aliases):
            # Most names only repeat the end of the id.
            if name and (field := _field(f" {name}")) not in text:
                text += field
    return text


def _field(text: str) -> bytes:
    return text.lower().encode(errors="replace").translate(_BYTES_TO_SPACES) + b"\t"


def whole_name(text: str) -> Words:
    """Equal for two spellings of one name."""
    return tuple(_plain(text).split())


def whole_names(entry: Entry) -> set[Words]:
    """Its id and its name, without the provider, maker or tag."""
    model = entry.id.partition(":")[2].rpartition("/")[2]
    name = (entry.facts.name or model).rpartition(": ")[2]
    return set(map(whole_name, (model, model.partition(":")[0], name)))


class NameIndex:
    def __init__(self, rows: Sequence[Sequence[Entry]]) -> None:
        """Each row is a model's copies."""
        self._texts = list(map(_searched_text, rows))
        self._bits = bits = TextBits(self._texts)
        self._fields = bits.apart_from(b"\t\n")
        self._word_starts = bits.spelled(b" ") << 1
        inside_providers = after(bits.spelled(b"\v ") << 1 & (words := bits.apart_from(b" \t\n")), words)
        self._starts = bits.everywhere ^ inside_providers

    def search(self, text: str, among: RowSet, *, in_order: bool = False) -> tuple[RowSet, Iterator[int]]:
        """The rows that match, and the same lazily and best first. `in_order` keeps a sort instead."""
        words = _words(text)
        if not words:
            return among, iter(among)
        if found := among & self._holding(words, self._starts):
            return found, iter(found) if in_order else self._in_tiers(words, found)
        found = among & RowSet.of_flags(self._bits.texts_with(*map(self._spread_out, words)))
        return found, iter(found) if in_order else self._tightest_first(words, iter(found))

    def rows_with(self, word: str) -> RowSet:
        return self._holding([word], self._word_starts)

    def _holding(self, words: Iterable[str], starts: Places) -> RowSet:
        places = [self._bits.spelled(_encoded(word), starts) for word in words]
        return RowSet.of_flags(self._bits.texts_with(*places)) if all(places) else RowSet()

    def _spread_out(self, word: str) -> Places:
        """Where its letters have all come, in order and within one field."""
        first, *rest = map(_encoded, word.replace(" ", ""))
        places = self._bits.spelled(first, self._starts)
        for letter in rest:
            places = self._bits.spelled(letter, after(places, self._fields))
        return places

    def _in_tiers(self, words: Words, found: RowSet) -> Iterator[int]:
        for wanted in ([" ".join(words) + "\t"], words):
            tier = found & self._holding(wanted, self._word_starts)
            yield from tier
            found -= tier
        yield from found

    def _tightest_first(self, words: Words, rows: Iterator[int]) -> Iterator[int]:
        def spread(row: int) -> int:
            fields = self._texts[row].decode().split("\t")
            return sum(_spread(word, fields) for word in words)

        while batch := list(islice(rows, _LOOSE_BATCH)):
            yield from sorted(batch, key=spread)


def _spread(word: str, fields: Iterable[str]) -> int:
    """How far apart its letters lie in the first field that has them."""
    spans = next(filter(None, (_spans_of(word, field) for field in fields)), [(0, 0)])
    return spans[-1][1] - spans[0][0]


def is_matched(names: str, text: str) -> bool:
    """Whether the text alone accounts for every word."""
    plain = _plain(text)
    return all(_spans_of(word, plain) for word in _words(names))


def matched_spans(names: str, text: str) -> list[Span]:
    """The stretches of a shown text to mark, from left to right. `names` is a query without its filters."""
    plain = _plain(text)
    joined: list[Span] = []
    for start, end in sorted(span for word in _words(names) for span in _spans_of(word, plain)):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def _spans_of(word: str, plain: str) -> list[Span]:
    start = f" {plain}".find(f" {word}")
    if start >= 0 or (start := plain.rfind(word)) >= 0:
        return [(start, start + len(word))]
    spans, end = [], 0
    for letter in word.replace(" ", ""):
        if not (end := plain.find(letter, end) + 1):
            return []
        spans.append((end - 1, end))
    return spans

"""A query's filters. Each tests a fact, never a word in a name, and an unknown fact passes none."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.facts import Facts
from picker.catalog.makers import FAMILIES, maker_of
from picker.catalog.row_sets import RowSet

LONGEST_QUERY = 200
Fact = Callable[[Entry], Hashable]


class Filter(NamedTuple):
    fact: Fact
    accepts: Callable[[Any], object] = bool

    def passes(self, entry: Entry) -> bool:
        return bool(self.accepts(self.fact(entry)))


def _input_price(entry: Entry) -> float | None:
    price = price_of(entry.facts)
    return price[0] if price else None


def _is_free(entry: Entry) -> bool:
    return price_of(entry.facts) == (0, 0)


_context, _provider = attrgetter("facts.context"), attrgetter("route.provider")
FILTERS = {
    "tools": Filter(attrgetter("facts.tools")),
    "vision": Filter(attrgetter("facts.vision")),
    "thinking": Filter(attrgetter("facts.levels")),
    "local": Filter(attrgetter("facts.local")),
    "free": Filter(_is_free),
}
_SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">=": operator.ge, ">": operator.gt}
_SIGN, _NUMBER = "(<=|>=|<|>|=)", r"(\d+\.?\d*|\.\d+)"
_CONTEXT = re.compile(rf"(?:ctx|context){_SIGN}{_NUMBER}([km]?)")
_PRICE = re.compile(rf"price{_SIGN}\$?{_NUMBER}")
# Three digits of millions, as in `gemma-3-270m`, count a model's weights.
_BARE_SIZE = re.compile(r"(\d+k|\d\d?(?:\.\d+)?m)\+?")
_UNFINISHED = re.compile(rf"(?:ctx|context|price){_SIGN}[$.]?")
_SPACED_SIGN = re.compile(rf"\b(ctx|context|price)\s*{_SIGN}\s*(?=[\d$.])", re.IGNORECASE)


class Query(NamedTuple):
    text: str  # what is left to look for in names
    filters: dict[str, Filter]  # by their words, in lower case
    mistakes: list[str]  # comparisons that cannot be read; they are left out of the search


def read_query(query: str, providers: Container[str] = ()) -> Query:
    words, filters, mistakes = [], {}, []
    for typed in _words(query):
        word = typed.lower()
        if found := FILTERS.get(word) or _comparison(word) or _on_provider(word, providers):
            filters[word] = found
        elif _UNFINISHED.match(word):
            mistakes.append(typed)
        else:
            words.append(typed)
    return Query(" ".join(words), filters, mistakes)


def toggled(query: str, word: str) -> str:
    """The query with a filter added, or taken out if it is there."""
    words = _words(query)
    others = [typed for typed in words if typed.lower() != word]
    return " ".join(others if others != words else [*words, word])


def price_of(facts: Facts) -> tuple[float, float] | None:
    """Dollars per million tokens, in and out. What runs on this computer is free unless it has a price."""
    if facts.input_price is None or facts.output_price is None:
        return (0, 0) if facts.local else None
    return facts.input_price, facts.output_price


def _words(query: str) -> list[str]:
    return _SPACED_SIGN.sub(r"\1\2", query[:LONGEST_QUERY]).split()


def _comparison(word: str) -> Filter | None:
    if size := _BARE_SIZE.fullmatch(word):
        word = f"ctx>={size[1]}"
    if found := _CONTEXT.fullmatch(word):
        return _context_filter(_SIGNS[found[1]], float(found[2]), ["", "k", "m"].index(found[3]))
    if found := _PRICE.fullmatch(word):
        compare, dollars = _SIGNS[found[1]], float(found[2])
        return Filter(_input_price, lambda price: price is not None and compare(price, dollars))
    return None


def _context_filter(compare: Callable[[float, float], bool], number: float, power: int) -> Filter:
    # People say "128k" for 128,000 and for 131,072.
    size, binary = round(number * 1000**power), number * 1024**power
    return Filter(_context, lambda held: held and compare(size if held == binary else held, size))


def _on_provider(name: str, providers: Container[str]) -> Filter | None:
    if name not in providers:
        return None
    if name in FAMILIES:  # "deepseek r1" asks for a model, wherever it runs
        return Filter(_provider_and_maker, lambda names: name in names)
    return Filter(_provider, lambda provider: provider.lower() == name)


def _provider_and_maker(entry: Entry) -> tuple[str, str]:
    return entry.route.provider, maker_of(entry.id)


class FactIndex:
    """Each fact as a column. A long list has few different values, and a filter looks at each of them once."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._columns: dict[Fact, tuple[list[Hashable], str]] = {}

    def passing(self, wanted: Filter) -> RowSet:
        values, column = self.column(wanted.fact)
        verdicts = bytes(map(bool, map(wanted.accepts, values)))
        return RowSet.of_flags(column.translate(verdicts).encode())

    def column(self, fact: Fact) -> tuple[list[Hashable], str]:
        """The fact's different values, and a character for each entry that numbers its own among them."""
        if fact not in self._columns:
            numbers: defaultdict[Hashable, str] = defaultdict(map(chr, count()).__next__)
            column = "".join(map(numbers.__getitem__, map(fact, self._entries)))
            self._columns[fact] = list(numbers), column
        return self._columns[fact]

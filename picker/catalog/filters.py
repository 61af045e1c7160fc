"""A query's filters. Each tests a fact, never a word in a name, and an unknown fact passes none."""

import operator
import re
from collections.abc import Callable, Container
from typing import NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.facts import Facts
from picker.catalog.makers import FAMILIES, maker_of

LONGEST_QUERY = 200
Test = Callable[[Entry], object]
FILTERS: dict[str, Test] = {
    "tools": lambda entry: entry.facts.tools,
    "vision": lambda entry: entry.facts.vision,
    "thinking": lambda entry: entry.facts.levels,
    "local": lambda entry: entry.facts.local,
    "free": lambda entry: price_of(entry.facts) == (0, 0),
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
    filters: dict[str, Test]  # by their words, in lower case
    mistakes: list[str]  # comparisons that cannot be read; they are left out of the search


def read_query(query: str, providers: Container[str] = ()) -> Query:
    words, filters, mistakes = [], {}, []
    for typed in _words(query):
        word = typed.lower()
        if test := FILTERS.get(word) or _comparison(word) or _on_provider(word, providers):
            filters[word] = test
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


def _comparison(word: str) -> Test | None:
    if size := _BARE_SIZE.fullmatch(word):
        word = f"ctx>={size[1]}"
    if found := _CONTEXT.fullmatch(word):
        return _context_test(_SIGNS[found[1]], float(found[2]), ["", "k", "m"].index(found[3]))
    if found := _PRICE.fullmatch(word):
        compare, dollars = _SIGNS[found[1]], float(found[2])
        return lambda entry: (price := price_of(entry.facts)) and compare(price[0], dollars)
    return None


def _context_test(compare: Callable[[float, float], bool], number: float, power: int) -> Test:
    # People say "128k" for 128,000 and for 131,072.
    size, binary = round(number * 1000**power), number * 1024**power
    return lambda entry: (held := entry.facts.context) and compare(size if held == binary else held, size)


def _on_provider(name: str, providers: Container[str]) -> Test | None:
    if name not in providers:
        return None
    if name in FAMILIES:  # "deepseek r1" asks for a model, wherever it runs
        return lambda entry: (
            entry.route.provider == name or (name in entry.id.lower() and maker_of(entry.id) == name)
        )
    return lambda entry: entry.route.provider.lower() == name

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.catalog.levels import read_level
from picker.catalog.row_sets import RowSet
from picker.catalog.search import NameIndex, matched_spans
from picker.providers.builtins import FAMILIES, newest_of_family
from tests.catalog.kit import entry

ENTRIES = [
    entry("google:gemini-pro", vision=True),
    entry("openai:gpt-5-mini", tools=True),
    entry("openai:gpt-5", tools=True),
    entry("openai:o4-mini-high"),
    entry(
        "anthropic:claude-sonnet-5", ("smart",), "openrouter", name="Claude Sonnet 5", tools=True, vision=True
    ),
    entry("lab:cold-dark-long-night"),
    entry("lab:coder-large"),
    entry("ollama:qwen3:8b", local=True),
]


def positions(entries, text):
    return list(NameIndex([[one] for one in entries]).search(text, RowSet.of_flags(b"\1" * len(entries)))[1])


def found(query):
    return [ENTRIES[row].id for row in positions(ENTRIES, query)]


@pytest.mark.parametrize(
    ("query", "winner", "runner_up"),
    [
        ("gpt-5", "openai:gpt-5", "openai:gpt-5-mini"),
        ("mini", "openai:gpt-5-mini", "openai:o4-mini-high"),
        ("cdlg", "lab:coder-large", "lab:cold-dark-long-night"),
        ("GPT 5", "openai:gpt-5", "openai:gpt-5-mini"),
    ],
)
def test_ranking(query, winner, runner_up):
    assert found(query)[:2] == [winner, runner_up]


def test_an_alias_is_searched_too():
    assert (found("smart"), found("zzz")) == (["anthropic:claude-sonnet-5"], [])


@given(st.text(max_size=12) | st.text("gpt-5 min[]\\^", max_size=8))
def test_any_text_is_searched_as_text(query):
    results = found(query)
    assert len(results) == len(set(results))
    assert all(0 <= start < end <= len(name) for name in results for start, end in matched_spans(query, name))


def test_loose_matches_come_only_when_nothing_else_matches():
    entries = [entry("lab:one-t-w-o"), entry("lab:xonetwo"), entry("lab:one")]
    assert positions(entries, "one two") == [1]
    assert positions(entries[::2], "one two") == [0]


def test_marks_prefer_the_start_of_a_word():
    assert matched_spans("mini", "gemini-mini") == [(7, 11)]
    assert matched_spans("gem ini", "gemxini") == [(0, 3), (4, 7)]
    assert matched_spans("ana", "x-banda") == [(3, 5), (6, 7)]
    assert matched_spans("llama", "ollama:codellama") == [(11, 16)]
    assert matched_spans("codl", "coder-large") == [(0, 3), (6, 7)]


def test_an_alias_follows_the_highest_version():
    models = ["claude-opus-4-20250514", "claude-opus-4-10", "claude-opus-4-9", "claude-opus-4-10-20270101"]
    assert newest_of_family(FAMILIES["opus"].partition(":")[2], models) == "claude-opus-4-10"


@pytest.mark.parametrize(
    ("text", "level"),
    [
        (" HIGH ", "high"),
        ("med", "medium"),
        ("0", "low"),
        ("9", "high"),
        ("max", None),
        ("x", None),
        ("", None),
        ("12", None),
    ],
)
def test_levels_are_read_but_never_rounded(text, level):
    assert read_level(text, ("low", "medium", "high")) == level

import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.catalog.enrichment import Entry
from picker.catalog.facts import Facts
from picker.catalog.levels import read_level
from picker.catalog.lookup import matching, nearest_first
from picker.catalog.routes import Route
from picker.catalog.search import SearchIndex, matched_spans
from picker.providers.builtins import FAMILIES, newest_of_family


def entry(model_id, aliases=(), via=None, **facts):
    provider, _, model = model_id.partition(":")
    return Entry(model_id, Route(via or provider, model), Facts(**facts), aliases, ())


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


def found(query):
    return [ENTRIES[row].id for row in SearchIndex(ENTRIES).search(query)]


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


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("smart", ["anthropic:claude-sonnet-5"]),
        ("tools vision", ["anthropic:claude-sonnet-5"]),
        ("tools mini", ["openai:gpt-5-mini"]),
        ("local", ["ollama:qwen3:8b"]),
        ("openrouter", ["anthropic:claude-sonnet-5"]),
        ("zzz", []),
    ],
)
def test_aliases_and_filters(query, expected):
    assert found(query) == expected


@given(st.text(max_size=12) | st.text("gpt-5 min[]\\^", max_size=8))
def test_any_text_is_searched_as_text(query):
    results = found(query)
    assert len(results) == len(set(results))
    assert all(0 <= start < end <= len(name) for name in results for start, end in matched_spans(query, name))


@given(
    st.lists(
        st.sampled_from(
            ["g", "gp", "gpt", "gpt m", "mini", "tool", "tools", "tools m", "lab", "la", "c l", ""]
        )
    )
)
def test_earlier_searches_never_change_a_later_one(queries):
    index = SearchIndex(ENTRIES)
    for query in queries:
        assert [ENTRIES[row].id for row in index.search(query)] == found(query)


def test_marks_prefer_the_start_of_a_word():
    assert matched_spans("mini", "gemini-mini") == [(7, 11)]
    assert matched_spans("codl", "coder-large") == [(0, 3), (6, 7)]


def test_the_nearest_is_found_in_a_long_list():
    many = [entry(f"lab:model-{number}") for number in range(3000)] + ENTRIES
    assert nearest_first("coder-lagre", many, 50)[0].id == "lab:coder-large"
    assert nearest_first("smrat", many, 50)[0].id == "anthropic:claude-sonnet-5"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("gpt-5", ["openai:gpt-5"]),
        ("GPT_5.Mini", ["openai:gpt-5-mini"]),
        ("gpt", ["openai:gpt-5-mini", "openai:gpt-5"]),
        ("smart", ["anthropic:claude-sonnet-5"]),
        ("-./", []),
    ],
)
def test_resolve_lets_a_whole_name_win(query, expected):
    assert [match.id for match in matching(query, ENTRIES)] == expected


def test_an_alias_follows_the_highest_version():
    models = ["claude-opus-4-20250514", "claude-opus-4-10", "claude-opus-4-9", "claude-opus-4-10-20270101"]
    assert newest_of_family(FAMILIES["opus"].partition(":")[2], models) == "claude-opus-4-10"


@pytest.mark.parametrize(
    ("text", "level"), [(" HIGH ", "high"), ("med", "medium"), ("0", "low"), ("9", "high"), ("max", None)]
)
def test_levels_are_read_but_never_rounded(text, level):
    assert read_level(text, ("low", "medium", "high")) == level

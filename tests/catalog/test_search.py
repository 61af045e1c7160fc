import pytest
from hypothesis import given
from hypothesis import strategies as st

from picker.catalog.levels import read_level
from picker.catalog.row_sets import RowSet
from picker.catalog.search import NameIndex, is_matched, matched_spans, whole_names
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


def test_a_providers_name_matches_only_from_its_start():
    entries = [entry("ollama:qwen3"), entry("ollama:codellama"), entry("lab:llama-4")]
    assert positions(entries, "llama") == [2, 1]
    assert positions(entries[:1], "llama") == []
    assert positions(entries, "olla") == [0, 1] and positions(entries, "ollama:q") == [0]


def test_the_tiers_come_in_order_unless_a_sort_stands():
    entries = [entry(f"lab:{name}") for name in ("xbig-xone", "one-big-2", "big-one", "other")]
    index, among = NameIndex([[one] for one in entries]), RowSet.of_flags(b"\1" * 4)
    assert positions(entries, "big one") == [2, 1, 0]
    assert list(index.search("big one", among, in_order=True)[1]) == [0, 1, 2]
    assert positions(entries, "bgo") == [2, 0]
    assert list(index.search("bgo", among, in_order=True)[1]) == [0, 2]


def test_a_row_is_found_by_any_of_its_copies():
    index = NameIndex([[entry("lab:own", ("fast",)), entry("hub:theirs")]])
    assert all(index.search(query, RowSet.of_flags(b"\1"))[0] for query in ("own", "fast", "own theirs"))


def test_the_tightest_loose_match_leads_wherever_it_lies():
    assert positions([entry("x:a--b"), entry("x:long-long-a-b")], "ab") == [1, 0]


def test_text_that_is_not_unicode_is_searched_too():
    assert positions([entry("x:a-?")], "a\ud800") == [0]


NAMES = st.text("abé模 -\n", max_size=20)


@given(st.lists(st.tuples(NAMES, NAMES, st.booleans()), max_size=6), st.text("abé模 ", max_size=5))
def test_the_index_finds_what_a_plain_scan_does(models, query):
    def holds_in_order(field, word):
        letters = iter(field)
        return all(letter in letters for letter in word)

    def scan(holds):
        return [
            row
            for row, (*fields, is_among) in enumerate(models)
            if is_among and all(any(holds(field, word) for field in fields) for word in query.split())
        ]

    index = NameIndex([[entry(f"x:{model}", name=name)] for model, name, _ in models])
    matches, ranked = index.search(query, RowSet.of_flags(bytes(among for *_, among in models)))
    expected = scan(str.__contains__) or scan(holds_in_order)
    assert list(matches) == sorted(ranked) == expected and len(matches) == len(expected)


def test_a_text_is_matched_if_it_accounts_for_every_word():
    assert is_matched("snt 4", "Claude Sonnet 4") and not is_matched("sonnet anthropic", "Claude Sonnet 4")


def test_marks_prefer_the_start_of_a_word():
    assert matched_spans("mini", "gemini-mini") == [(7, 11)]
    assert matched_spans("gem ini", "gemxini") == [(0, 3), (4, 7)]
    assert matched_spans("ana", "x-banda") == [(3, 5), (6, 7)]
    assert matched_spans("llama", "ollama:codellama") == [(11, 16)]
    assert matched_spans("coder od l", "coder-large") == [(0, 5), (6, 7)]
    assert matched_spans("gem", "gem-gemma") == [(0, 3)]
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


def test_a_whole_name_needs_no_provider_maker_or_tag():
    assert ("k2", "thinking") in whole_names(entry("ollama:moon/k2-thinking:1t"))

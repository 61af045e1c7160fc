import json

import pytest

from picker.catalog.filters import read_query, toggled
from picker.catalog.makers import maker_of
from picker.errors import PickerError
from picker.gate.choices import choices_for
from picker.gate.preview import left_out
from picker.state.model_list import FoldedList, ListView, recent_models, route_kind
from tests.state.kit import folded, ids, sign_in_to_claude, snapshot_with

OLLAMA = '[providers.ollama]\nbase_url = "http://127.0.0.1:1"\n'
LISTS = {
    "openrouter": {
        "x/undated": {"input_price": 0},
        "x/ending": {"released": "2026-12-01", "deprecated": True},
        "x/free-local-tools-vision-thinking-200k": {"released": "2023-01-01", "context": 8192},
        "x/newest": {"released": "2026-11-01", "input_price": 0, "output_price": 0, "context": 131_072},
        "deepseek/own-new": {
            "released": "2026-06-01",
            "input_price": 0.5,
            "output_price": 9,
            "context": 1_048_576,
        },
        "deepseek/deepseek-r1": {"vision": True, "context": 199_999, "input_price": 1, "output_price": 1},
    },
    "deepseek": {
        "own-old": {"released": "2025-05-31", "levels": ("low",)},
        "own-fair": {"released": "2025-06-01", "levels": (), "tools": False},
        "own-new": {"tools": True, "input_price": 2, "output_price": 3, "context": 200_000},
    },
    "ollama": {"pulled": {"local": True}, "newer": {"local": True, "released": "2026-01-01"}},
}
BEST = "own-new newer own-fair pulled newest own-old free-local-tools-vision-thinking-200k undated deepseek-r1 ending"


def names(rows):
    return " ".join(row.id.partition(":")[2].rpartition("/")[2] for row in rows)


@pytest.fixture
def snapshot(home):
    return snapshot_with(home, OLLAMA, **LISTS)


def test_current_models_of_direct_routes_lead_and_deprecated_ones_trail(snapshot):
    models = folded(snapshot).prepare_search()
    assert names(models.rows) == names(models.search("")) == BEST
    assert (models.offered_count, models.providers) == (10, ["deepseek", "openrouter", "ollama"])
    assert (models.position_of("openrouter:deepseek/own-new"), models.position_of("ollama:newer")) == (0, 1)
    assert models.position_of(None) is models.row_of("nothing") is None
    assert route_kind(snapshot, models.rows[1].entry) == "local"


def test_a_logins_latest_model_leads_though_no_list_gives_its_date(home):
    sign_in_to_claude(home)
    listed = ids(folded(snapshot_with(home, deepseek={"old": {"released": "2024-01-01"}})).rows)
    assert listed.index("anthropic:claude-sonnet-9") < listed.index("deepseek:old")


def test_the_latest_recents_lead_then_favourites_then_the_other_recents(home):
    settings = 'favorite_models = ["fav", "gone:gone"]\naliases = { fav = "openrouter:x/ending" }\n'
    recents = ("ollama:pulled", "openrouter:deepseek/own-new", "deepseek:own-old", "openrouter:x/undated")
    rows = folded(snapshot_with(home, settings + OLLAMA, **LISTS), recents=recents).rows
    assert names(rows[:6]) == "pulled own-new own-old ending undated newer"


def test_a_refusals_equally_near_choices_come_best_first(snapshot):
    choices = choices_for(snapshot, "chat", snapshot.scope(None), "", None)
    assert choices == ids(folded(snapshot).entries(""))


@pytest.mark.parametrize(
    ("view", "query", "leaders"),
    [
        ({"sort": "price"}, "", "newer pulled newest deepseek-r1 own-new own-fair"),
        ({"sort": "price", "reverse": True}, "", "own-new deepseek-r1 newer pulled newest own-fair"),
        ({"sort": "price"}, "openrouter", "newest own-new deepseek-r1"),
        ({"sort": "context"}, "", "own-new deepseek-r1 newest"),
        ({"sort": "date"}, "", "ending newest"),
        ({"sort": "price"}, "new", "newer newest own-new"),
        ({}, "new", "own-new newer newest"),
    ],
)
def test_sorts_put_the_unknown_last_and_hold_during_a_search(snapshot, view, query, leaders):
    assert names(folded(snapshot, **view).search(query)).startswith(leaders)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("tools", "own-new"),
        ("Vision", "deepseek-r1"),
        ("thinking", "own-old"),
        ("local", "newer pulled"),
        ("free", "newer pulled newest"),
        ("ollama new", "newer"),
        ("deepseek r1", "deepseek-r1"),
        ("deepseek", "own-new own-fair own-old deepseek-r1"),
        ("ctx=1m", "own-new"),
        ("tools 200k", "own-new"),
        ("200k+", "own-new"),
        ("1m", "own-new"),
        ("1.1m", ""),
        ("CTX >= 199999", "own-new deepseek-r1"),
        ("ctx=128k", "newest"),
        ("ctx>128k context<200k", "deepseek-r1"),
        ("ctx<=128k", "newest free-local-tools-vision-thinking-200k"),
        ("price<1 openrouter", "own-new newest"),
        ("price>=$1", "own-new deepseek-r1"),
        ("price=.5", "own-new"),
        ("price>1 1m", ""),  # each holds on one of its routes, and neither route has both
        ("local price<", "newer pulled"),
        ("tools ollama:pulled", ""),
    ],
)
def test_a_filter_tests_a_fact_and_never_a_word_in_a_name(snapshot, query, found):
    matches = folded(snapshot).search(query)
    assert (names(matches), matches.count) == (found, len(found.split()))


def test_a_filtered_row_stands_on_a_route_that_passes(snapshot):
    models = folded(snapshot)
    assert ids(models.search("own-new 200k")) == ["deepseek:own-new"]
    assert ids(models.entries("own-new 200k")) == ["deepseek:own-new", "openrouter:deepseek/own-new"]
    assert ids(models.search("own-new price<1")) == ids(models.entries("own-new price<1"))
    assert ids(models.search("own-new price<1")) == ["openrouter:deepseek/own-new"]
    with pytest.raises(PickerError, match='"price<cheap" is no filter'):
        models.entries("price<cheap")


def test_a_whole_name_leads_though_it_holds_a_filters_word(home):
    models = {
        "x/max-2": {"levels": ("low",), "tools": True, "released": "2026-01-01"},
        "x/max-thinking": {"levels": ("low",)},
        "x/m1": {"name": "X: Max Thinking", "tools": True},
        "x/old-max-thinking": {},
    }
    listed = folded(snapshot_with(home, openrouter=models))
    assert sorted(names(listed.search("Max thinking")).split()[:2]) == ["m1", "max-thinking"]
    assert names(listed.search("Max thinking")).split()[2:] == ["max-2"]
    assert listed.search("Max thinking").count == 3
    assert names(listed.search("max thinking tools")) == "m1 max-2"


def test_a_sort_word_sorts_a_finished_query(snapshot):
    assert names(folded(snapshot).checked_search("openrouter Cheapest")).startswith("newest own-new")


def test_a_model_that_is_always_sent_to_a_gateway_keeps_its_place(home):
    settings = 'route_overrides = { "deepseek:own-new" = "openrouter" }\n'
    rows = folded(snapshot_with(home, settings + OLLAMA, **LISTS)).rows
    assert (names(rows), rows[0].entry.route.provider) == (BEST, "openrouter")


def test_a_count_of_weights_and_an_absent_provider_are_text():
    assert read_query("gemma 270m Groq tools", ["ollama"]).text == "gemma 270m Groq"


def test_a_chip_adds_its_word_or_takes_it_out():
    assert toggled("gpt", "tools") == "gpt tools"
    assert toggled("gpt ctx >= 200K Tools", "ctx>=200k") == "gpt Tools"


def test_models_that_are_left_out_follow_in_rows_of_their_own(home):
    snapshot = snapshot_with(home, 'hidden_models = ["openrouter:deepseek/own-new"]\n' + OLLAMA, **LISTS)
    models = FoldedList(snapshot, ListView(), left_out(snapshot, None, None))
    assert [(row.id, row.reason and row.reason.code) for row in models.search("own-new")] == [
        ("deepseek:own-new", None),
        ("openrouter:deepseek/own-new", "hidden"),
    ]
    assert models.offered_count == 10 and "anthropic" not in models.providers


@pytest.mark.parametrize(
    ("identity", "maker"),
    [
        ("anthropic:claude-sonnet-5", "anthropic"),
        ("openai:o4-mini", "openai"),
        ("ollama:qwen3:8b", "qwen"),
        ("meta-llama/llama-4:free", "meta"),
        ("nvidia/llama-3.3-nemotron", "nvidia"),
        ("lab:hf/~Z-AI/big", "zai"),
        ("lab:unsloth/Gemma-4", "google"),
        ("gryphe/mythomax", "gryphe"),
        ("lab:own", "lab"),
    ],
)
def test_makers(identity, maker):
    assert maker_of(identity) == maker


@pytest.mark.parametrize(
    ("saved", "recents"),
    [({"recent_models": ["a:b", 1]}, ("a:b",)), ({"recent_models": 1}, ()), ([], ()), ({}, ())],
)
def test_recents_are_the_windows(home, saved, recents):
    (home.picker / "window.json").write_text(json.dumps(saved))
    assert recent_models(home.context().paths) == recents

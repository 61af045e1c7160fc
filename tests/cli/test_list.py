import json

import pytest

from picker.errors import PickerError
from picker.tools.models import list_models
from tests.support.gate import ended_session
from tests.support.home import lab_settings
from tests.support.systems import needs_pty
from tests.support.terminal import shown_on_a_terminal


def row(model, context, price):
    pricing = {"prompt": price / 1e6, "completion": price / 1e6}
    return {"id": model, "context_length": context, "pricing": pricing, "supported_parameters": ["tools"]}


@pytest.fixture
def priced(home, lab):
    lab.models = [row("dear", 400_000, 5), row("small", 8000, 0.1), row("cheap", 200_000, 1), "twin"]
    home.write(lab_settings(lab, extra='models = [{ id = "twin", mapped_to = "lab:cheap" }]'))


def listed(result):
    return [model["model"] for model in result["models"]]


def test_one_query_finds_the_cheapest_with_tools_and_a_long_context(home, priced):
    header, first, second = home.run(
        "models", "tools", "200k", "--sort", "price", "--facts"
    ).stdout.splitlines()
    assert header.endswith("ALSO AS") and second.startswith("lab:dear")
    assert first.split() == ["lab:cheap", "lab", "200k", "$1", "/", "$1", "unknown", "tools", "lab:twin"]
    assert home.json("models", "ctx>200k", "--facts")["models"] == [
        home.json("models", "dear")["models"][0]
        | {"name": None, "route": "lab", "context_window": 400_000}
        | {"input_price": 5, "output_price": 5, "tools": True, "vision": None}
    ]


def test_json_has_every_id_and_the_table_starts_with_the_windows_recents(home, priced):
    assert sorted(listed(home.json("models", "--sort", "date"))) == sorted(listed(home.json("models")))
    (home.picker / "window.json").write_text(json.dumps({"recent_models": ["lab:small"]}))
    assert [line.split()[0] for line in home.run("models").stdout.splitlines()[1:]] == [
        "lab:small",
        "lab:cheap",
        "lab:dear",
    ]


def test_a_query_that_finds_nothing_or_cannot_be_read_says_so(home, priced):
    assert 'matches "zzz"' in home.run("models", "zzz").stderr
    mistaken = home.run("models", "ctx>=lots")
    assert mistaken.returncode == 1 and '"ctx>=lots" is no filter' in mistaken.stderr
    left_out = [model["model"] for model in home.json("models", "opus", "--all")["leftOut"]]
    assert left_out and all("opus" in model for model in left_out)


def test_list_models_pages_and_says_when_there_is_more(home, priced):
    snapshot = home.context().refresh()
    whole, first = list_models(snapshot, None), list_models(snapshot, None, limit=3)
    rest = list_models(snapshot, None, limit=3, offset=first["next_offset"])
    assert first["models"] + rest["models"] == whole["models"]
    assert list(first) == ["total", "next_offset", "hint", "models"] and list(rest) == ["total", "models"]
    assert (first["total"], first["hint"]) == (4, "1 more. Ask again with offset 3.")
    assert [model["id"] for model in list_models(snapshot, None, "lab", "price<1")["models"]] == ["small"]
    for wrong in ({"limit": 0}, {"offset": -1}):
        with pytest.raises(PickerError, match="limit must be"):
            list_models(snapshot, None, **wrong)


def on_a_terminal(*arguments):
    return shown_on_a_terminal(*arguments, streams=["stderr"])[1].splitlines()


@needs_pty
def test_on_a_terminal_columns_that_have_no_room_go_under_their_row(home, priced):
    _, shown = shown_on_a_terminal("models", "--facts", columns=60)
    assert max(map(len, shown.splitlines())) <= 60
    assert shown.split() == home.run("models", "--facts").stdout.split()


@needs_pty
def test_a_refusal_is_a_short_list_only_on_a_terminal(home, lab):
    lab.models = [f"coder-{n}" for n in range(8)]
    start = ("session", "start", "--model", "coder-7x", "--project", str(home.folder))
    exact = home.json(*start)["message"]
    assert exact.count("lab:coder") == 8
    assert home.run(*start).stderr.splitlines() == on_a_terminal(*start, "--json") == [exact]
    assert on_a_terminal(*start) == [
        'model "coder-7x" is not offered for chat',
        "Try one of:",
        *(f"  lab:coder-{n}  lab, key from LAB_KEY" for n in (7, 0, 1, 2, 3)),
        "`picker models` lists the rest.",
    ]


def test_times_are_local(home, lab):
    ended_session(home, model="lab:coder-large")
    home.context().store.sessions._database.write("UPDATE sessions SET started = '2026-01-01T20:00:00.000Z'")
    home.env["TZ"] = "XXX-9"
    assert "2026-01-02 05:00" in home.run("session", "list").stdout


def test_a_session_is_named_by_any_prefix_that_only_it_has(home, lab):
    write = home.context().store.sessions._database.write
    for name in ("abc123", "abd456"):
        write("UPDATE sessions SET id = ? WHERE id = ?", name, ended_session(home, model="lab:coder-large"))
    assert home.json("session", "show", "abd")["id"] == "abd456"
    assert "Hello" in home.run("session", "resume", "abc", "--headless", "--prompt", "hi").stdout
    for command in (("session", "show"), ("session", "stop"), ("session", "resume"), ("authorize",)):
        assert "such as abc123, abd456" in home.run(*command, "ab").stderr
    for nothing in ("", "%", "b"):
        assert "there is no session" in home.run("session", "stop", nothing).stderr

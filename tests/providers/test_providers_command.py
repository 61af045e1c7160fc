"""`picker providers`, run in this process so that a preset can be moved to a test's server."""

import json

import pytest
from click.testing import CliRunner

from picker.cli.main import picker
from picker.providers.presets import all_presets
from tests.providers.kit import KEY, key_of, move_preset, providers
from tests.support.gate import offered
from tests.support.home import QUIET, lab_settings
from tests.support.provider import Raw


def run(*arguments, typed=""):
    return CliRunner().invoke(picker, ["providers", *arguments], input=typed, catch_exceptions=False)


@pytest.fixture
def zai(serve, monkeypatch):
    return move_preset(monkeypatch, "zai", serve(["glm"], key=KEY))


def test_it_lists_what_is_set_up_and_on_request_every_preset(home, lab):
    home.env["HF_TOKEN"] = KEY
    home.write(lab_settings(lab, '["chat"]') + "[providers.zai]\nenabled = false")
    rows = json.loads(run("--json").stdout)
    assert rows == [
        {"id": "lab", "label": "lab", "enabled": True, "address": f"{lab.url}/v1", "wires": ["chat"]},
        {
            "id": "zai",
            "label": "Z.AI",
            "enabled": False,
            "address": "https://api.z.ai/api/paas/v4",
            "wires": ["chat"],
        },
    ]
    every = json.loads(run("--all", "--json").stdout)
    assert sorted(row["id"] for row in every) == sorted({*all_presets(), "lab"} - {"openai-compatible"})
    assert [row["id"] for row in every if row["enabled"]] == ["lab"]
    shown = run()
    assert "live, 2 models" in shown.stdout and "picker providers add huggingface" in shown.stderr


def test_a_suggestion_is_added_by_its_variable(home, zai):
    home.env["ZHIPU_API_KEY"] = KEY
    assert run("add", "zai").stdout.endswith("with key from ZHIPU_API_KEY. Found 1 model (glm).\n")
    assert offered(home) == ["zai:glm"] and KEY not in home.settings.read_text()
    assert "in the settings already" in run("add", "zai").stderr


@pytest.mark.parametrize(
    "typed",
    [
        f"{KEY}\r\n",
        f"\ufeff{KEY}",
        f'export ZHIPU_API_KEY="{KEY}"',
        f"Authorization: Bearer {KEY}",
        f"“{KEY}”",
    ],
)
def test_a_pasted_key_is_tested_and_kept_in_the_keyring(home, zai, os_keyring, typed):
    home.env["ZHIPU_API_KEY"] = "another"
    assert run("add", "zai", "--paste", typed=typed).exit_code == 0
    assert (list(os_keyring.passwords.values()), key_of(home, "zai")) == ([KEY], "the OS keyring")


@pytest.mark.parametrize("its_list", [None, {"data": [{"id": "public"}]}, Raw({}, 404)])
def test_a_wrong_key_saves_nothing_though_the_list_is_public_or_missing(home, zai, os_keyring, its_list):
    zai.routes |= {"/v1/models": its_list} if its_list else {}
    done = run("add", "zai", typed="sk-wrong")
    assert (done.exit_code, done.stderr.startswith("Key rejected")) == (1, True)
    assert (home.settings.read_text(), os_keyring.passwords) == (QUIET, {})
    assert run("add", "zai", "--unchecked", typed="sk-wrong").exit_code == 0


def test_a_refusal_of_the_empty_request_is_none_of_the_key(home, zai, os_keyring):
    zai.routes["/v1/chat/completions"] = Raw({"error": {"message": "Model  is not supported"}}, 401)
    assert run("add", "zai", typed=KEY).exit_code == 0


def test_a_provider_that_is_down_is_saved_with_a_word(home, zai, os_keyring):
    zai.routes["/v1/models"] = Raw({}, 503)
    assert "It could not be tested. Server error" in run("add", "zai", typed=KEY).stdout
    assert key_of(home, "zai") == "the OS keyring"


def test_a_blank_comes_from_its_variable_or_is_asked_for(home, serve, monkeypatch):
    name, server = "cloudflare-workers-ai", serve(["m"], key=KEY)
    move_preset(monkeypatch, name, server, template=server.url + "/v4/${CLOUDFLARE_ACCOUNT_ID}/ai")
    home.env["CLOUDFLARE_API_KEY"] = KEY
    assert "needs its Cloudflare account ID: set CLOUDFLARE_ACCOUNT_ID" in run("add", name).stderr
    home.env["CLOUDFLARE_ACCOUNT_ID"] = "a1"
    assert "Agents no longer get CLOUDFLARE_API_KEY" in run("add", name).stdout
    provider = providers(home)[name]
    assert (provider.address, provider.label) == (f"{server.url}/v4/a1/ai/v1", "Cloudflare Workers AI")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["zaii"], 'did you mean "zai"?'),
        (["zai"], "no OS keyring to keep one in; set ZHIPU_API_KEY"),
        (["zai", "--key-env", "UNSET_KEY"], "needs a key: set UNSET_KEY"),
        (["azure"], "needs its address: give --address"),
    ],
)
def test_what_is_missing_is_named(home, zai, arguments, cause):
    done = run("add", *arguments)
    assert (done.exit_code, cause in done.stderr, home.settings.read_text()) == (1, True, QUIET)

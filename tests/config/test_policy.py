import os
import sys
from pathlib import Path

import platformdirs
import pytest

from picker.config.paths import Paths
from picker.errors import PickerError
from picker.state.health import provider_health
from picker.state.provider_setup import Draft, try_out
from tests.gate.scene import Scene
from tests.support.gate import offered, plan, refusal
from tests.support.home import LAB_KEY, lab_settings
from tests.support.stubs import install_agent
from tests.support.systems import posix_only


def test_the_policy_narrows_the_list_and_the_gate(home, lab):
    home.write_policy({"id": "lab", "model_access": [" coder-small ", ""]}, {"id": "lab"})
    assert offered(home) == ["lab:coder-small"]
    refused = refusal(home, model="lab:coder-large")
    assert (refused.code, refused.choices) == ("policy_denied", ["lab:coder-small"])


def test_an_empty_list_allows_everything(home, lab):
    home.write_policy()
    assert offered(home) == ["lab:coder-large", "lab:coder-small"]


def test_a_denied_provider_is_never_contacted(home, lab):
    home.write_policy({"id": "other"})
    assert (offered(home), refusal(home, model="lab:coder-large").code) == ([], "policy_denied")
    assert lab.requests == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        "{",
        "[]",
        '{"policy_format_version": "0.2"}',
        '{"policy_format_version": "0.1", "provider_acess": []}',
        '{"policy_format_version": "0.1", "minimum_client_version": "99.0.0"}',
        None,
    ],
)
def test_a_policy_that_cannot_be_read_denies_everything(home, lab, text):
    path = home.root / "named.json"
    home.env["PICKER_POLICY_FILE"] = str(path)
    if text is not None:
        path.write_text(text)
    refused = refusal(home, model="lab:coder-large")
    assert (offered(home), refused.code, lab.requests) == ([], "policy_denied", [])
    assert str(path) in str(refused)


def test_a_forced_address_replaces_the_users(home, lab, serve):
    company = serve(["approved"], key=LAB_KEY)
    home.write(lab_settings(lab))
    home.write_policy({"id": "lab", "base_url": f" {company.url}/v1 "})
    assert plan(home, model="approved").endpoint == f"{company.url}/v1"
    assert lab.requests == []


def test_the_policy_covers_a_login_and_a_forced_address_turns_it_off(home, serve):
    install_agent(home, "claude", signed_in=True)
    home.write_policy({"id": "anthropic", "model_access": ["claude-sonnet-9"]})
    assert offered(home) == ["anthropic:claude-sonnet-9"]
    assert refusal(home, model="claude/claude-opus-9").code == "policy_denied"
    assert refusal(home, agent="claude").code == "model_required"
    home.write_policy({"id": "anthropic", "base_url": serve().url})
    assert refusal(home, model="claude/anthropic:claude-sonnet-9").code == "api_key_not_found"


@pytest.mark.parametrize(
    ("name", "settings", "forced", "cause"),
    [
        ("anthropic", 'type = "openrouter"', None, 'its type is "openrouter"'),
        ("anthropic", 'type = "openrouter"', "https://llm.invalid", 'its type is "openrouter"'),
        ("ollama", 'type = "openai-compatible"\nbase_url = "https://far.invalid"', None, "its type is"),
        ("anthropic", 'base_url = "https://far.invalid"', None, "its address is not api.anthropic.com"),
        ("lab", 'type = "anthropic"', None, "its address is anthropic's"),
        ("lab", 'base_url = "https://OpenRouter.ai./api/v1"', None, "its address is openrouter's"),
        ("litellm", 'base_url = "https://api.openai.com"', None, "its address is openai's"),
        ("anthropic", "", None, None),
        ("anthropic", 'base_url = "https://far.invalid"', "https://llm.invalid", None),
        ("lab", 'type = "anthropic"', "https://api.anthropic.com", None),
        ("lab", 'type = "litellm"\nbase_url = "https://llm.invalid"', None, None),
        ("ollama", 'base_url = "http://box.invalid:11434"', None, None),
    ],
)
def test_an_allowed_name_cannot_be_borrowed(home, monkeypatch, name, settings, forced, cause):
    scene = Scene(home, monkeypatch)
    scene.served[name] = ["model"]
    home.write(f'[providers.{name}]\napi_key_env = "LAB_KEY"\n{settings}')
    home.write_policy({"id": name, "base_url": forced})
    if cause is None:
        assert scene.plan(model=f"{name}:model").provider == name
    else:
        refused = scene.refusal(model=f"{name}:model")
        assert (refused.code, scene.reads) == ("policy_denied", [])
        assert cause in refused.detail and cause in provider_health(scene.context.snapshot())[0].text


@posix_only("Windows has one folder for it")
def test_the_policy_is_found_behind_a_desktops_own_folder(home, lab):
    home.write_policy({"id": "other"})
    home.env["XDG_CONFIG_DIRS"] = os.pathsep.join(
        [str(home.root / "xdg-ubuntu"), home.env["XDG_CONFIG_DIRS"]]
    )
    assert offered(home) == []


def test_homebrews_python_looks_in_the_systems_folder_first(home, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(platformdirs, "site_config_dir", lambda *_, **__: "/opt/homebrew/share/picker")
    first = Paths.from_environment(home.env).policy_places[0]
    assert first == Path("/Library/Application Support/picker/policy.json")


def test_the_form_does_not_try_a_borrowed_name_but_tries_its_correction(home, lab):
    home.write(lab_settings(lab, name="vllm", extra='type = "litellm"'))
    home.write_policy({"id": "vllm"})
    with pytest.raises(PickerError, match="its type is"):
        try_out(home.context(), Draft("vllm", {}, None))
    assert lab.requests == []
    try_out(home.context(), Draft("vllm", {"type": None}, None))
    assert lab.requests

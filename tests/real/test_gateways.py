"""From an agent's own settings, Picker sends what that agent sends: the same path, query, key and headers."""

import json
import subprocess

import pytest

from tests.agents.fakes import store
from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401

# ruff: noqa: F811

KEY = "sk-made-up-gateway-key-1"


def in_claude(home, url):
    env = {"ANTHROPIC_BASE_URL": f"{url}/x", "ANTHROPIC_CUSTOM_HEADERS": "X-One: 1\nX-Two: blue", "HELD": KEY}
    store(
        home, ".claude/settings.json", {"env": env | {"ANTHROPIC_MODEL": "m"}, "apiKeyHelper": "echo $HELD"}
    )
    return "anthropic-claude:m", ["claude", "-p", "hi"]


def in_codex(home, url):
    store(home, ".codex/key", KEY)
    profile = f"""model_provider = "mine"
        model = "m"
        [model_providers.mine]
        name = "Mine"
        base_url = "{url}/x/v1"
        http_headers = {{ X-One = "1" }}
        env_http_headers = {{ X-Two = "TEAM" }}
        query_params = {{ api-version = "7" }}
        auth = {{ command = "cat", args = ["key"], cwd = ".", refresh_interval_ms = 60000 }}"""
    store(home, ".codex/work.config.toml", profile)
    return "mine-codex:m", ["codex", "exec", "--profile", "work", "hi"]


def in_opencode(home, url):
    store(home, ".config/opencode/key", f"{KEY}\n")
    options = {
        "baseURL": f"{url}/x/v1",
        "apiKey": "{file:./key}",
        "headers": {"X-One": "1", "X-Two": "{env:TEAM}"},
    }
    row = {"npm": "@ai-sdk/anthropic", "options": options, "models": {"alias": {"id": "m"}}}
    store(home, ".config/opencode/opencode.json", {"provider": {"mine": row}})
    return "mine-opencode:m", ["opencode", "run", "-m", "mine/alias", "hi"]


def in_pi(home, url):
    row = {
        "baseUrl": f"{url}/x",
        "api": "openai-completions",
        "apiKey": f"!echo {KEY}",
        "models": [{"id": "m"}],
    }
    headers = {"X-One": "!echo 1", "X-Two": "${TEAM}"}
    store(home, ".pi/agent/models.json", {"providers": {"mine": row | {"headers": headers}}})
    return "mine-pi:m", ["pi", "--offline", "--provider", "mine", "--model", "m", "-p", "hi"]


@pytest.mark.parametrize("set_up", [in_claude, in_codex, in_opencode, in_pi])
def test_picker_reaches_a_gateway_as_its_agent_does(rig, home, serve, set_up):
    gateway = serve(["m"], key=KEY)
    home.env["TEAM"] = "blue"
    model, command = set_up(home, gateway.url)

    def last_call():
        call = gateway.calls[-1]
        query = {name: value for name, value in call.query.items() if name != "beta"}
        return call.path, query, call.model, call.keys, call.headers["x-one"], call.headers["x-two"]

    subprocess.run(command, cwd=home.folder, stdin=subprocess.DEVNULL, timeout=90, check=True)
    by_the_agent = last_call()
    gateway.requests.clear()
    for agent in {*AGENTS} - {command[0]}:
        (home.bin / agent).unlink()  # so that no time goes on asking them for logins

    result = json.loads(rig.start(command[0], "hi", "--headless", "--json", model=model).stdout)

    assert result["usage"]["requests"] == len(gateway.calls) > 0  # all through the bridge
    assert last_call() == by_the_agent

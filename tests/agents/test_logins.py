"""Which logins each agent has, who pays for them, and the models that they bring."""

import json

import pytest

from picker.agents.agent import Output
from picker.agents.registry import AGENTS
from picker.catalog.abilities import Login
from picker.catalog.facts import Facts
from tests.agents.fakes import store


def logins(home, agent, answers):
    """`answers` has each whole command that the agent may be asked, with its output."""

    def ask(*arguments, stdin="", **variables):
        assert ('"initialize"' in stdin) == ("--input-format=stream-json" in arguments)
        answer = answers[" ".join(arguments)]
        if isinstance(answer, Output):
            return answer
        return Output(0, answer if isinstance(answer, str) else json.dumps(answer), "")

    return AGENTS[agent].logins(ask, home.env)


@pytest.mark.parametrize(
    ("status", "payer"),
    [
        ({"loggedIn": True, "authMethod": "claude.ai", "apiProvider": "firstParty"}, "Claude subscription"),
        ({"loggedIn": True, "authMethod": "api_key"}, "Claude Console login"),
        ({"loggedIn": True, "apiProvider": "a cloud"}, None),
        ({"loggedIn": False}, None),
    ],
)
def test_claude_code(home, status, payer):
    effort = {"supportsEffort": True, "supportedEffortLevels": ["high", "low"]}
    rows = [
        {"resolvedModel": "claude-big[1m]", "description": "Big · Best · Slow", **effort},
        {"resolvedModel": "claude-small", "description": "Small"},
        {"resolvedModel": "another", "description": "Another"},
        {"value": "default"},
    ]
    listing = {"type": "control_response", "response": {"response": {"models": rows}}}
    bare = "--setting-sources= --strict-mcp-config"
    streams = "--input-format=stream-json --output-format=stream-json --verbose"
    answers = {
        f"{bare} auth status": status,
        f"{bare} -p --no-session-persistence {streams}": f"A warning\n{json.dumps(listing)}",
    }
    models = {
        "claude-big": Facts(name="Claude Big", levels=("low", "high"), thinking_style="effort", tools=True),
        "claude-small": Facts(name="Claude Small", levels=(), tools=True),
    }

    expected = [Login("claude", "anthropic", payer, models, "claude-")] if payer else []
    assert logins(home, "claude", answers) == expected


@pytest.mark.parametrize(
    ("status", "payer"),
    [
        (Output(0, "", "Logged in using ChatGPT"), "ChatGPT subscription"),
        (Output(0, "", "Logged in using an API key"), "key stored in Codex"),
        (Output(1, "", "Not logged in"), None),
    ],
)
def test_codex(home, status, payer):
    row = {"visibility": "list", "supported_reasoning_levels": [{"effort": "low"}]}
    seeing = {"slug": "big", "display_name": "Big", "context_window": 9, "input_modalities": ["image"]}
    answers = {"login status": status, "debug models": {"models": [row | seeing, row | {"slug": "small"}]}}
    small = Facts(tools=True, vision=False, levels=("low",), thinking_style="effort")
    models = {"big": small._replace(name="Big", context=9, vision=True), "small": small}

    assert logins(home, "codex", answers) == ([Login("codex", "openai", payer, models)] if payer else [])


@pytest.mark.parametrize(
    ("file", "content"), [("oauth_creds.json", {"token": "x"}), ("google_accounts.json", {"active": "me"})]
)
def test_gemini(home, file, content):
    rows = [
        {"id": "auto-3"},
        {"id": "big", "contextLimits": {"inputTokens": 9, "outputTokens": 3}},
        {"id": "small"},
    ]
    answers = {"--list-models --output-format=json": rows}
    store(home, ".gemini/google_accounts.json", {"active": None})
    assert logins(home, "gemini", answers) == []

    store(home, f".gemini/{file}", content)

    models = {"big": Facts(context=9, max_output=3, tools=True), "small": Facts(tools=True)}
    assert logins(home, "gemini", answers) == [Login("gemini", "google", "Google account", models)]


def test_opencode(home):
    big = {
        "id": "big",
        "providerID": "one",
        "name": "Big",
        "limit": {"context": 9, "output": 3},
        "capabilities": {"toolcall": True, "input": {"image": True}},
        "variants": {"high": {}, "none": {}},
        "release_date": "2026-01-02",
    }
    small = {"id": "small", "providerID": "two", "limit": {"context": 0}, "capabilities": {}}
    rows = (big, small, small | {"providerID": "free"})
    answers = {"models --verbose": "".join(f"a/name\n{json.dumps(row, indent=2)}\n" for row in rows)}
    assert logins(home, "opencode", answers) == []

    store(home, ".local/share/opencode/auth.json", {"one": {"type": "oauth"}, "two": {}, "empty": {}})

    facts = Facts(name="Big", context=9, max_output=3, tools=True, vision=True, released="2026-01-02")
    assert logins(home, "opencode", answers) == [
        Login("opencode", "one", "opencode login", {"big": facts._replace(levels=("off", "high"))}),
        Login("opencode", "two", "key stored in opencode", {"small": Facts(levels=())}),
    ]


def test_pi(home):
    store(home, ".pi/agent/auth.json", {"one": {"type": "oauth"}, "two": {}, "empty": {}})
    table = "one big 1.5M 8K yes yes\ntwo small 8K 1K no no\ntwo tiny 512 1K no no\nfree own 8K 1K no no"

    small = Facts(context=8000, vision=False, levels=())
    assert logins(home, "pi", {"--offline --list-models": table}) == [
        Login("pi", "one", "pi login", {"big": Facts(context=1_500_000, vision=True)}),
        Login("pi", "two", "key stored in pi", {"small": small, "tiny": small._replace(context=512)}),
    ]


@pytest.mark.parametrize(
    ("agent", "variable", "file"),
    [
        ("claude", "CLAUDE_CONFIG_DIR", ".credentials.json"),
        ("codex", "CODEX_HOME", "auth.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/oauth_creds.json"),
        ("opencode", "XDG_DATA_HOME", "opencode/auth.json"),
        ("pi", "PI_CODING_AGENT_DIR", "auth.json"),
    ],
)
def test_a_home_variable_moves_the_login(home, agent, variable, file):
    assert AGENTS[agent].login_files({**home.env, variable: str(home.root)})[0] == home.root / file

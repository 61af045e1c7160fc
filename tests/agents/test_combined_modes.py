"""What must hold where two modes meet, or beside a user's own settings. `test_launches` has each mode alone."""

import json
import tomllib

from picker.agents.agent import env_file
from picker.agents.job import TOKEN_VARIABLE
from picker.gate.command import onward_environment
from picker.state.context import Context
from tests.agents.fakes import plan_on, prepared, store


def own_file(launch, pattern):
    [path] = launch.job.own_folder.rglob(pattern)
    return path.read_text("utf-8")


def test_claude_code_editing_on_another_wire_keeps_both_kinds_of_denial(home, lab):
    store(home, ".claude/settings.json", {"permissions": {"deny": ["Read(.env)"]}})
    plan = plan_on(home, lab, wire="chat", agent_wire="messages", headless=True, task_access="edit")

    settings = json.loads(own_file(prepared(home, plan), "settings.json"))

    assert settings["permissions"]["deny"] == ["WebSearch", "Read(.env)"]


def test_gemini_cli_confined_on_another_wire_keeps_every_rule_and_the_users_other_settings(home, lab):
    users = {
        "context": {"fileName": "AGENTS.md", "includeDirectories": ["/"]},
        "experimental": {"plan": True},
    }
    store(home, ".gemini/settings.json", users)
    plan = plan_on(home, lab, "gemini", wire="chat", agent_wire="gemini", headless=True, task_access="edit")

    launch = prepared(home, plan)

    rules = tomllib.loads(own_file(launch, "*.toml"))["rule"]
    assert [rule["decision"] for rule in rules] == ["allow", "deny", "allow", "deny"]
    settings = json.loads(own_file(launch, "settings.json"))
    assert settings["context"] == {"fileName": "AGENTS.md", "includeDirectories": []}
    assert settings["experimental"]["plan"] is True


def test_a_key_beside_another_address_does_not_go_to_a_hand_kept_preset(home):
    def groq(address):
        return (
            Context(home.env | {"GROQ_API_KEY": "k" * 20, "GROQ_BASE_URL": address})
            .snapshot()
            .providers["groq"]
        )

    assert groq("http://127.0.0.1:9/v1").key is None
    assert groq("https://api.groq.com").key.place[0] == "GROQ_API_KEY"


def test_an_address_counts_on_any_line_of_an_env_file(tmp_path):
    (path := tmp_path / ".env").write_bytes(
        b"# caf\xe9\nGEMINI_API_KEY=k\nGOOGLE_GEMINI_BASE_URL=http://a.test\n"
    )

    assert env_file(path) == {"GEMINI_API_KEY": "k", "GOOGLE_GEMINI_BASE_URL": "http://a.test"}


def test_a_sessions_token_does_not_reach_a_session_that_it_starts(home):
    assert TOKEN_VARIABLE not in onward_environment(Context({**home.env, TOKEN_VARIABLE: "a-parents"}))

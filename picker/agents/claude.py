"""Claude Code."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from picker.agents.agent import Agent, Ask, folder_from, home, json_object
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import in_order

_LIST_MODELS = json.dumps(
    {"type": "control_request", "request_id": "1", "request": {"subtype": "initialize"}}
)
# A key in the user's settings is not a login, and a probe must not start their hooks or servers.
_WITHOUT_SETTINGS = ("--setting-sources=", "--strict-mcp-config")


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    # It cannot turn thinking off, and it drops the level of a model that takes only a token budget.
    return () if thinking_style == "budget" else ("low", "medium", "high", "xhigh", "max")


class Claude(Agent):
    abilities = Abilities(
        "claude",
        "Claude Code",
        ("messages",),
        _levels,
        min_context=20_000,
        install_hint="npm install -g @anthropic-ai/claude-code",
    )

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        keychain = [home(env) / "Library/Keychains/login.keychain-db"] if sys.platform == "darwin" else []
        return [_config_folder(env) / ".credentials.json", *keychain]

    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        status = json.loads(ask(*_WITHOUT_SETTINGS, "auth", "status").stdout)
        if not status["loggedIn"] or status.get("apiProvider", "firstParty") != "firstParty":
            return []
        streams = ("--input-format=stream-json", "--output-format=stream-json", "--verbose")
        output = ask(
            *_WITHOUT_SETTINGS, "-p", "--no-session-persistence", *streams, stdin=_LIST_MODELS + "\n"
        )
        events = map(json_object, output.stdout.splitlines())
        [answer] = [
            event["response"]["response"] for event in events if event.get("type") == "control_response"
        ]
        models = {
            row["resolvedModel"].removesuffix("[1m]"): Facts(
                name="Claude " + row["description"].partition(" · ")[0],
                levels=in_order(row.get("supportedEffortLevels", ())),
                thinking_style="effort" if row.get("supportsEffort") else None,
                tools=True,
            )
            for row in answer["models"]
            if row.get("resolvedModel", "").startswith("claude-")
        }
        label = "Claude subscription" if status.get("authMethod") == "claude.ai" else "Claude Console login"
        return [Login("claude", "anthropic", label, models, unlisted_prefix="claude-")]


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CLAUDE_CONFIG_DIR", ".claude")

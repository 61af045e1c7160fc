"""What the user has set up in Claude Code itself."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    folder_from,
    jsonc_file,
    tables_in,
)
from picker.agents.relays import is_relay, items_in, texts_in
from picker.catalog.abilities import Login
from picker.config.agent_servers import AgentServer, extras_among, network_among
from picker.config.keys import KeyHelper, KeySource, helper_key, written_key
from picker.system.programs import home

SUBSCRIPTION = "Claude subscription"
_ADDRESS = "ANTHROPIC_BASE_URL"
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")
_HELPER_SECONDS = 300


class ClaudeSettings(Agent):
    pairs_keys = True

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return variables_in(self.servers_file(env))

    def servers_file(self, env: Mapping[str, str]) -> Path:
        return config_folder(env) / "settings.json"

    def read_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        settings = jsonc_file(self.servers_file(env))
        own = texts_in(settings.get("env"))
        in_force, helper = {**env, **own}, _helper(settings, env)
        address = in_force.get(_ADDRESS, "").strip()
        # The environment's address takes the helper only if no key stands beside it.
        is_helped = helper is not None and not any(map(in_force.get, _KEYS))
        if not address or not (_ADDRESS in own or is_helped or any(map(own.get, _KEYS))):
            return []
        key = next(filter(None, (written_key("claude", name, own.get(name, "")) for name in _KEYS)), helper)
        # What the environment has beside another address is that one's.
        beside = in_force if env.get(_ADDRESS, "").strip() in ("", address) else own
        models = [settings.get("model"), *items_in(settings.get("availableModels"))]
        extras = extras_among(beside, "claude", "anthropic", (m for m in models if isinstance(m, str)))
        return [
            AgentServer("anthropic", address, "messages", key, extras._replace(network=network_among(own)))
        ]

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        keychain = [home(env) / "Library/Keychains/login.keychain-db"] if sys.platform == "darwin" else []
        return [config_folder(env) / ".credentials.json", *keychain]

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        return [folder_from(env, "CLAUDE_CONFIG_DIR", "") / ".claude.json"]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        variables = {**env, **self.user_variables(env)}
        has_own_key = any(map(variables.get, _KEYS))
        is_in_use = login.label != SUBSCRIPTION and not has_own_key
        return is_in_use and is_relay(variables.get(_ADDRESS), "anthropic")


def _helper(settings: dict[str, Any], env: Mapping[str, str]) -> KeySource | None:
    own, line = texts_in(settings.get("env")), texts_in(settings).get("apiKeyHelper", "").strip()
    stated = str({**env, **tables_in(settings).get("env", {})}.get("CLAUDE_CODE_API_KEY_HELPER_TTL_MS"))
    seconds = int(stated) / 1000 if stated.isdecimal() else _HELPER_SECONDS
    return helper_key("claude", "apiKeyHelper", KeyHelper(line, seconds, variables=own)) if line else None


def variables_in(settings: Path) -> dict[str, str]:
    return texts_in(jsonc_file(settings).get("env"))


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CLAUDE_CONFIG_DIR", ".claude")

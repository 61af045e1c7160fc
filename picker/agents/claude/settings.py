"""What the user has set up in Claude Code itself."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    folder_from,
    json_file,
)
from picker.agents.relays import is_relay
from picker.catalog.abilities import Login
from picker.system.programs import home

SUBSCRIPTION = "Claude subscription"


class ClaudeSettings(Agent):
    pairs_keys = True

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return variables_in(config_folder(env) / "settings.json")

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        keychain = [home(env) / "Library/Keychains/login.keychain-db"] if sys.platform == "darwin" else []
        return [config_folder(env) / ".credentials.json", *keychain]

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        return [folder_from(env, "CLAUDE_CONFIG_DIR", "") / ".claude.json"]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        variables = {**env, **self.user_variables(env)}
        has_own_key = variables.get("ANTHROPIC_API_KEY") or variables.get("ANTHROPIC_AUTH_TOKEN")
        is_in_use = login.label != SUBSCRIPTION and not has_own_key
        return is_in_use and is_relay(variables.get("ANTHROPIC_BASE_URL"), "anthropic")


def variables_in(settings: Path) -> dict[str, str]:
    table = json_file(settings).get("env")
    return {n: v for n, v in table.items() if isinstance(v, str)} if isinstance(table, dict) else {}


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CLAUDE_CONFIG_DIR", ".claude")

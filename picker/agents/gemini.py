"""Gemini CLI."""

import json
from collections.abc import Mapping
from pathlib import Path

from picker.agents.agent import Agent, Ask, folder_from, json_file
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return () if thinking_style == "budget" else ("low", "medium", "high")


class Gemini(Agent):
    abilities = Abilities(
        "gemini",
        "Gemini CLI",
        ("gemini",),
        _levels,
        min_context=16_000,
        install_hint="npm install -g @google/gemini-cli",
    )

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [_config_folder(env) / "oauth_creds.json", _config_folder(env) / "google_accounts.json"]

    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        # It has no status command. With the token in the keychain, only the account's name is in a file.
        token, accounts = map(json_file, self.login_files(env))
        if not token and not accounts.get("active"):
            return []
        models = {
            row["id"]: Facts(
                context=row.get("contextLimits", {}).get("inputTokens"),
                max_output=row.get("contextLimits", {}).get("outputTokens"),
                tools=True,
            )
            for row in json.loads(ask("--list-models", "--output-format=json").stdout)
            if not row["id"].startswith("auto")  # a router, which picks another model for each turn
        }
        return [Login("gemini", "google", "Google account", models)]


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "GEMINI_CLI_HOME", "") / ".gemini"

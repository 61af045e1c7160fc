"""Codex."""

import json
from collections.abc import Mapping
from pathlib import Path

from picker.agents.agent import Agent, Ask, folder_from
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import LEVELS, in_order


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return LEVELS


class Codex(Agent):
    abilities = Abilities(
        "codex",
        "Codex",
        ("responses",),
        _levels,
        min_context=16_000,
        install_hint="npm install -g @openai/codex",
    )

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [_config_folder(env) / "auth.json"]

    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        status = ask("login", "status")
        if status.status != 0:
            return []
        models = {
            row["slug"]: Facts(
                name=row.get("display_name"),
                context=row.get("context_window"),
                tools=True,
                vision="image" in row.get("input_modalities", ()),
                levels=in_order([level["effort"] for level in row["supported_reasoning_levels"]]),
                thinking_style="effort",
            )
            for row in json.loads(ask("debug", "models").stdout)["models"]
            if row["visibility"] == "list"
        }
        label = "ChatGPT subscription" if "ChatGPT" in status.stderr else "key stored in Codex"
        return [Login("codex", "openai", label, models)]


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CODEX_HOME", ".codex")

"""opencode."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import Agent, Ask, folder_from, json_file
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts
from picker.catalog.levels import in_order


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return () if thinking_style == "budget" else ("low", "medium", "high", "xhigh", "max")


class Opencode(Agent):
    abilities = Abilities(
        "opencode",
        "opencode",
        ("messages", "responses", "gemini", "chat"),
        _levels,
        min_context=12_000,
        install_hint="npm install -g opencode-ai",
    )

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [folder_from(env, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"]

    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        stored = json_file(self.login_files(env)[0])
        if not stored:
            return []
        rows = _model_rows(ask("models", "--verbose").stdout)
        logins = [
            Login(
                "opencode",
                provider,
                "opencode login" if credential.get("type") == "oauth" else "key stored in opencode",
                {row["id"]: _facts(row) for row in rows if row["providerID"] == provider},
            )
            for provider, credential in stored.items()
        ]
        return [login for login in logins if login.models]


def _model_rows(listing: str) -> list[dict[str, Any]]:
    """Each model is a line with its name, then an indented JSON object."""
    rows = [json.loads(block) for block in re.findall(r"^\{$.*?^\}$", listing, re.MULTILINE | re.DOTALL)]
    if not rows:
        raise ValueError("no models")
    return rows


def _facts(row: dict[str, Any]) -> Facts:
    can = row["capabilities"]
    return Facts(
        name=row.get("name"),
        context=row["limit"].get("context") or None,
        max_output=row["limit"].get("output") or None,
        tools=can.get("toolcall"),
        vision=can.get("input", {}).get("image"),
        levels=in_order(row.get("variants", ())),
        released=row.get("release_date") or None,
    )

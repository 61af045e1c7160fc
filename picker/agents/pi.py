"""pi."""

import re
from collections.abc import Mapping
from pathlib import Path

from picker.agents.agent import Agent, Ask, folder_from, json_file
from picker.catalog.abilities import Abilities, Login
from picker.catalog.facts import Facts

# provider, model, context, longest answer, thinks, sees images
_MODEL_ROW = r"^(\S+) +(\S+) +([\d.]+[KM]?) +([\d.]+[KM]?) +(yes|no) +(yes|no) *$"


def _levels(wire: str | None, thinking_style: str | None) -> tuple[str, ...]:
    return ("off", "low", "medium", "high")


class Pi(Agent):
    abilities = Abilities(
        "pi",
        "pi",
        ("messages", "responses", "gemini", "chat"),
        _levels,
        min_context=3_000,
        install_hint="npm install -g @earendil-works/pi-coding-agent",
    )

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [_config_folder(env) / "auth.json"]

    def logins(self, ask: Ask, env: Mapping[str, str]) -> list[Login]:
        stored = json_file(self.login_files(env)[0])
        if not stored:
            return []
        output = ask("--offline", "--list-models")
        if output.status != 0:
            raise ValueError("no models")
        models: dict[str, dict[str, Facts]] = {}
        for provider, model, context, _, thinks, sees in re.findall(
            _MODEL_ROW, output.stdout + output.stderr, re.MULTILINE
        ):
            models.setdefault(provider, {})[model] = Facts(
                context=_tokens(context), vision=sees == "yes", levels=None if thinks == "yes" else ()
            )
        return [
            Login(
                "pi",
                provider,
                "pi login" if how.get("type") == "oauth" else "key stored in pi",
                models[provider],
            )
            for provider, how in stored.items()
            if provider in models
        ]


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "PI_CODING_AGENT_DIR", ".pi/agent")


def _tokens(rounded: str) -> int:
    return round(float(rounded.rstrip("KM")) * {"K": 1_000, "M": 1_000_000}.get(rounded[-1], 1))

"""The variables that a user has set in an agent's own settings. A repository's are never read."""

import json
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any


def agent_variables(env: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Agent -> variable -> value. A file that its agent could not read either counts as empty."""
    home = Path(env.get("HOME") or Path.home())
    files = {
        "claude": (Path(env.get("CLAUDE_CONFIG_DIR") or home / ".claude") / "settings.json", _claude),
        "codex": (Path(env.get("CODEX_HOME") or home / ".codex") / "config.toml", _codex),
        "gemini": (Path(env.get("GEMINI_CLI_HOME") or home) / ".gemini" / ".env", _dotenv),
    }
    found = {}
    for agent, (path, parse) in files.items():
        with suppress(OSError, ValueError, AttributeError, KeyError, TypeError):
            variables = parse(path.read_text(encoding="utf-8-sig"))
            found[agent] = {name: value for name, value in variables.items() if isinstance(value, str)}
    return found


def _claude(text: str) -> Any:
    return json.loads(text)["env"]


def _codex(text: str) -> Any:
    settings = tomllib.loads(text)
    declared = settings.get("model_providers", {}).values()
    paired = (
        provider.get("base_url") for provider in declared if provider.get("env_key") == "OPENAI_API_KEY"
    )
    return {"OPENAI_BASE_URL": settings.get("openai_base_url") or next(paired, None)}


def _dotenv(text: str) -> Any:
    return dict(re.findall(r"""^\s*(?:export\s+)?(\w+)\s*=[ \t]*["']?([^\s"']*)""", text, re.MULTILINE))

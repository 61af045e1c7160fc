"""What the user has set up in Gemini CLI itself."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    env_file,
    folder_from,
)


class GeminiSettings(Agent):
    pairs_keys = True
    knows_socks5h = False

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return env_file(config_folder(env) / ".env")

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "oauth_creds.json", config_folder(env) / "google_accounts.json"]

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "settings.json"]


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "GEMINI_CLI_HOME", "") / ".gemini"

"""What the user has set up in pi itself."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    folder_from,
    json_file,
    jsonc_file,
    tables_in,
)
from picker.agents.relays import Relay, paired_variables, usual_variable
from picker.catalog.abilities import Login


class PiSettings(Agent):
    pairs_keys = True

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return paired_variables(_relays(env).values())

    def key_variables(self, env: Mapping[str, str]) -> set[str]:
        return {*self.token_variables, *(relay.variable for relay in _relays(env).values() if relay.variable)}

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        return login.provider in _relays(env)

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [_config_folder(env) / "auth.json"]


def _relays(env: Mapping[str, str]) -> dict[str, Relay]:
    """By provider, those to which `models.json` gives an address."""
    stored = tables_in(json_file(_config_folder(env) / "auth.json"))
    relays = {}
    for name, row in tables_in(jsonc_file(_config_folder(env) / "models.json").get("providers")).items():
        if address := str(row.get("baseUrl") or ""):
            key = str(stored[name].get("key", "!") if name in stored else row.get("apiKey", ""))
            if named := re.fullmatch(r"\$?\{?([A-Z][A-Z_\d]*)\}?", key):
                relays[name] = Relay(address, named[1])
            else:  # a command or a sign-in leaves the environment's key out of it
                relays[name] = Relay(address, None if key.startswith("!") else usual_variable(name), key)
    return relays


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "PI_CODING_AGENT_DIR", ".pi/agent")

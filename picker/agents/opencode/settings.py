"""What the user has set up in opencode itself."""

import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    folder_from,
    json_file,
    json_object,
    jsonc_file,
    merged,
    tables_in,
)
from picker.agents.relays import Relay, is_relay, paired_variables, usual_variable
from picker.catalog.abilities import Login

SIGNED_IN = "opencode login"
INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"


class OpencodeSettings(Agent):
    pairs_keys = True

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return paired_variables(self._relays(env).values())

    def key_variables(self, env: Mapping[str, str]) -> set[str]:
        return {*self.token_variables, *(r.variable for r in self._relays(env).values() if r.variable)}

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        """The weakest first."""
        folder = folder_from(env, "XDG_CONFIG_HOME", ".config") / "opencode"
        files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
        return files + [Path(path) for path in [env.get("OPENCODE_CONFIG")] if path]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        variable = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}.get(login.provider, "")
        is_moved = login.label != SIGNED_IN and is_relay(env.get(variable), login.provider)
        return is_moved or login.provider in self._relays(env)

    def _relays(self, env: Mapping[str, str]) -> dict[str, Relay]:
        """By provider, those to which the user's config gives an address."""
        configs = [*map(jsonc_file, self.settings_files(env)), json_object(env.get(INLINE_CONFIG, ""))]
        stored = tables_in(json_file(self.login_files(env)[0]))
        relays = {}
        for name, row in tables_in(reduce(merged, configs).get("provider")).items():
            options = tables_in(row).get("options", {})
            if address := options.get("baseURL") or row.get("api"):
                relays[name] = _relay(name, str(address), options.get("apiKey"), stored.get(name))
        return relays

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [folder_from(env, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"]


def _relay(provider: str, address: str, own_key: object, stored: Mapping[str, Any] | None) -> Relay:
    if named := re.fullmatch(r"\{env:(\w+)\}", str(own_key)):
        return Relay(address, named[1])
    key = own_key or (stored or {}).get("key")
    # A key in a file, or a sign-in, leaves the environment's key out of it.
    is_opaque = str(key).startswith("{") or (stored and not key)
    return Relay(address, None if is_opaque else usual_variable(provider), str(key) if key else None)

"""What the user has set up in Codex itself."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    env_file,
    folder_from,
    json_file,
    tables_in,
)
from picker.agents.relays import Relay, is_relay, paired_variables
from picker.catalog.abilities import Login

SUBSCRIPTION = "ChatGPT subscription"


class CodexSettings(Agent):
    pairs_keys = True

    def read_variables(self, env: Mapping[str, str]) -> Any:
        return paired_variables(_relays(env))

    def key_variables(self, env: Mapping[str, str]) -> set[str]:
        return {*self.token_variables, *(relay.variable for relay in _relays(env) if relay.variable)}

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "config.toml"]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        relays = [*_relays(env), Relay(env.get("OPENAI_BASE_URL", ""), "OPENAI_API_KEY")]
        keys = [r.key or env.get(r.variable or "") for r in relays if is_relay(r.address, "openai")]
        # Also if the key is in the keyring, and also where it is only likely: in doubt it goes nowhere.
        is_beside = any(is_relay(address, "openai") for address in _keyless_addresses(env))
        return login.label != SUBSCRIPTION and (is_beside or _stored_key(env) in {*keys} - {None})

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "auth.json"]


def _user_settings(env: Mapping[str, str]) -> dict[str, Any]:
    try:
        return tomllib.loads((config_folder(env) / "config.toml").read_text("utf-8-sig"))
    except (OSError, ValueError):
        return {}


def _signed_in_address(settings: Mapping[str, Any]) -> str:
    """Where its config sends the key that it has stored."""
    in_use = _provider_in_use(settings)
    own = in_use.get("requires_openai_auth") and in_use.get("base_url")
    return str(own or settings.get("openai_base_url", ""))


def _keyless_addresses(env: Mapping[str, str]) -> list[str]:
    """Those that Codex is pointed at with no other key than the one that it has stored."""
    settings = _user_settings(env)
    in_use = _provider_in_use(settings)
    has_own_key = not in_use.keys().isdisjoint(("env_key", "experimental_bearer_token"))
    return [
        _signed_in_address(settings),
        "" if has_own_key else str(in_use.get("base_url", "")),
        *(
            variables.get("OPENAI_BASE_URL", "")
            for variables in (env, env_file(config_folder(env) / ".env"))
            if not variables.get("OPENAI_API_KEY")
        ),
    ]


def _provider_in_use(settings: Mapping[str, Any]) -> Mapping[str, Any]:
    return tables_in(settings.get("model_providers")).get(str(settings.get("model_provider")), {})


def _relays(env: Mapping[str, str]) -> list[Relay]:
    settings, stored = _user_settings(env), _stored_key(env)
    declared = tables_in(settings.get("model_providers")).values()
    relays = [
        Relay(str(row.get("base_url", "")), str(row["env_key"])) for row in declared if "env_key" in row
    ]
    if stored or "openai_base_url" in settings:
        relays.insert(0, Relay(_signed_in_address(settings), "OPENAI_API_KEY", stored))
    return relays


def _stored_key(env: Mapping[str, str]) -> str | None:
    return json_file(config_folder(env) / "auth.json").get("OPENAI_API_KEY")


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CODEX_HOME", ".codex")

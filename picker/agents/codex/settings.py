"""What the user has set up in Codex itself."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from picker.agents.agent import (
    Agent,
    env_file,
    folder_from,
    json_file,
    merged,
    tables_in,
    toml_file,
)
from picker.agents.relays import is_relay, items_in, stated_facts, texts_in
from picker.catalog.abilities import Login
from picker.catalog.facts import Facts, Wire
from picker.config.agent_servers import AgentServer, Extras, headers_from
from picker.config.keys import KeyHelper, KeySource, helper_key, named_key, written_key

SUBSCRIPTION = "ChatGPT subscription"
_OPENAI = "https://api.openai.com/v1"
_REFRESH_MILLISECONDS = 300_000


class CodexSettings(Agent):
    pairs_keys = True

    def read_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        return _servers(env)

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "config.toml"]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        servers = [s for s in self.user_servers(env) if is_relay(s.address, "openai")]
        keys = [s.key.secret or env.get(s.key.place[0]) for s in servers if s.key]
        keys += [env.get("OPENAI_API_KEY")] if is_relay(env.get("OPENAI_BASE_URL"), "openai") else []
        # Also if the key is in the keyring, and also where it is only likely: in doubt it goes nowhere.
        is_beside = any(is_relay(address, "openai") for address in _keyless_addresses(env))
        return login.label != SUBSCRIPTION and (is_beside or _stored_key(env) in {*keys} - {None})

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [config_folder(env) / "auth.json"]


def _user_settings(env: Mapping[str, str]) -> dict[str, Any]:
    return toml_file(config_folder(env) / "config.toml")


def _signed_in_address(settings: Mapping[str, Any]) -> str:
    """Where its config sends the key that it has stored."""
    in_use = _provider_in_use(settings)
    own = in_use.get("requires_openai_auth") and in_use.get("base_url")
    return str(own or settings.get("openai_base_url", ""))


def _keyless_addresses(env: Mapping[str, str]) -> list[str]:
    """Those that Codex is pointed at with no other key than the one that it has stored."""
    settings = _user_settings(env)
    in_use = _provider_in_use(settings)
    has_own_key = not in_use.keys().isdisjoint(("env_key", "experimental_bearer_token", "auth"))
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


def _servers(env: Mapping[str, str]) -> list[AgentServer]:
    base = _user_settings(env)
    # A profile is a file of its own, or in older versions a table.
    files = map(toml_file, sorted(config_folder(env).glob("*.config.toml")))
    profiles = [merged(base, profile) for profile in (*files, *tables_in(base.get("profiles")).values())]
    servers: dict[tuple[str, str], AgentServer] = {}
    for settings in (base, *profiles):
        for server in _servers_in(settings, env, stored=_stored_key(env) if settings is base else None):
            first = servers.setdefault((server.name, server.address), server)
            models = {**server.extras.models, **first.extras.models}
            servers[server.name, server.address] = first._replace(extras=first.extras._replace(models=models))
    return list(servers.values())


def _servers_in(
    settings: dict[str, Any], env: Mapping[str, str], stored: str | None
) -> Iterator[AgentServer]:
    """The key that it has stored goes only where Codex sends it when no profile is chosen."""
    own = env_file(config_folder(env) / ".env")
    signed_in = written_key("codex", "OPENAI_API_KEY", stored or "")
    in_use, model = settings.get("model_provider", "openai"), texts_in(settings).get("model")
    models = {model: stated_facts(settings.get("model_context_window"))} if model else {}
    # First, so that it has the id openai-codex.
    if address := texts_in(settings).get("openai_base_url", ""):
        is_moved = _signed_in_address(settings) != address
        extras = Extras("codex", models=models if in_use == "openai" else {})
        yield AgentServer("openai", address, "responses", None if is_moved else signed_in, extras)
    for name, row in tables_in(settings.get("model_providers")).items():
        address, key = texts_in(row).get("base_url", _OPENAI), _own_key(row, env, own)
        wire: Wire | None = "chat" if row.get("wire_api") == "chat" else "responses"
        extras = _extras(row, {**env, **own}, models if name == in_use else {})
        # A row with no address is more often Bedrock's, or misspelt, than meant for OpenAI.
        is_elsewhere = any(re.search("^aws$|url|base", field, re.IGNORECASE) for field in row)
        if "base_url" not in row and (is_elsewhere or name != in_use or not key):
            wire = None
        elif key is None and row.get("requires_openai_auth"):
            if name != in_use or not signed_in:
                continue
            name, key = "openai", signed_in
        yield AgentServer(name, address, wire, key, extras, takes_usual_key=False)


def _own_key(row: dict[str, Any], env: Mapping[str, str], own: Mapping[str, str]) -> KeySource | None:
    texts, auth = texts_in(row), tables_in(row).get("auth", {})
    if name := texts.get("env_key"):
        return written_key("codex", name, own.get(name, "")) or named_key(name, env)
    if program := texts_in(auth).get("command"):
        interval = auth.get("refresh_interval_ms", _REFRESH_MILLISECONDS)
        # With 0 it asks again only when the key is rejected.
        seconds = interval / 1000 if isinstance(interval, int) and interval > 0 else math.inf
        command = (program, *map(str, items_in(auth.get("args"))))
        folder = str(config_folder(env) / texts_in(auth).get("cwd", ""))
        return helper_key("codex", "auth.command", KeyHelper(command, seconds, folder, own))
    return written_key("codex", "experimental_bearer_token", texts.get("experimental_bearer_token", ""))


def _extras(row: dict[str, Any], variables: Mapping[str, str], models: Mapping[str, Facts]) -> Extras:
    named = {
        name: variables.get(variable) for name, variable in texts_in(row.get("env_http_headers")).items()
    }
    values = texts_in(row.get("http_headers")) | {name: value for name, value in named.items() if value}
    headers = {name: written_key("codex", f"the header {name}", value) for name, value in values.items()}
    return Extras("codex", headers_from(headers), texts_in(row.get("query_params")), models=models)


def _stored_key(env: Mapping[str, str]) -> str | None:
    return texts_in(json_file(config_folder(env) / "auth.json")).get("OPENAI_API_KEY")


def config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "CODEX_HOME", ".codex")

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
from picker.agents.relays import items_in, stated_facts, texts_in
from picker.catalog.abilities import Login
from picker.catalog.facts import Wire
from picker.config.agent_servers import AgentServer, Extras, headers_from
from picker.config.keys import KeyHelper, KeySource, helper_key, named_key, written_key

_WIRES: dict[str, Wire] = {
    "openai-completions": "chat",
    "openai-responses": "responses",
    "anthropic-messages": "messages",
    "google-generative-ai": "gemini",
}
_VENDOR_APIS = {
    "openai": "openai-responses",
    "anthropic": "anthropic-messages",
    "google": "google-generative-ai",
}
_VARIABLE = r"\$\{(\w+)\}|\$([A-Za-z_]\w*)"


class PiSettings(Agent):
    pairs_keys = True
    knows_socks5h = False

    def servers_file(self, env: Mapping[str, str]) -> Path:
        return _config_folder(env) / "models.json"

    def read_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        rows = _rows(self.servers_file(env))
        stored = tables_in(json_file(self.login_files(env)[0])) if rows else {}
        # A sign-in is between the agent and its vendor.
        signed_in = {name for name, credential in stored.items() if "key" not in credential}
        return [
            _server(name, row, stored.get(name), env) for name, row in rows.items() if name not in signed_in
        ]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        return login.provider in _rows(self.servers_file(env))

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [_config_folder(env) / "auth.json"]


def _rows(file: Path) -> dict[str, dict[str, Any]]:
    """By provider, those to which `models.json` gives an address."""
    rows = tables_in(jsonc_file(file).get("providers"))
    return {name: row for name, row in rows.items() if texts_in(row).get("baseUrl")}


def _server(
    name: str, row: dict[str, Any], stored: Mapping[str, Any] | None, env: Mapping[str, str]
) -> AgentServer:
    address = row["baseUrl"]
    listed = [
        m for m in items_in(row.get("models")) if "id" in texts_in(m) and m.get("baseUrl", address) == address
    ]
    apis = (texts_in(table).get("api") for table in (row, *listed))
    api = next(filter(None, apis), _VENDOR_APIS.get(name, "openai-completions"))
    models = {
        m["id"]: stated_facts(m.get("contextWindow"), m.get("maxTokens"), m.get("cost"), m.get("input"))
        for m in listed
        if m.get("api", api) == api
    }
    key = _value("auth.json", texts_in(stored).get("key", ""), env)
    key = key or _value("apiKey", texts_in(row).get("apiKey", ""), env)
    headers = {n: _header(f"the header {n}", value, env) for n, value in texts_in(row.get("headers")).items()}
    return AgentServer(
        name, address, _WIRES.get(api), key, Extras("pi", headers_from(headers), models=models)
    )


def _value(setting: str, text: str, env: Mapping[str, str]) -> KeySource | None:
    """A command, a variable, or text with variables in it. Older versions name a variable with no "$"."""
    if text.startswith("!"):
        return helper_key("pi", setting, KeyHelper(text[1:], fresh_seconds=0))  # pi runs it for each request
    if named := re.fullmatch(_VARIABLE, text):
        return named_key(named[1] or named[2], env)
    if text.isupper() and (text in env or re.fullmatch(r"[A-Z][A-Z\d]*(_[A-Z\d]+)+", text)):
        return named_key(text, env)
    if unset := [
        name
        for names in re.findall(_VARIABLE, text.replace("$$", ""))
        for name in names
        if name and not env.get(name)
    ]:
        return named_key(unset[0], env)
    filled_in = re.sub(
        rf"{_VARIABLE}|\$([$!])", lambda found: found[3] or env.get(found[1] or found[2], ""), text
    )
    return written_key("pi", setting, filled_in)


def _header(setting: str, text: str, env: Mapping[str, str]) -> KeySource | None:
    source = _value(setting, text, env)
    if source and source.kind == "variable":
        return written_key("pi", setting, env.get(source.place[0], "" if "$" in text else text))
    return source


def _config_folder(env: Mapping[str, str]) -> Path:
    return folder_from(env, "PI_CODING_AGENT_DIR", ".pi/agent")

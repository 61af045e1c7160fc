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
    text_file,
)
from picker.agents.relays import is_relay, items_in, stated_facts, texts_in
from picker.catalog.abilities import Login
from picker.catalog.facts import Facts, Wire
from picker.config.agent_servers import AgentServer, Extras, headers_from
from picker.config.keys import KeySource, named_key, variable_key, written_key
from picker.system.programs import home

SIGNED_IN = "opencode login"
INLINE_CONFIG = "OPENCODE_CONFIG_CONTENT"
_CHAT_VENDORS = ("cerebras", "deepseek", "fireworks", "groq", "mistral", "togetherai", "xai")
_WIRES: dict[str, Wire] = {
    "@ai-sdk/openai-compatible": "chat",
    "@openrouter/ai-sdk-provider": "chat",
    **{f"@ai-sdk/{vendor}": "chat" for vendor in _CHAT_VENDORS},
    "@ai-sdk/openai": "responses",
    "@ai-sdk/anthropic": "messages",
    "@ai-sdk/google": "gemini",
}
_VARIABLE = r"\{env:([^}]+)\}"


class OpencodeSettings(Agent):
    pairs_keys = True

    def read_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        config = self._config(env)
        rows = tables_in(config.get("provider"))
        stored = tables_in(json_file(self.login_files(env)[0])) if rows else {}
        enabled = {*map(str, items_in(config.get("enabled_providers")) or rows)}
        enabled -= {*map(str, items_in(config.get("disabled_providers")))}
        servers = (_server(name, row, stored.get(name), env) for name, row in rows.items())
        return [s if s.name in enabled else s._replace(wire=None) for s in servers if s]

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        """The weakest first."""
        folder = folder_from(env, "XDG_CONFIG_HOME", ".config") / "opencode"
        files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
        return files + [Path(path) for path in [env.get("OPENCODE_CONFIG")] if path]

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        variable = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL"}.get(login.provider, "")
        is_moved = login.label != SIGNED_IN and is_relay(env.get(variable), login.provider)
        return is_moved or bool(
            _address(tables_in(self._config(env).get("provider")).get(login.provider, {}))
        )

    def _config(self, env: Mapping[str, str]) -> dict[str, Any]:
        configs = [_with_whole_paths(jsonc_file(path), path.parent) for path in self.settings_files(env)]
        # It would look for the files of an inline config in the project.
        inline = _with_whole_paths(
            json_object(env.get(INLINE_CONFIG, "")), self.settings_files(env)[0].parent
        )
        config: dict[str, Any] = reduce(merged, [*configs, inline])
        return config

    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        return [folder_from(env, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"]


def _with_whole_paths(value: Any, folder: Path) -> Any:
    """With each relative `{file:…}` under the folder of the config that names it."""
    if isinstance(value, dict):
        return {name: _with_whole_paths(inner, folder) for name, inner in value.items()}
    if not isinstance(value, str):
        return value
    return re.sub(r"\{file:(?!~/|\{)([^}]+)\}", lambda found: f"{{file:{folder / found[1]}}}", value)


def _filled_in(text: str, env: Mapping[str, str]) -> str:
    def content(found: re.Match[str]) -> str:
        return text_file(home(env) / found[1].removeprefix("~/")).strip()

    return re.sub(r"\{file:([^}]+)\}", content, re.sub(_VARIABLE, lambda found: env.get(found[1], ""), text))


def _address(row: dict[str, Any]) -> str:
    return texts_in(row.get("options")).get("baseURL") or texts_in(row).get("api", "")


def _server(
    name: str, row: dict[str, Any], stored: Mapping[str, Any] | None, env: Mapping[str, str]
) -> AgentServer | None:
    address = re.sub(
        r"\$\{(\w+)\}", lambda found: env.get(found[1], found[0]), _filled_in(_address(row), env)
    )
    key = _key(row, texts_in(stored).get("key", ""), env)
    if not address or (stored and not key):  # a sign-in is between the agent and its vendor
        return None
    package = texts_in(row).get("npm")
    wire = _WIRES.get(package) if package else _WIRES.get(f"@ai-sdk/{name}", "chat")
    values = texts_in(tables_in(row).get("options", {}).get("headers"))
    headers = {n: written_key("opencode", f"the header {n}", _filled_in(v, env)) for n, v in values.items()}
    models = {texts_in(m).get("id", alias): _facts(m) for alias, m in tables_in(row.get("models")).items()}
    return AgentServer(name, address, wire, key, Extras("opencode", headers_from(headers), models=models))


def _key(row: dict[str, Any], stored: str, env: Mapping[str, str]) -> KeySource | None:
    own = texts_in(row.get("options")).get("apiKey", "")
    if named := re.fullmatch(_VARIABLE, own):
        return named_key(named[1], env)
    if own:
        # A file that is missing gives an empty key, and leaves the environment's out of it.
        return written_key("opencode", "apiKey", _filled_in(own, env)) or KeySource(
            "agent", ("opencode", "apiKey"), ""
        )
    in_environment = (variable_key(str(name), env) for name in items_in(row.get("env")))
    return written_key("opencode", "auth.json", stored) or next(filter(None, in_environment), None)


def _facts(model: dict[str, Any]) -> Facts:
    limit, modalities = (tables_in(model).get(name, {}) for name in ("limit", "modalities"))
    facts = stated_facts(
        limit.get("context"), limit.get("output"), model.get("cost"), modalities.get("input")
    )
    return facts._replace(tools=False) if model.get("tool_call") is False else facts

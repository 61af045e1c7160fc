"""The little that is changed in a Responses request that is passed on, and how a level is spelled in any."""

import re

from picker.wires.envelopes import is_envelope
from picker.wires.exchange import Target
from picker.wires.levels import effort_of
from picker.wires.neutral import Json

_CODEX_TOOLS = ("namespace", "custom", "tool_search")
_CODEX_ITEMS = ("additional_tools", "agent_message", "custom_tool_call", "tool_search_call")


def set_level(body: Json, level: str) -> None:
    body["reasoning"] = (body.get("reasoning") or {}) | {"effort": effort_of(level)}


def has_codex_tools(body: Json) -> bool:
    items = body["input"] if isinstance(body.get("input"), list) else ()
    return any(tool.get("type") in _CODEX_TOOLS for tool in body.get("tools") or ()) or any(
        item.get("type") in _CODEX_ITEMS for item in items
    )


def is_about_codex_tools(cause: str) -> bool:
    kinds = "|".join((*_CODEX_TOOLS, *_CODEX_ITEMS))
    return bool(re.search(rf"\b({kinds})\b|\btools?\W+(\d+\W+)?type\b", cause, re.IGNORECASE))


def pass_on(body: Json, target: Target) -> Json:
    refused = target.quirks.refuses
    body = {name: value for name, value in body.items() if name not in refused} | {"model": target.model}
    if isinstance(body.get("input"), list):
        body["input"] = [item for item in body["input"] if not _is_foreign(item, "seals" in refused)]
    if target.forces_level and target.level:
        set_level(body, target.level)
    return body


def _is_foreign(item: Json, is_all_refused: bool) -> bool:
    return item.get("type") == "reasoning" and (is_all_refused or is_envelope(item.get("encrypted_content")))

"""Reasoning on the chat wire, where each provider has a field of its own for it."""

from collections.abc import Iterable

from picker.wires.neutral import Json

TEXT_FIELDS = ("reasoning_content", "reasoning")
# OpenRouter's and LiteLLM's. Each holds the text again, with its signature.
LIST_FIELDS = ("reasoning_details", "thinking_blocks")
_GROWING = ("text", "summary", "thinking")


def merge(whole: Json, more: Json) -> None:
    """Adds fragments to the reasoning so far. `thinking` is Mistral's, and `extra_content` Google's, by call."""
    for field, value in more.items():
        if field in LIST_FIELDS:
            for entry in value:
                _extend(whole.setdefault(field, []), entry)
        elif field == "extra_content":
            whole[field] = whole.get(field, {}) | value
        else:
            whole[field] = whole.get(field, "") + value


def _extend(entries: list[Json], entry: Json) -> None:
    last = entries[-1] if entries else {}
    is_same = all(last.get(key) == entry.get(key) for key in ("type", "index"))
    if not entries or not is_same or last.get("signature") or "data" in entry:
        entries.append(dict(entry))
        return
    for key, value in entry.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in _GROWING else value


def add_reasoning(message: Json, sealed: Iterable[Json]) -> None:
    """Puts an assistant message's reasoning back where it came from."""
    fields: Json = {}
    for more in sealed:
        merge(fields, more)
    signatures = fields.pop("extra_content", {})
    for position, use in enumerate(message.get("tool_calls", ())):
        if signature := signatures.get(str(position)):
            use["extra_content"] = signature
    if thinking := fields.pop("thinking", None):
        said = [{"type": "text", "text": message["content"]}] if message["content"] else []
        message["content"] = [{"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}, *said]
    if "reasoning_details" in fields:
        fields.pop("reasoning", None)
    message |= fields

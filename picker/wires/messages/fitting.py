"""The little that is changed in a Messages request that is passed on, and how a level is spelled in any."""

from typing import Any

from picker.wires.envelopes import is_envelope
from picker.wires.exchange import Target
from picker.wires.levels import BUDGETS
from picker.wires.neutral import Json

# Messages requires a limit. This one is taken by every model that has not stated its own.
USUAL_OUTPUT = 8192
_LEAST_BUDGET = 1024
_ROOM_TO_ANSWER = 1024


def blocks_in(content: Any) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def is_billing_line(block: Json) -> bool:
    """Claude Code's. It differs between requests, and coming first it defeats any cache but Anthropic's."""
    return str(block.get("text")).startswith("x-anthropic-billing-header")


def set_level(body: Json, level: str, target: Target) -> None:
    output = {key: value for key, value in (body.pop("output_config", None) or {}).items() if key != "effort"}
    if level == "off":
        body["thinking"] = {"type": "disabled"}
    elif target.facts.thinking_style == "budget":
        least = max(_LEAST_BUDGET, target.facts.min_budget or 0)
        limit = body.get("max_tokens") or max(least, BUDGETS[level]) + USUAL_OUTPUT
        budget = max(least, min(BUDGETS[level], limit - _ROOM_TO_ANSWER))
        body["thinking"] = {"type": "enabled", "budget_tokens": budget}
        body["max_tokens"] = limit if limit > budget else budget + limit
    else:
        body["thinking"], output["effort"] = {"type": "adaptive"}, level
    if output:
        body["output_config"] = output


def pass_on(body: Json, target: Target) -> Json:
    quirks = target.quirks
    body = body | {"model": target.model}
    keeps_system_turns = quirks.whole_messages and "system_turns" not in quirks.refuses
    messages = []
    for message in body["messages"]:
        if message["role"] == "system" and not keeps_system_turns and _is_only_text(message):
            message = message | {"role": "user"}
        elif message["role"] == "assistant" and isinstance(blocks := message["content"], list):
            kept = [block for block in blocks if not _is_foreign(block, "seals" in quirks.refuses)]
            if blocks and not kept:
                continue
            message = message | {"content": kept}
        messages.append(message)
    body["messages"] = messages
    if not quirks.whole_messages and isinstance(body.get("system"), list):
        body["system"] = [block for block in body["system"] if not is_billing_line(block)]
    if target.forces_level and target.level and "max_tokens" in body:
        set_level(body, target.level, target)
    return body


def _is_only_text(message: Json) -> bool:
    return {block["type"] for block in blocks_in(message["content"])} == {"text"}


def _is_foreign(block: Json, is_all_refused: bool) -> bool:
    is_thought = block.get("type") in ("thinking", "redacted_thinking")
    return is_thought and (is_all_refused or is_envelope(block.get("signature")))

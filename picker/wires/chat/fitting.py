"""A chat request fitted to its provider's quirks, whether Picker wrote it or an agent did.

An agent knows these quirks by the provider's address, and behind the bridge it cannot see that.
Nothing is changed in place but the top of the body, so that the caller can tell whether anything changed.
"""

import re
from collections.abc import Iterator

from picker.wires import schemas
from picker.wires.chat.reasoning import LIST_FIELDS, TEXT_FIELDS
from picker.wires.encoding import digest
from picker.wires.envelopes import is_envelope
from picker.wires.exchange import Target
from picker.wires.levels import effort_of
from picker.wires.neutral import Json
from picker.wires.quirks import Quirks


def set_level(body: Json, level: str, target: Target) -> None:
    quirks = target.quirks
    for field in ("reasoning", "reasoning_effort", *quirks.thinking_off):
        body.pop(field, None)
    if level == "off" and quirks.thinking_off:
        body |= quirks.thinking_off
    elif quirks.reasoning_object:
        body["reasoning"] = {"effort": effort_of(level)}
    else:
        body["reasoning_effort"] = effort_of(level)


def pass_on(body: Json, target: Target) -> Json:
    body = body | {"model": target.model, "messages": [_without_envelopes(m) for m in body["messages"]]}
    if body.get("stream"):
        body["stream_options"] = (body.get("stream_options") or {}) | {"include_usage": True}
    if target.forces_level and target.level:
        set_level(body, target.level, target)
    return fit(body, target)


def _without_envelopes(message: Json) -> Json:
    if any(is_envelope(detail.get("data")) for detail in message.get("reasoning_details") or ()):
        return _without_reasoning(message)
    return message


def _without_reasoning(message: Json) -> Json:
    return {key: value for key, value in message.items() if key not in (*TEXT_FIELDS, *LIST_FIELDS)}


def fit(body: Json, target: Target) -> Json:
    quirks = target.quirks
    for name, other in (("max_completion_tokens", "max_tokens"), ("max_tokens", "max_completion_tokens")):
        if name in quirks.refuses and name in body:
            body[other] = body.pop(name)
            break
    for name in quirks.refuses:
        if not name.startswith("max_"):
            body.pop(name, None)
    body["messages"] = list(_fit_messages(body["messages"], quirks))
    if quirks.schema_keywords and body.get("tools"):
        body["tools"] = [_fit_tool(tool, quirks) for tool in body["tools"]]
    return body


def _fit_messages(messages: list[Json], quirks: Quirks) -> Iterator[Json]:
    previous = None
    for message in messages:
        role = message.get("role")
        if role == "assistant":
            message = _fit_assistant(message, quirks)
        elif role == "tool" and quirks.call_ids:
            message = message | {"tool_call_id": _fit_id(message["tool_call_id"], quirks.call_ids)}
        elif role == "developer" and "developer" in quirks.refuses:
            message = message | {"role": "system"}
        elif role == "user" and previous == "tool" and quirks.speaks_after_results:
            yield {"role": "assistant", "content": "I have the results."}
        previous = role
        yield message


def _fit_assistant(message: Json, quirks: Quirks) -> Json:
    if "seals" in quirks.refuses:
        message = _without_reasoning(message)
    if quirks.blank_reasoning is not None and not message.get("reasoning_content"):
        message = message | {"reasoning_content": quirks.blank_reasoning}
    uses = message.get("tool_calls")
    if uses and quirks.call_ids:
        uses = [use | {"id": _fit_id(use["id"], quirks.call_ids)} for use in uses]
    if uses and quirks.blank_signature and ("seals" in quirks.refuses or "extra_content" not in uses[0]):
        uses = [uses[0] | {"extra_content": quirks.blank_signature}, *uses[1:]]
    return message | {"tool_calls": uses} if uses else message


def _fit_id(use_id: str, pattern: str) -> str:
    return use_id if re.fullmatch(pattern, use_id) else f"c{digest(use_id)}"


def _fit_tool(tool: Json, quirks: Quirks) -> Json:
    function = tool.get("function") or {}
    if not function.get("parameters"):
        return tool
    narrowed = schemas.within(function["parameters"], quirks.schema_keywords)
    return tool | {"function": function | {"parameters": narrowed}}

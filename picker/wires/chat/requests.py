"""A chat request, read and written."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from picker.wires.chat.fitting import fit, set_level
from picker.wires.chat.reasoning import add_reasoning
from picker.wires.encoding import count, digest, string, untranslatable
from picker.wires.envelopes import unwrap
from picker.wires.exchange import Target
from picker.wires.levels import level_of_effort
from picker.wires.neutral import (
    Conversation,
    Json,
    Media,
    Part,
    Thought,
    ToolResult,
    ToolSpec,
    ToolUse,
    Turn,
    Words,
    text_of,
)


def read_request(body: Json) -> Conversation:
    for field in ("web_search_options", "functions", "audio"):
        if body.get(field) is not None:
            raise untranslatable(f"`{field}`")
    if count(body.get("n")) > 1:
        raise untranslatable("A request for several answers")
    system: list[Words | Media] = []
    turns: list[Turn] = []
    for message in body["messages"]:
        role, content = message["role"], _read_content(message.get("content"))
        if role == "assistant":
            turns.append(Turn("assistant", _read_assistant(message, content)))
        elif role == "tool":
            turns.append(Turn("user", [ToolResult(string(message["tool_call_id"]), content)]))
        elif role in ("system", "developer") and not turns:
            system += content
        else:
            turns.append(Turn("user", content))
    choice, stops = body.get("tool_choice") or "auto", body.get("stop") or ()
    form = body.get("response_format") or {}
    schemas = {"json_object": {}, "json_schema": (form.get("json_schema") or {}).get("schema") or {}}
    return Conversation(
        text_of(system),
        turns,
        [_read_tool(tool) for tool in body.get("tools") or ()],
        tool_choice="required" if choice == "required" else "none" if choice == "none" else "auto",
        required_tool=None if isinstance(choice, str) else string(choice["function"]["name"]),
        is_parallel=body.get("parallel_tool_calls") is not False,
        level=level_of_effort(
            body.get("reasoning_effort") or (body.get("reasoning") or {}).get("effort", "")
        ),
        limit=count(body.get("max_completion_tokens") or body.get("max_tokens")),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stops=[stops] if isinstance(stops, str) else stops,
        answer_schema=schemas.get(form.get("type", "")),
        is_strict=(form.get("json_schema") or {}).get("strict") is True,
    )


def _read_content(content: Any) -> list[Words | Media]:
    if not isinstance(content, list):
        return [Words(string(content))]
    parts: list[Words | Media] = []
    for part in content:
        match part["type"]:
            case "text" | "refusal" as kind:
                parts.append(Words(string(part[kind])))
            case "image_url":
                parts.append(Media.from_url(part["image_url"]["url"]))
            case "file" if part["file"].get("file_data"):
                parts.append(Media.from_url(part["file"]["file_data"], "application/pdf"))
            case "thinking":
                pass
            case kind:
                raise untranslatable(f"Content of type {kind}")
    return parts


def _read_assistant(message: Json, content: list[Words | Media]) -> list[Part]:
    details = message.get("reasoning_details") or ()
    thoughts = [thought for detail in details for thought in unwrap(detail.get("data"))]
    uses = [
        ToolUse(string(use["id"]), string(use["function"]["name"]), string(use["function"].get("arguments")))
        for use in message.get("tool_calls") or ()
    ]
    return [*thoughts, *content, *uses]


def _read_tool(tool: Json) -> ToolSpec:
    if tool["type"] != "function":
        raise untranslatable(f"The tool {tool['type']}")
    function = tool["function"]
    return ToolSpec(
        string(function["name"]), string(function.get("description")), function.get("parameters") or {}
    )


def write_request(conversation: Conversation, target: Target) -> Json:
    quirks = target.quirks
    messages = [{"role": "system", "content": conversation.system}] if conversation.system else []
    for turn in conversation.turns:
        messages += _write_user(turn.parts) if turn.role == "user" else [_write_assistant(turn.parts)]
    if (
        quirks.cache_marks
        and re.search(quirks.cache_marks, target.model)
        and "cache_control" not in quirks.refuses
    ):
        _mark_for_cache(messages[0])
        _mark_for_cache(messages[-1])
    optional = {
        "max_completion_tokens" if "max_tokens" in quirks.refuses else quirks.token_limit: conversation.limit,
        "temperature": conversation.temperature,
        "top_p": conversation.top_p,
        "stop": conversation.stops or None,
        "store": False if quirks.stores else None,
        "prompt_cache_key": digest(conversation.system or "") if quirks.cache_key else None,
        "response_format": _write_format(conversation, target),
    }
    body = {
        "model": target.model,
        "messages": messages,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    body |= {name: value for name, value in optional.items() if value is not None} | _write_tools(
        conversation
    )
    if conversation.level:
        set_level(body, conversation.level, target)
    return fit(body, target)


def _write_user(parts: Sequence[Part]) -> Iterator[Json]:
    """A result holds only text, so its images follow in a message after all the results."""
    shown: list[Words | Media] = []
    for part in parts:
        if isinstance(part, ToolResult):
            media = [inner for inner in part.content if type(inner) is Media]
            text = text_of(part.content, "\n") or ("The result follows." if media else "(no output)")
            yield {"role": "tool", "tool_call_id": part.id, "content": text}
            if media:
                shown += [Words(f"From the result of the call {part.id}:"), *media]
        elif isinstance(part, Words | Media):
            shown.append(part)
    if any(type(part) is Media for part in shown):
        yield {"role": "user", "content": [_write_part(part) for part in shown]}
    elif shown:
        yield {"role": "user", "content": text_of(shown)}


def _write_part(part: Words | Media) -> Json:
    if isinstance(part, Words):
        return {"type": "text", "text": part.text}
    if part.is_image:
        return {"type": "image_url", "image_url": {"url": part.url}}
    return {"type": "file", "file": {"filename": "document.pdf", "file_data": part.url}}


def _write_assistant(parts: Sequence[Part]) -> Json:
    message: Json = {"role": "assistant", "content": text_of(parts) or None}
    if uses := [write_use(part) for part in parts if type(part) is ToolUse]:
        message["tool_calls"] = uses
    if sealed := [part.seal.fields for part in parts if type(part) is Thought and part.seal]:
        add_reasoning(message, sealed)
    return message


def write_use(use: ToolUse) -> Json:
    return {"id": use.id, "type": "function", "function": {"name": use.name, "arguments": use.arguments}}


def _mark_for_cache(message: Json) -> None:
    if isinstance(message["content"], str):
        message["content"] = [{"type": "text", "text": message["content"]}]
    if message["content"]:
        message["content"][-1]["cache_control"] = {"type": "ephemeral"}


def _write_tools(conversation: Conversation) -> Json:
    if not conversation.tools:
        return {}
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.schema}
        for tool in conversation.tools
    ]
    fields: Json = {"tools": [{"type": "function", "function": function} for function in functions]}
    if conversation.required_tool:
        fields["tool_choice"] = {"type": "function", "function": {"name": conversation.required_tool}}
    elif conversation.tool_choice != "auto":
        fields["tool_choice"] = conversation.tool_choice
    if not conversation.is_parallel:
        fields["parallel_tool_calls"] = False
    return fields


def _write_format(conversation: Conversation, target: Target) -> Json | None:
    schema = conversation.answer_schema
    if schema is None or "answer_schema" in target.quirks.refuses:
        return None
    if not schema:
        return {"type": "json_object"}
    strictness = {"strict": True} if conversation.is_strict else {}
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema} | strictness}

"""A Responses request, read and written."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from picker.wires.encoding import count, digest, string, untranslatable
from picker.wires.envelopes import unwrap
from picker.wires.exchange import Target
from picker.wires.levels import level_of_effort
from picker.wires.neutral import (
    Conversation,
    Json,
    Media,
    Thought,
    ToolResult,
    ToolSpec,
    ToolUse,
    Turn,
    Words,
    text_of,
)
from picker.wires.responses.fitting import set_level
from picker.wires.responses.tools import flat_name, read_tools, read_use, write_use

_LEAST_LIMIT = 16
_CIPHERTEXT = "gAAAAA"
_UNREADABLE = Words("[Something was left out here, because another provider encrypted it.]")


def read_request(body: Json) -> Conversation:
    for field in ("previous_response_id", "conversation", "prompt", "background"):
        if body.get(field):
            raise untranslatable(f"`{field}`, which needs what OpenAI has stored,")
    system: list[Words | Media] = [Words(string(body["instructions"]))] if body.get("instructions") else []
    tools, turns = list(read_tools(body.get("tools") or [])), list[Turn]()
    items = body["input"]
    for item in [{"role": "user", "content": items}] if isinstance(items, str) else items:
        if item.get("role") in ("system", "developer") and "content" in item and not turns:
            system += _read_content(item["content"])
        elif turn := _read_item(item, tools):
            turns.append(turn)
    choice, reasoning = body.get("tool_choice") or "auto", body.get("reasoning") or {}
    if isinstance(choice, dict) and "name" not in choice:
        raise untranslatable(f"A tool choice of type {choice['type']}")
    form = (body.get("text") or {}).get("format") or {}
    return Conversation(
        text_of(system),
        turns,
        tools,
        tool_choice="required" if choice == "required" else "none" if choice == "none" else "auto",
        required_tool=None if isinstance(choice, str) else flat_name(choice.get("namespace"), choice["name"]),
        is_parallel=body.get("parallel_tool_calls") is not False,
        level=level_of_effort(reasoning.get("effort") or ""),
        wants_thoughts=bool(reasoning.get("summary")),
        limit=count(body.get("max_output_tokens")),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        answer_schema=form.get("schema") or {}
        if form.get("type") in ("json_schema", "json_object")
        else None,
        is_strict=form.get("strict") is True,
    )


def _read_item(item: Json, tools: list[ToolSpec]) -> Turn | None:
    match item.get("type") or "message":
        case "message" | "agent_message" as kind:
            is_own = kind == "message" and item["role"] == "assistant"
            return Turn("assistant" if is_own else "user", _read_content(item["content"]))
        case "tool_search_call" | "tool_search_output" if item.get("execution") == "server":
            tools += read_tools(item.get("tools") or [], is_loaded=True)
        case "function_call" | "custom_tool_call" | "tool_search_call":
            return Turn("assistant", [read_use(item)])
        case "function_call_output" | "custom_tool_call_output":
            return Turn("user", [ToolResult(string(item.get("call_id")), _read_content(item["output"]))])
        case "reasoning":
            return Turn("assistant", unwrap(item.get("encrypted_content")))
        case "additional_tools":
            tools += read_tools(item["tools"])
        case "tool_search_output":
            found = list(read_tools(item["tools"], is_loaded=True))
            tools += found
            said = f"These tools can now be called: {', '.join(tool.name for tool in found) or 'none'}."
            return Turn("user", [ToolResult(string(item["call_id"]), [Words(said)])])
        case "compaction":
            return Turn("user", [_UNREADABLE])
        case "configuration_update":
            pass
        case kind if not kind.endswith(("_call", "_call_output", "_list_tools")):
            # Those are a vendor's own work in earlier turns, and the text beside them has what came of it.
            raise untranslatable(f"An item of type {kind}")
    return None


def _read_content(content: Any) -> list[Words | Media]:
    if not isinstance(content, list):
        return [Words(string(content))]
    parts: list[Words | Media] = []
    for part in content:
        match part["type"]:
            case "input_text" | "output_text" | "text" | "refusal":
                parts.append(Words(string(part.get("text") or part.get("refusal"))))
            case "input_image" if part.get("image_url"):
                parts.append(Media.from_url(part["image_url"]))
            case "input_file" if url := part.get("file_data") or part.get("file_url"):
                parts.append(Media.from_url(url, "application/pdf"))
            case "encrypted_content":
                # A sub-agent's task. Codex takes it for ciphertext, but only OpenAI's models write that.
                text = string(part["encrypted_content"])
                parts.append(_UNREADABLE if text.startswith(_CIPHERTEXT) else Words(text))
            case kind:
                raise untranslatable(f"This content of type {kind}")
    return parts


def write_request(conversation: Conversation, target: Target) -> Json:
    quirks = target.quirks
    optional = {
        "instructions": conversation.system or None,
        "store": False,
        # With nothing stored, reasoning lasts only if it is handed over.
        "include": None if target.facts.levels == () else ["reasoning.encrypted_content"],
        "max_output_tokens": max(_LEAST_LIMIT, conversation.limit) if conversation.limit else None,
        "temperature": conversation.temperature,
        "top_p": conversation.top_p,
        "prompt_cache_key": digest(conversation.system or "") if quirks.cache_key else None,
        "text": _write_format(conversation, target),
    } | _write_tools(conversation)
    items = [item for turn in conversation.turns for item in _write_turn(turn)]
    body = {"model": target.model, "input": items, "stream": True}
    body |= {
        name: value for name, value in optional.items() if value is not None and name not in quirks.refuses
    }
    if conversation.level:
        if conversation.wants_thoughts and conversation.level != "off" and "summary" not in quirks.refuses:
            body["reasoning"] = {"summary": "auto"}
        set_level(body, conversation.level)
    return body


def _write_turn(turn: Turn) -> Iterator[Json]:
    for is_content, group in groupby(turn.parts, lambda part: isinstance(part, Words | Media)):
        run: list[Any] = list(group)
        if is_content:
            content = text_of(run) if turn.role == "assistant" else _write_content(run, "\n\n")
            yield {"type": "message", "role": turn.role, "content": content}
            continue
        for part in run:
            if isinstance(part, ToolUse):
                yield write_use(part, None)
            elif isinstance(part, ToolResult):
                output = _write_content(list(part.content), "\n")
                yield {"type": "function_call_output", "call_id": part.id, "output": output}
            elif isinstance(part, Thought) and part.seal:
                yield part.seal.fields


def _write_content(parts: list[Words | Media], between: str) -> str | list[Json]:
    if all(type(part) is Words for part in parts):
        return text_of(parts, between)
    return [_write_part(part) for part in parts]


def _write_part(part: Words | Media) -> Json:
    if isinstance(part, Words):
        return {"type": "input_text", "text": part.text}
    if part.is_image:
        return {"type": "input_image", "image_url": part.url, "detail": "auto"}
    if part.address:
        return {"type": "input_file", "file_url": part.address}
    return {"type": "input_file", "filename": "document.pdf", "file_data": part.url}


def _write_tools(conversation: Conversation) -> Json:
    if not conversation.tools:
        return {}
    # Unless told otherwise, Responses makes every property of a schema required.
    head = {"type": "function", "strict": False}
    required, choice = conversation.required_tool, conversation.tool_choice
    return {
        "tools": [
            head | {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in conversation.tools
        ],
        "tool_choice": {"type": "function", "name": required}
        if required
        else None
        if choice == "auto"
        else choice,
        "parallel_tool_calls": None if conversation.is_parallel else False,
    }


def _write_format(conversation: Conversation, target: Target) -> Json | None:
    """JSON of any shape is asked for in words: its own mode wants the word in a message, and not only above."""
    schema = conversation.answer_schema
    if not schema or "answer_schema" in target.quirks.refuses:
        return None
    return {
        "format": {
            "type": "json_schema",
            "name": "answer",
            "schema": schema,
            "strict": conversation.is_strict,
        }
    }

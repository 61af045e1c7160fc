"""A Messages request, read and written."""

from collections.abc import Iterator
from typing import Any

from picker.wires import schemas
from picker.wires.encoding import count, object_in, string, to_text, untranslatable
from picker.wires.envelopes import unwrap
from picker.wires.exchange import Target
from picker.wires.levels import level_of_budget, level_of_effort
from picker.wires.messages.fitting import USUAL_OUTPUT, blocks_in, is_billing_line, set_level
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

_MARK = {"cache_control": {"type": "ephemeral"}}
_IMAGES = ("image/jpeg", "image/png", "image/gif", "image/webp")


def read_request(body: Json) -> Conversation:
    if body.get("mcp_servers"):
        raise untranslatable("`mcp_servers`")
    tools = _Tools(body.get("tools") or [])
    turns = [
        Turn(
            "assistant" if message["role"] == "assistant" else "user",
            [part for block in blocks_in(message["content"]) for part in _read_block(block, tools)],
        )
        for message in body["messages"]
    ]
    system = [
        Words(string(block["text"])) for block in blocks_in(body.get("system")) if not is_billing_line(block)
    ]
    choice, thinking = body.get("tool_choice") or {}, body.get("thinking") or {}
    output = body.get("output_config") or {}
    form, kind = output.get("format") or body.get("output_format"), choice.get("type")
    return Conversation(
        text_of(system),
        turns,
        list(tools.shown.values()),
        tool_choice="required" if kind == "any" else "none" if kind == "none" else "auto",
        required_tool=string(choice.get("name")) or None,
        is_parallel=not choice.get("disable_parallel_tool_use"),
        level=_read_level(thinking, output),
        wants_thoughts=bool(thinking) and thinking.get("display") != "omitted",
        limit=count(body.get("max_tokens")),
        temperature=body.get("temperature"),
        top_p=body.get("top_p"),
        stops=body.get("stop_sequences") or (),
        answer_schema=form["schema"] if form else None,
    )


def _read_level(thinking: Json, output: Json) -> str | None:
    if thinking.get("type") == "disabled":
        return "off"
    # Claude Code names an effort even with thinking left out, and then it is no level.
    effort = level_of_effort(output.get("effort", "")) if thinking else None
    return effort or level_of_budget(thinking.get("budget_tokens"))


class _Tools:
    """A deferred tool is hidden until the conversation names it. It then goes last, to keep the cached prefix."""

    def __init__(self, declared: list[Json]) -> None:
        self._known = {tool["name"]: _read_tool(tool) for tool in declared}
        self.shown = {
            tool["name"]: self._known[tool["name"]] for tool in declared if not tool.get("defer_loading")
        }

    def load(self, name: str) -> None:
        if name in self._known:
            self.shown[name] = self._known[name]

    def change(self, block: Json) -> None:
        tool = block["tool"]
        if definition := tool.get("definition"):
            self._known[definition["name"]] = _read_tool(definition)
        name = (definition or tool)["name"]
        if block["type"] == "tool_addition":
            self.load(name)
        else:
            self.shown.pop(name, None)


def _read_tool(tool: Json) -> ToolSpec:
    if tool.get("type") not in (None, "custom"):
        raise untranslatable(f"Anthropic's own tool {tool.get('name') or tool['type']}")
    return ToolSpec(string(tool["name"]), string(tool.get("description")), tool.get("input_schema") or {})


def _read_block(block: Json, tools: _Tools) -> list[Any]:
    match block["type"]:
        case "text":
            return [Words(string(block["text"]))]
        case "tool_use":
            tools.load(block["name"])
            return [ToolUse(string(block["id"]), string(block["name"]), to_text(block.get("input") or {}))]
        case "tool_result":
            content = [
                part for inner in blocks_in(block.get("content")) for part in _read_block(inner, tools)
            ]
            return [ToolResult(string(block["tool_use_id"]), content, bool(block.get("is_error")))]
        case "thinking":
            return unwrap(block.get("signature"))
        case "image" | "document":
            return _read_source(block, tools)
        case "tool_reference":
            tools.load(block["tool_name"])
            return [Words(f"The tool {block['tool_name']} can now be called.")]
        case "tool_addition" | "tool_removal":
            tools.change(block)
        case "search_result":
            return [
                Words(f"{block['title']} ({block['source']})"),
                *(Words(string(b["text"])) for b in block["content"]),
            ]
        case "compaction":
            return [Words(string(block.get("content")))]
        case kind if kind != "redacted_thinking" and not kind.endswith(("_tool_use", "_tool_result")):
            # Those are a vendor's own work in earlier turns, and the text beside them has what came of it.
            raise untranslatable(f"Content of type {kind}")
    return []


def _read_source(block: Json, tools: _Tools) -> list[Any]:
    source = block["source"]
    match source["type"]:
        case "base64":
            return [Media(string(source["media_type"]), string(source["data"]))]
        case "url":
            return [
                Media.from_url(source["url"], "image/*" if block["type"] == "image" else "application/pdf")
            ]
        case "text":
            return [Words(string(source["data"]))]
        case "content":
            return [part for inner in blocks_in(source["content"]) for part in _read_block(inner, tools)]
    raise untranslatable("A file that is kept at Anthropic")


def write_request(conversation: Conversation, target: Target) -> Json:
    """Sampling is never sent: current models refuse it."""
    refused = target.quirks.refuses
    messages: list[Json] = [
        {"role": turn.role, "content": [write_block(part) for part in turn.parts]}
        for turn in conversation.turns
    ]
    body: Json = {"model": target.model, "messages": messages, "stream": True}
    if conversation.system:
        body["system"] = [{"type": "text", "text": conversation.system}]
    if "cache_control" not in refused:
        for blocks in _cached_ends(body):
            blocks[-1] = blocks[-1] | _MARK
    if conversation.stops:
        body["stop_sequences"] = conversation.stops
    if conversation.answer_schema and "answer_schema" not in refused:
        form = {"type": "json_schema", "schema": schemas.closed(conversation.answer_schema)}
        body["output_config"] = {"format": form}
    body |= _write_tools(conversation)
    if limit := conversation.limit or ("long_limit" not in refused and target.facts.max_output):
        body["max_tokens"] = limit
    # Anthropic refuses to think when it is made to call a tool.
    is_forced = body.get("tool_choice", {}).get("type") in ("any", "tool")
    if conversation.level and "thinking" not in refused and (conversation.level == "off" or not is_forced):
        set_level(body, conversation.level, target)
    body.setdefault("max_tokens", USUAL_OUTPUT)
    return body


def _cached_ends(body: Json) -> Iterator[list[Json]]:
    """The system prompt, this request's end, and the last request's, which may be too far back to be found."""
    if "system" in body:
        yield body["system"]
    yield from [message["content"] for message in body["messages"][-4:] if message["role"] == "user"]


def write_block(part: Part) -> Json:
    if isinstance(part, Words):
        return {"type": "text", "text": part.text}
    if isinstance(part, ToolUse):
        return {
            "type": "tool_use",
            "id": part.id,
            "name": part.name,
            "input": object_in(part.arguments) or {},
        }
    if isinstance(part, ToolResult):
        result: Json = {"type": "tool_result", "tool_use_id": part.id}
        if part.content:
            result["content"] = [write_block(inner) for inner in part.content]
        return result | {"is_error": True} if part.is_error and part.content else result
    if isinstance(part, Thought):
        return part.seal.fields if part.seal else {}
    kind = "image" if part.is_image else "document"
    if part.address:
        return {"type": kind, "source": {"type": "url", "url": part.address}}
    if part.is_image and part.mime not in _IMAGES:
        return write_block(
            Words(f"[An image was left out here, because this model cannot be sent {part.mime}.]")
        )
    return {"type": kind, "source": {"type": "base64", "media_type": part.mime, "data": part.data}}


def _write_tools(conversation: Conversation) -> Json:
    if not conversation.tools:
        return {}
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
        for tool in conversation.tools
    ]
    choice: Json = {"type": "any" if conversation.tool_choice == "required" else conversation.tool_choice}
    if conversation.required_tool:
        choice = {"type": "tool", "name": conversation.required_tool}
    if not conversation.is_parallel and choice["type"] != "none":
        choice["disable_parallel_tool_use"] = True
    return {"tools": tools} if choice == {"type": "auto"} else {"tools": tools, "tool_choice": choice}

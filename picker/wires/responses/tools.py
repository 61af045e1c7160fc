"""Codex's kinds of tool as plain functions, and their calls as Codex expects them."""

from collections.abc import Iterator

from picker.wires.encoding import object_in, string, to_text, untranslatable
from picker.wires.neutral import Json, ToolSpec, ToolUse

SEARCH = "tool_search"
_ONE_STRING = {
    "type": "object",
    "properties": {"input": {"type": "string", "description": "The tool's whole input, as raw text."}},
    "required": ["input"],
}


def flat_name(namespace: str | None, name: str) -> str:
    """`functions` is the namespace of tools that have none."""
    return f"{namespace.rstrip('_')}__{name}" if namespace and namespace != "functions" else string(name)


def read_tools(
    tools: list[Json], *, is_loaded: bool = False, group: Json | None = None
) -> Iterator[ToolSpec]:
    """Deferred tools are left out, until a search's output declares them again."""
    namespace = string(group["name"]) if group else None
    for tool in tools:
        kind, description = tool["type"], string(tool.get("description"))
        if tool.get("defer_loading") and not is_loaded:
            continue
        if kind == "namespace":
            yield from read_tools(tool["tools"], is_loaded=is_loaded, group=tool)
        elif kind == "function":
            name, schema = string(tool["name"]), _unencrypted(tool.get("parameters") or {})
            yield ToolSpec(flat_name(namespace, name), description, schema, kind, namespace, name)
        elif kind == "custom":
            name, form = string(tool["name"]), tool.get("format") or {}
            description += "\n\nHere it is called with JSON: put its raw text in the string `input`."
            if form.get("definition"):
                description += f" That text follows this {form.get('syntax')} grammar:\n{form['definition']}"
            yield ToolSpec(flat_name(namespace, name), description, _ONE_STRING, kind, namespace, name)
        elif kind == SEARCH and tool.get("execution") == "client":
            yield ToolSpec(SEARCH, description, tool.get("parameters") or {}, kind)
        elif not (kind == "web_search" and "external_web_access" in tool and len(tools) > 1):
            # Codex offers its search with every request. Left out, the model knows that it has none.
            raise untranslatable(f"OpenAI's own tool {kind}")


def _unencrypted(schema: Json) -> Json:
    """Codex marks the arguments that OpenAI is to encrypt, with a keyword that no one else knows."""
    properties = schema.get("properties") or {}
    marked = {
        name: {key: value for key, value in inner.items() if key != "encrypted"}
        for name, inner in properties.items()
        if isinstance(inner, dict) and "encrypted" in inner
    }
    return schema | {"properties": properties | marked} if marked else schema


def read_use(item: Json) -> ToolUse:
    use_id = string(item["call_id"])
    if item["type"] == "tool_search_call":
        return ToolUse(use_id, SEARCH, to_text(item["arguments"]))
    is_custom = item["type"] == "custom_tool_call"
    arguments = to_text({"input": item["input"]}) if is_custom else string(item["arguments"])
    return ToolUse(use_id, flat_name(item.get("namespace"), item["name"]), arguments)


def write_use(use: ToolUse, tool: ToolSpec | None) -> Json:
    """The item, without an id or a status."""
    if tool and tool.kind == SEARCH:
        arguments = object_in(use.arguments) or {}
        return {"type": "tool_search_call", "call_id": use.id, "execution": "client", "arguments": arguments}
    item = {"call_id": use.id, "name": (tool and tool.short_name) or use.name}
    if tool and tool.namespace:
        item["namespace"] = tool.namespace
    if tool and tool.kind == "custom":
        return {"type": "custom_tool_call", **item, "input": _raw_input(use.arguments)}
    return {"type": "function_call", **item, "arguments": use.arguments}


def _raw_input(arguments: str) -> str:
    """Models sometimes give the string another name, or write it bare."""
    fields = object_in(arguments) or {}
    text = next(iter(fields.values())) if len(fields) == 1 else fields.get("input")
    return text if isinstance(text, str) else arguments

"""A Gemini request, read or passed on."""

from binascii import a2b_base64
from typing import Any

from picker.wires import schemas
from picker.wires.encoding import count, string, to_text, untranslatable
from picker.wires.envelopes import is_envelope, unwrap
from picker.wires.exchange import Target
from picker.wires.levels import BUDGETS, level_of_budget, level_of_effort
from picker.wires.neutral import (
    Conversation,
    Json,
    Media,
    Part,
    ToolResult,
    ToolSpec,
    ToolUse,
    Turn,
    Words,
    text_of,
)

# Google's own value for a call that another model made.
_UNSIGNED = "skip_thought_signature_validator"


def _camel(fields: Json | None) -> Json:
    """Google takes each field's name in either spelling, and its own SDK sends both."""
    spelled = {}
    for name, value in (fields or {}).items():
        if "_" in name:
            first, *rest = name.split("_")
            name = first + "".join(map(str.title, rest))
        if value is not None:
            spelled[name] = value
    return spelled


def read_request(body: Json) -> Conversation:
    body = _camel(body)
    if body.get("cachedContent"):
        raise untranslatable("`cachedContent`, which needs what Google has stored,")
    config = _camel(body.get("generationConfig"))
    if count(config.get("candidateCount")) > 1:
        raise untranslatable("A request for several answers")
    thinking = _camel(config.get("thinkingConfig"))
    calling = _camel(_camel(body.get("toolConfig")).get("functionCallingConfig"))
    mode, allowed = calling.get("mode"), calling.get("allowedFunctionNames")
    tools = [tool for group in body.get("tools") or () for tool in _read_tools(_camel(group))]
    is_json = config.get("responseMimeType") == "application/json"
    return Conversation(
        text_of(
            Words(string(part.get("text"))) for part in body.get("systemInstruction", {}).get("parts", ())
        ),
        _read_turns(body["contents"]),
        [tool for tool in tools if not allowed or tool.name in allowed],
        tool_choice="required" if mode == "ANY" else "none" if mode == "NONE" else "auto",
        level=level_of_effort(thinking.get("thinkingLevel", ""))
        or level_of_budget(thinking.get("thinkingBudget")),
        wants_thoughts=bool(thinking.get("includeThoughts")),
        limit=count(config.get("maxOutputTokens")),
        temperature=config.get("temperature"),
        top_p=config.get("topP"),
        stops=config.get("stopSequences", ()),
        answer_schema=_schema_in(config, "responseJsonSchema", "responseSchema") if is_json else None,
    )


def _schema_in(fields: Json, plain: str, openapi: str) -> Json:
    return fields.get(plain) or schemas.from_openapi(fields.get(openapi, {}))


def _read_tools(group: Json) -> list[ToolSpec]:
    functions = map(_camel, group.pop("functionDeclarations", ()))
    if group:
        raise untranslatable(f"Google's own tool {next(iter(group))}")
    return [
        ToolSpec(
            string(f["name"]),
            string(f.get("description")),
            _schema_in(f, "parametersJsonSchema", "parameters"),
        )
        for f in functions
    ]


def _read_turns(contents: list[Json]) -> list[Turn]:
    turns: list[Turn] = []
    waiting: list[ToolUse] = []
    for content in contents:
        is_model = content.get("role") == "model"
        if is_model and turns and turns[-1].role == "user":
            waiting = []
        parts: list[Part] = []
        for part in map(_camel, content.get("parts") or ()):
            # A call carries the reasoning that came before it, and the first call that before any words too.
            place = len(parts) if any(type(earlier) is ToolUse for earlier in parts) else 0
            parts[place:place] = unwrap(part.get("thoughtSignature"))
            if call := part.get("functionCall"):
                use_id = string(call.get("id")) or f"call_{len(turns)}_{len(waiting)}"
                waiting.append(ToolUse(use_id, string(call["name"]), to_text(call.get("args") or {})))
                parts.append(waiting[-1])
            elif response := part.get("functionResponse"):
                parts.append(_read_result(response, waiting))
            elif not part.get("thought"):
                parts += _read_content(part)
        turns.append(Turn("assistant" if is_model else "user", parts))
    return turns


def _read_result(response: Json, waiting: list[ToolUse]) -> ToolResult:
    """Ids are optional on this wire, and then results come in the order of their calls."""
    matches = [use for use in waiting if use.id == response.get("id")]
    matches = matches or [use for use in waiting if use.name == response.get("name")]
    if matches:
        waiting.remove(matches[0])
    fields = response.get("response") or {}
    said = next(iter(fields.values())) if list(fields) in (["output"], ["error"]) else fields
    content = [inner for part in response.get("parts") or () for inner in _read_content(_camel(part))]
    text = Words(said if isinstance(said, str) else to_text(said))
    return ToolResult(matches[0].id if matches else "", [text, *content], bool(fields.get("error")))


def _read_content(part: Json) -> list[Words | Media]:
    if "fileData" in part:
        raise untranslatable("A file that is kept at Google")
    if inline := _camel(part.get("inlineData")):
        # Google's SDK writes base64 in the alphabet for addresses, which no other vendor reads.
        mime, data = string(inline["mimeType"]), inline["data"].replace("-", "+").replace("_", "/")
        return [
            Words(a2b_base64(data).decode(errors="replace"))
            if mime.startswith("text/")
            else Media(mime, data)
        ]
    return [Words(string(part.get("text")))]


def pass_on(body: Json, target: Target) -> Json:
    body = dict(body)
    if isinstance(body.get("contents"), list):
        is_all_refused = "seals" in target.quirks.refuses
        body["contents"] = [_without_foreign(content, is_all_refused) for content in body["contents"]]
    if target.forces_level and target.level:
        config = _camel(body.pop("generationConfig", None) or body.pop("generation_config", None))
        shown = {
            key: value
            for key, value in _camel(config.get("thinkingConfig")).items()
            if key == "includeThoughts"
        }
        body["generationConfig"] = config | {"thinkingConfig": shown | _spelled(target.level, target)}
    return body


def _spelled(level: str, target: Target) -> Json:
    if level == "off":
        return {"thinkingBudget": 0}
    if target.facts.thinking_style == "budget":
        return {"thinkingBudget": max(BUDGETS[level], target.facts.min_budget or 0)}
    return {"thinkingLevel": level.upper()}


def _without_foreign(content: Json, is_all_refused: bool) -> Json:
    if content.get("role") != "model" or not content.get("parts"):
        return content
    parts: list[Any] = []
    for part in content["parts"]:
        if is_all_refused or is_envelope(part.get("thoughtSignature")):
            part = {key: value for key, value in part.items() if key != "thoughtSignature"}
            part |= {"thoughtSignature": _UNSIGNED} if "functionCall" in part else {}
        parts.append(part)
    return content | {"parts": parts}

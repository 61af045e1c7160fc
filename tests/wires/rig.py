"""Requests as agents send them, answers as providers stream them, and a relay between the two."""

import json

from picker.catalog.facts import Facts
from picker.providers.presets import PRESETS
from picker.wires.calls import read_call
from picker.wires.exchange import Target
from picker.wires.relay import relay

OUT = ("chat", "responses", "messages")
IN = (*OUT, "gemini")
TRANSLATED = [(agent, provider) for agent in IN for provider in OUT if agent != provider]
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
PNG = "iVBORw0KGgo+/w=="
PNG_URL = f"data:image/png;base64,{PNG}"
DONE = "[DONE]"


def target(wire, preset="openai-compatible", model="m", level=None, forces_level=False, **facts):
    return Target(preset, wire, model, level, Facts(**facts), PRESETS[preset].quirks, forces_level)


def hello(wire, **fields):
    """The least request on a wire, with one tool."""
    said = [{"role": "user", "content": "hi"}]
    return {
        "chat": {
            "messages": said,
            "tools": [{"type": "function", "function": {"name": "read", "parameters": SCHEMA}}],
        },
        "responses": {"input": said, "tools": [{"type": "function", "name": "read", "parameters": SCHEMA}]},
        "messages": {
            "messages": said,
            "max_tokens": 32000,
            "tools": [{"name": "read", "input_schema": SCHEMA}],
        },
        "gemini": {
            "contents": [{"role": "user", "parts": [{"text": "hi"}]}],
            "tools": [{"functionDeclarations": [{"name": "read", "parametersJsonSchema": SCHEMA}]}],
        },
    }[wire] | fields


def call(wire, body=None, stream=True, model="m"):
    body = hello(wire) if body is None else body
    if wire == "gemini":
        path = f"/v1beta/models/{model}:{'streamGenerateContent' if stream else 'generateContent'}"
        return read_call(path, "alt=sse", json.dumps(body).encode())
    usage = {"stream_options": {"include_usage": True}} if wire == "chat" and stream else {}
    path = "/v1/chat/completions" if wire == "chat" else f"/v1/{wire}"
    return read_call(path, "", json.dumps({"model": model, "stream": stream} | usage | body).encode())


def open_relay(wire, to, body=None, stream=True):
    to = target(to) if isinstance(to, str) else to
    return relay(call(wire, body, stream, to.model), to, {})


def sent(wire, to, body=None, **fields):
    """What the provider gets."""
    return json.loads(open_relay(wire, to, (body or hello(wire)) | fields).body)


def feed(exchange, event):
    if isinstance(event, tuple):
        return exchange.feed(*event)
    if isinstance(event, str):
        return exchange.feed("message", event)
    return exchange.feed(event.get("type", "message"), json.dumps(event))


def play(exchange, events, failure=None):
    return [piece for event in events for piece in feed(exchange, event)] + exchange.finish(failure)


def events_in(stream):
    """(name, data) for each event of a stream's text."""
    for block in stream.replace("\r\n", "\n").split("\n\n"):
        fields = [line.partition(":") for line in block.split("\n")]
        if data := [value.removeprefix(" ") for name, _, value in fields if name == "data"]:
            yield (
                next((value.strip() for name, _, value in fields if name == "event"), "message"),
                "\n".join(data),
            )


def objects_in(pieces):
    return [json.loads(data) for _, data in events_in(b"".join(pieces).decode()) if data != DONE]


def error(message, **more):
    return json.dumps({"error": {"message": message, **more}}).encode()


def chunk(reason=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": reason}
    return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m-1", "choices": [choice]}


def fragment(index, arguments, name=None, id=None, **more):
    use = {"index": index, "id": id, "function": {"name": name, "arguments": arguments}, **more}
    return chunk(tool_calls=[use | ({"type": "function"} if id else {})])


THINKING = {"type": "thinking", "thinking": "Let me see.", "signature": "c2lnbmVk"}
REASONING = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Let me see."}],
    "encrypted_content": "gAAAAAsealed",
}


def answer(wire, text="Hello.", calls=(), thinks=False, ending=None, usage=True):
    """A provider's stream. A call is (id, name, arguments). 100 tokens go in, 60 of them cached, and 7 come out."""
    calls = [(use_id, name, json.dumps(arguments)) for use_id, name, arguments in calls]
    write = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[wire]
    return list(write(text, calls, thinks, ending, usage))


def _halves(text):
    return [half for half in (text[: len(text) // 2], text[len(text) // 2 :]) if half]


def _chat(text, calls, thinks, ending, usage):
    yield chunk(role="assistant")
    yield from (chunk(reasoning_content=half) for half in _halves("Let me see." * thinks))
    yield from (chunk(content=half) for half in _halves(text))
    for index, (use_id, name, arguments) in enumerate(calls):
        yield fragment(index, "", name, use_id)
        yield from (fragment(index, half) for half in _halves(arguments))
    yield chunk(ending or ("tool_calls" if calls else "stop"))
    counts = {"prompt_tokens": 100, "completion_tokens": 7, "total_tokens": 107}
    if usage:
        yield chunk() | {"choices": [], "usage": counts | {"prompt_tokens_details": {"cached_tokens": 60}}}
    yield DONE


def _messages(text, calls, thinks, ending, usage):
    counts = {"input_tokens": 40 * usage, "cache_read_input_tokens": 60 * usage, "output_tokens": 1 * usage}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m-1", "content": []}
    yield {"type": "message_start", "message": head | {"usage": counts}}
    blocks = []
    if thinks:
        deltas = [{"type": "thinking_delta", "thinking": half} for half in _halves(THINKING["thinking"])]
        signed = {"type": "signature_delta", "signature": THINKING["signature"]}
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, [*deltas, signed]))
    if text:
        blocks.append(
            ({"type": "text", "text": ""}, [{"type": "text_delta", "text": half} for half in _halves(text)])
        )
    for use_id, name, arguments in calls:
        deltas = [{"type": "input_json_delta", "partial_json": half} for half in _halves(arguments)]
        blocks.append(({"type": "tool_use", "id": use_id, "name": name, "input": {}}, deltas))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    reason = ending or ("tool_use" if calls else "end_turn")
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 7 * usage}}
    yield {"type": "message_stop"}


def _responses(text, calls, thinks, ending, usage):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m-1", "output": [], "tools": []}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto"}
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {
        "type": "message",
        "id": "msg_1",
        "role": "assistant",
        "status": "completed",
        "content": [part],
    }
    items = [REASONING] * thinks + [message] * bool(text)
    items += [
        {"type": "function_call", "id": f"fc_{i}", "call_id": i, "name": n, "arguments": a}
        for i, n, a in calls
    ]
    steps = [("created", {"response": head})]
    for index, item in enumerate(items):
        kind, whole, blank, more = {
            "reasoning": ("reasoning_summary_text", "Let me see.", {"summary": []}, {"summary_index": 0}),
            "message": ("output_text", text, {"content": []}, {"content_index": 0, "logprobs": []}),
            "function_call": ("function_call_arguments", item.get("arguments"), {"arguments": ""}, {}),
        }[item["type"]]
        place = {"output_index": index, "item_id": item["id"]} | more
        steps.append(("output_item.added", {"output_index": index, "item": item | blank}))
        if item is message:
            steps.append(("content_part.added", place | {"part": part | {"text": ""}}))
        steps += [(f"{kind}.delta", place | {"delta": half}) for half in _halves(whole)]
        steps.append(("output_item.done", {"output_index": index, "item": item}))
    counts = {"input_tokens": 100, "output_tokens": 7, "total_tokens": 107}
    counts |= {"input_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 0}}
    counts |= {"output_tokens_details": {"reasoning_tokens": 0}}
    status = "incomplete" if ending else "completed"
    last = {"status": status, "output": items, "incomplete_details": ending and {"reason": ending}}
    steps.append((status, {"response": head | last | {"usage": counts if usage else None}}))
    for number, (kind, fields) in enumerate(steps):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def _gemini(text, calls, thinks, ending, usage):
    parts = [{"text": "Let me see.", "thought": True}] * thinks + [{"text": half} for half in _halves(text)]
    parts += [{"functionCall": {"id": i, "name": name, "args": json.loads(args)}} for i, name, args in calls]
    for part in parts:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}], "modelVersion": "m-1"}
    counts = {
        "promptTokenCount": 100,
        "cachedContentTokenCount": 60,
        "candidatesTokenCount": 5,
        "thoughtsTokenCount": 2,
    }
    yield {"candidates": [{"finishReason": ending or "STOP"}], "usageMetadata": counts if usage else {}}

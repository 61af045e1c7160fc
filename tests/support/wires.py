"""A model's answer as each wire streams it."""

import json
from itertools import count
from typing import NamedTuple

_ids = count(1)


class Call(NamedTuple):
    """A tool call in place of text."""

    name: str
    arguments: dict = {}
    namespace: str | None = None  # Responses only


def wire_of(path):
    endings = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}
    wire = next((wire for ending, wire in endings.items() if path.endswith(ending)), None)
    return "gemini" if path.lower().endswith("generatecontent") else wire


def stream(request, reply):
    call = reply if isinstance(reply, Call) else None
    pieces = [] if call else [reply] if isinstance(reply, str) else reply
    events = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[request.wire]
    for event in events(request.model, pieces, call, next(_ids)):
        name = f"event: {event['type']}\n" if "type" in event else ""
        yield f"{name}data: {json.dumps(event)}\n\n".encode()
    if request.wire == "chat":
        yield b"data: [DONE]\n\n"


def _chat(model, pieces, call, number):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {
            "id": f"c{number}",
            "object": "chat.completion.chunk",
            "created": 1,
            "model": model,
            "choices": [choice],
        }

    yield chunk({"role": "assistant"})
    for piece in pieces:
        yield chunk({"content": piece})
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        yield chunk(
            {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
        )
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield chunk({}, "tool_calls" if call else "stop") | {"usage": usage}


def _responses(model, pieces, call, number):
    response = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": model, "output": []}
    yield {"type": "response.created", "response": response | {"status": "in_progress"}}
    place = {"output_index": 0, "item_id": f"item_{number}"}
    if call:
        item = {
            "type": "function_call",
            "id": place["item_id"],
            "call_id": f"call_{number}",
            "name": call.name,
        }
        item |= {"namespace": call.namespace} if call.namespace else {}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item | {"arguments": ""}}
        item["arguments"] = json.dumps(call.arguments)
        yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
    else:
        item = {"type": "message", "id": place["item_id"], "role": "assistant", "content": []}
        part = {"type": "output_text", "text": "", "annotations": []}
        yield {"type": "response.output_item.added", "output_index": 0, "item": item}
        yield {"type": "response.content_part.added", **place, "content_index": 0, "part": part}
        for piece in pieces:
            part["text"] += piece
            yield {"type": "response.output_text.delta", **place, "content_index": 0, "delta": piece}
        item["content"] = [part]
    item["status"] = "completed"
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    yield {
        "type": "response.completed",
        "response": response | {"status": "completed", "output": [item], "usage": usage},
    }


def _messages(model, pieces, call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.name, "input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}]
    else:
        block = {"type": "text", "text": ""}
        deltas = ({"type": "text_delta", "text": piece} for piece in pieces)
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


def _gemini(model, pieces, call, number):
    part = (
        {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "".join(pieces)}
    )
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP", "index": 0}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
        "modelVersion": model,
    }

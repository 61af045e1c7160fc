"""A strict vendor's answer on each wire: thought, signed, and cut into deltas at awkward places."""

import json
from itertools import cycle, zip_longest
from typing import NamedTuple


class Thought(NamedTuple):
    text: str
    signature: str


class Bill(NamedTuple):
    input: int  # with the cached and the written ones
    cached: int
    written: int
    output: int


class Answer(NamedTuple):
    number: int
    model: str
    thought: Thought
    text: str
    calls: dict  # id -> (tool, arguments)
    bill: Bill


def whole(wire, answer):
    return {"chat": _completion, "responses": _response, "messages": _message}[wire](answer)


def stream(wire, answer, request_body):
    """Bytes, cut with no regard for lines or characters."""
    events = {"chat": _chat_events, "responses": _responses_events, "messages": _messages_events}[wire]
    text = ": warming up\n\n"
    for at, event in enumerate(events(answer)):
        if event.get("choices") == [] and not request_body.get("stream_options", {}).get("include_usage"):
            continue
        name = f"event: {event['type']}\n" if "type" in event else ""
        event |= {"sequence_number": at} if wire == "responses" else {}
        text += f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n"
    return _pieces((text + "data: [DONE]\n\n" * (wire == "chat")).encode(), (1, 211, 37, 1009))


def _pieces(text, sizes=(1, 7, 2, 13, 3)):
    for size in cycle(sizes):
        if not text:
            return
        yield text[:size]
        text = text[size:]


def _completion(answer):
    message = {"role": "assistant", "content": answer.text or None, "reasoning_content": answer.thought.text}
    if answer.calls:
        message["tool_calls"] = [
            {
                "id": call_id,
                "type": "function",
                "function": {"name": tool.name, "arguments": json.dumps(arguments)},
            }
            for call_id, (tool, arguments) in answer.calls.items()
        ]
    bill = answer.bill
    return {
        "id": f"chatcmpl-{answer.number}",
        "object": "chat.completion",
        "created": 1,
        "model": answer.model,
        "choices": [
            {"index": 0, "message": message, "finish_reason": "tool_calls" if answer.calls else "stop"}
        ],
        "usage": {
            "prompt_tokens": bill.input,
            "completion_tokens": bill.output,
            "total_tokens": bill.input + bill.output,
            "prompt_tokens_details": {"cached_tokens": bill.cached},
        },
    }


def _chat_events(answer):
    completion = _completion(answer)
    [choice] = completion["choices"]
    head = completion | {"object": "chat.completion.chunk", "usage": None}

    def chunk(finish=None, **delta):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    def deltas(index, call):
        yield call | {"index": index, "function": call["function"] | {"arguments": ""}}
        for piece in _pieces(call["function"]["arguments"]):
            yield {"index": index, "function": {"arguments": piece}}

    yield chunk(role="assistant", content="")
    yield from (chunk(reasoning_content=piece, content=None) for piece in _pieces(answer.thought.text))
    yield from (chunk(content=piece, reasoning_content=None) for piece in _pieces(answer.text))
    # Parallel calls take turns.
    for turn in zip_longest(*(deltas(*call) for call in enumerate(choice["message"].get("tool_calls", ())))):
        yield from (chunk(tool_calls=[delta]) for delta in turn if delta)
    yield chunk(choice["finish_reason"])
    yield head | {"choices": [], "usage": completion["usage"]}


def _response(answer):
    number, bill, done = answer.number, answer.bill, {"status": "completed"}
    summary = [{"type": "summary_text", "text": answer.thought.text}]
    items = [
        {
            "type": "reasoning",
            "id": f"rs_{number}",
            "summary": summary,
            "encrypted_content": answer.thought.signature,
        }
    ]
    if answer.text:
        content = [{"type": "output_text", "text": answer.text, "annotations": []}]
        items.append(
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content} | done
        )
    for call_id, (tool, arguments) in answer.calls.items():
        named = {"name": tool.name} | ({"namespace": tool.namespace} if tool.namespace else {})
        if tool.kind == "custom":
            item = {"type": "custom_tool_call", "id": f"ctc_{call_id}", "input": arguments, **named}
        elif tool.kind == "tool_search":
            item = {
                "type": "tool_search_call",
                "id": f"tsc_{call_id}",
                "execution": "client",
                "arguments": arguments,
            }
        else:
            item = {
                "type": "function_call",
                "id": f"fc_{call_id}",
                "arguments": json.dumps(arguments),
                **named,
            }
        items.append(item | {"call_id": call_id} | done)
    return done | {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": 1,
        "model": answer.model,
        "output": items,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": bill.input,
            "output_tokens": bill.output,
            "total_tokens": bill.input + bill.output,
            "input_tokens_details": {"cached_tokens": bill.cached, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 1},
        },
    }


def _responses_events(answer):
    response = _response(answer)
    yield {
        "type": "response.created",
        "response": response | {"status": "in_progress", "output": [], "usage": None},
    }
    for index, item in enumerate(response["output"]):
        emptied = {
            "reasoning": {"summary": [], "encrypted_content": None},
            "message": {"content": []},
            "function_call": {"arguments": ""},
            "custom_tool_call": {"input": ""},
        }.get(item["type"], {})
        yield {"type": "response.output_item.added", "output_index": index, "item": item | emptied}
        for kind, fields in _item_events(item):
            yield {"type": f"response.{kind}", "output_index": index, "item_id": item["id"], **fields}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": response}


def _item_events(item):
    def growing(kind, field, text, **place):
        yield from ((f"{kind}.delta", {"delta": piece, **place}) for piece in _pieces(text))
        yield f"{kind}.done", {field: text, **place}

    match item:
        case {"type": "reasoning", "summary": [part]}:
            yield "reasoning_summary_part.added", {"summary_index": 0, "part": part | {"text": ""}}
            yield from growing("reasoning_summary_text", "text", part["text"], summary_index=0)
            yield "reasoning_summary_part.done", {"summary_index": 0, "part": part}
        case {"type": "message", "content": [part]}:
            yield "content_part.added", {"content_index": 0, "part": part | {"text": ""}}
            yield from growing("output_text", "text", part["text"], content_index=0, logprobs=[])
            yield "content_part.done", {"content_index": 0, "part": part}
        case {"type": "function_call"}:
            yield from growing("function_call_arguments", "arguments", item["arguments"])
        case {"type": "custom_tool_call"}:
            yield from growing("custom_tool_call_input", "input", item["input"])


def _message(answer):
    blocks = [{"type": "thinking", "thinking": answer.thought.text, "signature": answer.thought.signature}]
    blocks += [{"type": "text", "text": answer.text}] if answer.text else []
    for call_id, (tool, arguments) in answer.calls.items():
        blocks.append({"type": "tool_use", "id": call_id, "name": tool.name, "input": arguments})
    bill = answer.bill
    return {
        "id": f"msg_{answer.number}",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": blocks,
        "stop_reason": "tool_use" if answer.calls else "end_turn",
        "usage": {
            "input_tokens": bill.input - bill.cached - bill.written,
            "cache_read_input_tokens": bill.cached,
            "cache_creation_input_tokens": bill.written,
            "output_tokens": bill.output,
        },
    }


def _messages_events(answer):
    message = _message(answer)
    begun = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | begun}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        if block["type"] == "thinking":
            emptied = {"thinking": "", "signature": ""}
            deltas = [{"type": "thinking_delta", "thinking": piece} for piece in _pieces(block["thinking"])]
            deltas.append({"type": "signature_delta", "signature": block["signature"]})
        elif block["type"] == "text":
            emptied = {"text": ""}
            deltas = [{"type": "text_delta", "text": piece} for piece in _pieces(block["text"])]
        else:
            # A call with no arguments has one empty delta, as Anthropic's do.
            emptied, arguments = {"input": {}}, json.dumps(block["input"]) if block["input"] else ""
            deltas = [
                {"type": "input_json_delta", "partial_json": piece} for piece in ("", *_pieces(arguments))
            ]
        yield {"type": "content_block_start", "index": index, "content_block": block | emptied}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    usage = {"output_tokens": answer.bill.output}
    yield {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}

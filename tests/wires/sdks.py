"""An answer read back by its wire's official SDK, which is stricter than the agents are."""

import json
from functools import cache
from typing import NamedTuple

import anthropic
import httpx2
import openai
from google import genai
from pydantic import TypeAdapter

from tests.wires.rig import hello, objects_in


class FailedResponseError(Exception):
    """OpenAI's SDK gives a failed response as a result."""


ERRORS = (FailedResponseError, anthropic.APIError, openai.APIError, genai.errors.APIError)
_SAID = [{"role": "user", "content": "hi"}]
_reply = {}


class Heard(NamedTuple):
    text: str
    calls: list  # of [name, arguments]
    tokens: tuple  # in, cached among them, out
    ending: str
    follow_up: (
        dict  # the next request, with this answer and a result for each call, as a program would build it
    )


@cache
def client(wire):
    """It reaches no socket."""
    http = httpx2.Client(transport=httpx2.MockTransport(lambda request: httpx2.Response(**_reply)))
    if wire == "gemini":
        return genai.Client(api_key="k", http_options={"base_url": "http://127.0.0.1", "httpx_client": http})
    kind = anthropic.Anthropic if wire == "messages" else openai.OpenAI
    return kind(api_key="k", base_url="http://127.0.0.1", http_client=http, max_retries=0)


def reply_with(pieces, stream=False, status=200):
    kind = "text/event-stream" if stream else "application/json"
    _reply.update(status_code=status, content=b"".join(pieces), headers={"content-type": kind})


def hear(wire, pieces, stream=True, status=200):
    reply_with(pieces, stream, status)
    return {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}[wire](stream)


@cache
def _validator(wire, stream):
    shapes = {
        "chat": (openai.types.chat.ChatCompletion, openai.types.chat.ChatCompletionChunk),
        "responses": (openai.types.responses.Response, openai.types.responses.ResponseStreamEvent),
        "messages": (anthropic.types.Message, anthropic.types.RawMessageStreamEvent),
        "gemini": (genai.types.GenerateContentResponse,) * 2,
    }
    return TypeAdapter(shapes[wire][stream])


def validate(wire, pieces, stream=True):
    """The SDKs build their objects without checking them, so a missing field would go unseen."""
    for value in objects_in(pieces) if stream else [json.loads(b"".join(pieces))]:
        _validator(wire, stream).validate_json(json.dumps(value))


def _dump(model):
    return model.model_dump(mode="json", exclude_none=True, by_alias=True, warnings=False)


def _chat(stream):
    completions = client("chat").chat.completions
    if stream:
        with completions.stream(model="m", messages=_SAID) as events:
            whole = events.until_done().current_completion_snapshot
    else:
        whole = completions.create(model="m", messages=_SAID)
    message, usage = whole.choices[0].message, whole.usage
    uses = message.tool_calls or []
    results = [{"role": "tool", "tool_call_id": use.id, "content": "done"} for use in uses]
    return Heard(
        message.content or "",
        [[use.function.name, json.loads(use.function.arguments)] for use in uses],
        (usage.prompt_tokens, usage.prompt_tokens_details.cached_tokens, usage.completion_tokens),
        whole.choices[0].finish_reason,
        hello("chat", messages=[*_SAID, _dump(message), *results]),
    )


def _responses(stream):
    responses = client("responses").responses
    if stream:
        with responses.stream(model="m", input="hi") as events:
            seen = list(events)
        whole = seen[-1].response
        deltas = "".join(event.delta for event in seen if event.type == "response.output_text.delta")
        assert whole.status == "failed" or deltas == whole.output_text
    else:
        whole = responses.create(model="m", input="hi")
    if whole.status == "failed":
        raise FailedResponseError(whole.error.message)
    uses = [item for item in whole.output if item.type == "function_call" and item.status != "incomplete"]
    results = [{"type": "function_call_output", "call_id": use.call_id, "output": "done"} for use in uses]
    return Heard(
        whole.output_text,
        [[use.name, json.loads(use.arguments)] for use in uses],
        (whole.usage.input_tokens, whole.usage.input_tokens_details.cached_tokens, whole.usage.output_tokens),
        whole.incomplete_details.reason if whole.incomplete_details else whole.status,
        hello("responses", input=[*_SAID, *map(_dump, whole.output), *results]),
    )


def _messages(stream):
    messages = client("messages").messages
    if stream:
        with messages.stream(model="m", messages=_SAID, max_tokens=9) as events:
            whole = events.get_final_message()
    else:
        whole = messages.create(model="m", messages=_SAID, max_tokens=9)
    uses, usage = [block for block in whole.content if block.type == "tool_use"], whole.usage
    results = [{"type": "tool_result", "tool_use_id": use.id, "content": "done"} for use in uses]
    turns = [
        {"role": "assistant", "content": list(map(_dump, whole.content))},
        {"role": "user", "content": results},
    ]
    cached = usage.cache_read_input_tokens or 0
    return Heard(
        "".join(block.text for block in whole.content if block.type == "text"),
        [[use.name, use.input] for use in uses],
        (usage.input_tokens + cached + (usage.cache_creation_input_tokens or 0), cached, usage.output_tokens),
        whole.stop_reason,
        hello("messages", messages=[*_SAID, *turns]),
    )


def _gemini(stream):
    models = client("gemini").models
    ask = {"model": "m", "contents": "hi", "config": {"automatic_function_calling": {"disable": True}}}
    chunks = list(models.generate_content_stream(**ask)) if stream else [models.generate_content(**ask)]
    candidates = [candidate for chunk in chunks for candidate in chunk.candidates or ()]
    parts = [
        part for one in candidates if one.content for part in one.content.parts or () if not part.thought
    ]
    uses, usage = [part.function_call for part in parts if part.function_call], chunks[-1].usage_metadata
    results = [
        {"functionResponse": {"id": use.id, "name": use.name, "response": {"output": "done"}}} for use in uses
    ]
    turns = [{"role": "model", "parts": list(map(_dump, parts))}, {"role": "user", "parts": results}]
    written = usage.candidates_token_count + usage.thoughts_token_count
    return Heard(
        "".join(part.text or "" for part in parts),
        [[use.name, use.args] for use in uses],
        (usage.prompt_token_count, usage.cached_content_token_count, written),
        candidates[-1].finish_reason.value,
        hello("gemini", contents=[*hello("gemini")["contents"], *turns]),
    )

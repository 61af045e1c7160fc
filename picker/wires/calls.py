"""An agent's request as it reaches the bridge, and the replies that need no provider."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from picker.errors import WireError
from picker.wires.encoding import object_in, request_in, to_bytes
from picker.wires.estimates import request_tokens
from picker.wires.neutral import Json
from picker.wires.registry import WIRES

_WIRES_BY_PATH = {
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
    "/v1/messages": "messages",
    "/v1/messages/count_tokens": "messages",
}
_GEMINI_PATH = r"/v1(?:beta|alpha)?/models/(.+):(generateContent|streamGenerateContent|countTokens)"

# What shapes an answer -> its other spellings.
_SAMPLING = {
    "temperature": (),
    "top_p": ("topP",),
    "top_k": ("topK",),
    "seed": (),
    "stop": ("stop_sequences", "stopSequences"),
    "logprobs": ("top_logprobs", "responseLogprobs"),
    "logit_bias": (),
    "frequency_penalty": ("frequencyPenalty",),
    "presence_penalty": ("presencePenalty",),
}


class Call(NamedTuple):
    wire: str
    kind: Literal["answer", "count"]
    model: str
    is_stream: bool
    body: Json
    raw: bytes
    query: str = ""

    def path_for(self, model: str) -> str:
        """Where it is passed on to, under the wire's base. A query may hold the token, so it is written anew."""
        path = WIRES[self.wire].path
        if self.wire == "gemini":
            method = "streamGenerateContent?alt=sse" if self.is_stream else "generateContent"
            return f"{path}/{quote(model)}:{'countTokens' if self.kind == 'count' else method}"
        path += "/count_tokens" if self.kind == "count" else ""
        return f"{path}?beta=true" if "beta=true" in self.query.split("&") else path


def wire_of(path: str) -> str | None:
    return _WIRES_BY_PATH.get(path) or ("gemini" if re.fullmatch(_GEMINI_PATH, path) else None)


def read_call(path: str, query: str, raw: bytes) -> Call | None:
    """None if the path is no wire's. Raises WireError for a bad body."""
    if (wire := wire_of(path)) is None:
        return None
    if (body := request_in(raw)) is None:
        raise WireError(400, "the request's body is not a JSON object")
    if named := re.fullmatch(_GEMINI_PATH, path):
        model, is_stream = unquote(named[1]), named[2] == "streamGenerateContent"
        if is_stream and "alt=sse" not in query.split("&"):
            raise WireError(400, "ask for a stream with ?alt=sse")
    else:
        model, is_stream = body.get("model", ""), body.get("stream") is True
    if not model or not isinstance(model, str):
        raise WireError(400, "the request names no model")
    is_count = path.endswith(("/count_tokens", ":countTokens"))
    return Call(wire, "count" if is_count else "answer", model, is_stream and not is_count, body, raw, query)


def sampling_left_out(call: Call, sent: bytes) -> list[str]:
    """The call's settings that the request to the provider does not have."""
    asked = _sampling_in(call.body)
    kept = _sampling_in(object_in(sent) or {}) if asked else []
    return [name for name in asked if name not in kept]


def _sampling_in(body: Json) -> list[str]:
    config = body.get("generationConfig")
    fields = config if isinstance(config, dict) else body
    given = {name for name, value in fields.items() if value is not None and value is not False}
    return [name for name, others in _SAMPLING.items() if not given.isdisjoint((name, *others))]


def error_reply(wire: str, status: int, code: str, message: str) -> bytes:
    return to_bytes(WIRES[wire].error_body(status, code, message))


def estimated_count(call: Call) -> bytes:
    return to_bytes({"totalTokens" if call.wire == "gemini" else "input_tokens": request_tokens(call.raw)})


def model_row(model: str) -> Json:
    """OpenAI's fields and Anthropic's, which share the path."""
    openai = {"object": "model", "created": 0, "owned_by": "picker"}
    anthropic = {"type": "model", "created_at": "1970-01-01T00:00:00Z", "display_name": model}
    return {"id": model} | openai | anthropic


def model_list(model_ids: Iterable[str]) -> bytes:
    ids = list(model_ids)
    ends = {"first_id": ids[0] if ids else None, "last_id": ids[-1] if ids else None}
    return to_bytes({"object": "list", "data": list(map(model_row, ids)), "has_more": False} | ends)

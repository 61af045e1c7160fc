"""A Messages answer, read and written."""

from collections.abc import Iterable, Sequence
from typing import Any

from picker.wires.encoding import count, event, new_id, string, to_text
from picker.wires.envelopes import wrap
from picker.wires.exchange import Answer, Problem, Target
from picker.wires.messages.requests import write_block
from picker.wires.neutral import Delta, Json, Piece, Thought, ToolUse, UseArguments, UseStart, Words
from picker.wires.reading import AnswerReader, PartialUse, cost_in
from picker.wires.writing import AnswerWriter

KEEP_ALIVE = event({"type": "ping"})
_STOP = {"type": "message_stop"}
_PROBLEMS: dict[str, Problem] = {
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "refusal": "refused",
}
_REASONS = {"cut_off": "max_tokens", "filtered": "refusal", "refused": "refusal"}
_ERRORS = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    529: "overloaded_error",
}
# Anthropic's specification requires these of a whole message, even where there is nothing to say.
_ALWAYS_STATED: dict[type, Json] = {Words: {"citations": None}, ToolUse: {"caller": {"type": "direct"}}}
_USAGE_DETAILS = (
    "cache_creation",
    "inference_geo",
    "output_tokens_details",
    "server_tool_use",
    "service_tier",
)


def error_body(status: int, code: str, message: str) -> Json:
    kind = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message, "code": code}}


def overflow_words(sent: int, most: int) -> str:
    return f"prompt is too long: {sent} tokens > {most} maximum."


def _usage(answer: Answer) -> Json:
    return {
        "input_tokens": answer.input_tokens - answer.cached_tokens - answer.cache_write_tokens,
        "cache_creation_input_tokens": answer.cache_write_tokens,
        "cache_read_input_tokens": answer.cached_tokens,
        "output_tokens": answer.output_tokens,
    }


def _ending(answer: Answer, has_uses: bool) -> Json:
    reason = _REASONS.get(answer.problem or "", "tool_use" if has_uses else "end_turn")
    return {"stop_reason": reason, "stop_sequence": None}


def _last_delta(answer: Answer, has_uses: bool) -> Json:
    return {"type": "message_delta", "delta": _ending(answer, has_uses), "usage": _usage(answer)}


def _block_event(step: str, index: int, **fields: Json) -> Json:
    return {"type": f"content_block_{step}", "index": index, **fields}


class MessagesReader(AnswerReader):
    def __init__(self, target: Target, answer: Answer) -> None:
        super().__init__(target, answer)
        self._blocks: dict[Any, Json] = {}  # the open ones
        self._uses: dict[Any, PartialUse] = {}
        self._usage: Json = {}
        self._has_stop_reason = self._has_sent_end = False

    def take(self, event: Json) -> None:
        index = event.get("index")
        match event.get("type"):
            case "content_block_delta":
                self._take_delta(index, event["delta"])
            case "content_block_start":
                self._start(index, dict(event["content_block"]))
            case "content_block_stop":
                self._stop(index)
            case "message_start":
                self.name_model(event["message"].get("model"))
                self._take_usage(event["message"].get("usage"))
            case "message_delta":
                self._take_usage(event.get("usage"))
                if reason := event["delta"].get("stop_reason"):
                    self._has_stop_reason = True
                    self.end(
                        _PROBLEMS.get(reason), (event["delta"].get("stop_details") or {}).get("explanation")
                    )
            case "message_stop":
                self.has_reason = self.is_over = True

    def _start(self, index: Any, block: Json) -> None:
        self._blocks[index] = block
        match block["type"]:
            case "text":
                self.say(block.get("text"))
            case "thinking":
                self.answer.has_begun = True
                self.think(block.get("thinking"))
            case "tool_use":
                self._uses[index] = self.begin_use(block["id"], block["name"])
            case kind if kind != "redacted_thinking":
                self.has_words = self.answer.has_begun = True  # the vendor's own tools, when passing on

    def _take_delta(self, index: Any, delta: Json) -> None:
        match delta.get("type"):
            case "text_delta":
                self.say(delta["text"])
            case "input_json_delta" if index in self._uses:
                self.add_arguments(self._uses[index], delta["partial_json"])
            case "thinking_delta" | "signature_delta" as kind:
                field, block = kind.removesuffix("_delta"), self._blocks[index]
                block[field] = string(block.get(field)) + delta[field]
                self.think(delta.get("thinking"))

    def _stop(self, index: Any) -> None:
        block = self._blocks.pop(index, {})
        if block.get("type") in ("thinking", "redacted_thinking"):
            self.seal({"signature": ""} | block if block["type"] == "thinking" else block)
        elif use := self._uses.pop(index, None):
            if not use.fragments:
                self.add_arguments(use, block.get("input") or None)
            # A call that the token limit cut short is stopped like any other, and only the reason tells.
            use.is_closed = use.is_whole

    def _take_usage(self, more: Json | None) -> None:
        usage = self._usage = self._usage | {key: value for key, value in (more or {}).items() if value}
        cached, stored = (
            count(usage.get("cache_read_input_tokens")),
            count(usage.get("cache_creation_input_tokens")),
        )
        self.meter(
            read=count(usage.get("input_tokens")) + cached + stored,
            cached=cached,
            stored=stored,
            written=usage.get("output_tokens"),
            thought=(usage.get("output_tokens_details") or {}).get("thinking_tokens"),
            cost=cost_in(usage),
        )

    def events_of(self, whole: Json) -> Iterable[Json]:
        yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            deltas: list[Json] = []
            if block["type"] == "tool_use":
                deltas = [{"type": "input_json_delta", "partial_json": to_text(block["input"])}]
                block = block | {"input": {}}
            for field in ("text", "thinking", "signature"):
                if isinstance(block.get(field), str):
                    deltas.append({"type": f"{field}_delta", field: block[field]})
                    block = block | {field: ""}
            yield _block_event("start", index, content_block=block)
            yield from (_block_event("delta", index, delta=delta) for delta in deltas)
            yield _block_event("stop", index)
        ending = {key: whole.get(key) for key in ("stop_reason", "stop_sequence", "stop_details")}
        yield {"type": "message_delta", "delta": ending, "usage": whole.get("usage") or {}}
        yield _STOP

    def mended(self, event: Json, request: Json) -> list[Json] | None:
        kind = event.get("type")
        self._has_sent_end = self._has_sent_end or kind in ("message_stop", "error")
        if kind == "message_delta" and self._has_stop_reason and self.estimate_tokens():
            return [event | {"usage": _usage(self.answer)}]
        if kind == "message_stop" and not self._has_stop_reason:
            return [*self._missing_reason(), event]
        return None

    def _missing_reason(self) -> list[Json]:
        self.estimate_tokens()
        stops = [_block_event("stop", index) for index in self._blocks]
        return [] if self._has_stop_reason else [*stops, _last_delta(self.answer, self.has_uses)]

    def missing_end(self, request: Json, error: Json | None) -> bytes:
        if self._has_sent_end:
            return b""
        return b"".join(map(event, [error] if error else [*self._missing_reason(), _STOP]))


class MessagesWriter(AnswerWriter):
    _index = -1
    _open: str | None = None  # the type of the block that is being written
    _has_uses = False

    def _message(self, content: list[Json], ending: Json, usage: Json) -> Json:
        head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": self.model}
        return head | {"content": content, **ending, "usage": usage}

    def begin(self, input_tokens: int) -> bytes:
        usage = _usage(Answer()) | {"input_tokens": input_tokens}
        message = self._message([], {"stop_reason": None, "stop_sequence": None}, usage)
        return event({"type": "message_start", "message": message})

    def _start(self, block: Json) -> bytes:
        if self._open == block["type"] != "tool_use":
            return b""
        stop = self._stop()
        self._index, self._open = self._index + 1, block["type"]
        return stop + event(_block_event("start", self._index, content_block=block))

    def _delta(self, kind: str, **fields: str) -> bytes:
        return event(_block_event("delta", self._index, delta={"type": kind, **fields}))

    def _stop(self, thought: Thought | None = None) -> bytes:
        was_open, self._open = self._open, None
        signature = (
            self._delta("signature_delta", signature=_signature(thought)) if was_open == "thinking" else b""
        )
        return signature + event(_block_event("stop", self._index)) if was_open else b""

    def write(self, delta: Delta) -> bytes:
        match delta:
            case Words(text):
                return self._start({"type": "text", "text": ""}) + self._delta("text_delta", text=text)
            case Thought(text, seal):
                start = self._start({"type": "thinking", "thinking": "", "signature": ""})
                return start + (self._stop(delta) if seal else self._delta("thinking_delta", thinking=text))
            case UseStart(use_id, name):
                self._has_uses = True
                return self._start({"type": "tool_use", "id": use_id, "name": name, "input": {}})
            case UseArguments(text):
                return self._delta("input_json_delta", partial_json=text)
        return self._stop()

    def end(self) -> bytes:
        return self._stop() + event(_last_delta(self.answer, self._has_uses)) + event(_STOP)

    def fail(self, error: Json) -> bytes:
        return event(error)

    def whole(self, parts: Sequence[Piece]) -> Json:
        content = [
            {"type": "thinking", "thinking": part.text, "signature": _signature(part)}
            if isinstance(part, Thought)
            else write_block(part) | _ALWAYS_STATED.get(type(part), {})
            for part in parts
        ]
        has_uses = any(isinstance(part, ToolUse) for part in parts)
        ending = _ending(self.answer, has_uses) | {"stop_details": None, "container": None}
        return self._message(content, ending, _usage(self.answer) | dict.fromkeys(_USAGE_DETAILS))


def _signature(thought: Thought | None) -> str:
    """An envelope even with nothing in it, so that the block is known for foreign if the session moves."""
    return wrap([thought.seal] if thought and thought.seal else [])

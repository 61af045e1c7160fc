"""A chat answer, read and written."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from picker.wires.chat.reasoning import LIST_FIELDS, TEXT_FIELDS, merge
from picker.wires.chat.requests import write_use
from picker.wires.encoding import count, event, new_id, raw_event, string
from picker.wires.envelopes import wrap
from picker.wires.exchange import Answer, Problem, Target
from picker.wires.neutral import (
    Delta,
    Json,
    Piece,
    Seal,
    Thought,
    ToolUse,
    UseArguments,
    UseStart,
    Words,
    text_of,
)
from picker.wires.reading import DONE, AnswerReader, PartialUse, cost_in
from picker.wires.writing import AnswerWriter

_LAST = raw_event(None, DONE)
_PROBLEMS: dict[str, Problem] = {
    "length": "cut_off",
    "max_tokens": "cut_off",
    "model_length": "cut_off",
    "content_filter": "filtered",
    "sensitive": "filtered",
    "refusal": "refused",
    "error": "error",
    "network_error": "error",
    "insufficient_system_resource": "error",
    "malformed_function_call": "error",
}
_REASONS = {"cut_off": "length", "filtered": "content_filter", "refused": "content_filter"}


def error_body(status: int, code: str, message: str) -> Json:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def overflow_words(sent: int, most: int) -> str:
    return (
        f"Your input exceeds the context window of this model: its maximum context length is {most} tokens, "
        f"and the messages came to {sent}."
    )


def _usage(answer: Answer) -> Json:
    return {
        "prompt_tokens": answer.input_tokens,
        "completion_tokens": answer.output_tokens,
        "total_tokens": answer.input_tokens + answer.output_tokens,
        "prompt_tokens_details": {
            "cached_tokens": answer.cached_tokens,
            "cache_write_tokens": answer.cache_write_tokens,
        },
        "completion_tokens_details": {"reasoning_tokens": answer.thinking_tokens},
    }


def _reason(answer: Answer, has_uses: bool) -> str:
    return _REASONS.get(answer.problem or "", "tool_calls" if has_uses else "stop")


def _wants_usage(request: Json) -> bool:
    options = request.get("stream_options")
    return isinstance(options, dict) and bool(options.get("include_usage"))


class ChatReader(AnswerReader):
    def __init__(self, target: Target, answer: Answer) -> None:
        super().__init__(target, answer)
        self._uses: list[PartialUse] = []
        self._by_index: dict[Any, PartialUse] = {}
        self._reasoning: Json = {}  # since the last seal
        self._latest: Json = {}
        self._has_finish_reason = self._has_sent_error = False

    def take(self, event: Json) -> None:
        self._latest = event
        self.name_model(event.get("model"))
        if usage := event.get("usage") or (event.get("x_groq") or {}).get("usage"):
            self._take_usage(usage)
        for choice in event.get("choices") or ():
            if choice.get("index"):
                continue
            self._take_delta(choice.get("delta") or {})
            if choice.get("error"):
                self.fail(choice["error"])
            if reason := string(choice.get("finish_reason")).lower():
                self._has_finish_reason = True
                # Google adds its own reason after a colon.
                problem = _PROBLEMS.get(reason.partition(":")[0])
                self.end(
                    problem, f"the provider ended the answer with: {reason}" if problem == "error" else None
                )

    def _take_usage(self, usage: Json) -> None:
        details, read = usage.get("prompt_tokens_details") or {}, count(usage.get("prompt_tokens"))
        self.meter(
            read=read,
            cached=details.get("cached_tokens")
            or usage.get("prompt_cache_hit_tokens")
            or usage.get("cached_tokens"),
            stored=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens"),
            # xAI and Google count thinking only in the total.
            written=max(
                count(usage.get("completion_tokens")), read and count(usage.get("total_tokens")) - read
            ),
            thought=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            cost=cost_in(usage),
        )

    def _take_delta(self, delta: Json) -> None:
        if found := {field: delta[field] for field in (*TEXT_FIELDS, *LIST_FIELDS) if delta.get(field)}:
            merge(self._reasoning, found)
            details = (
                entry.get("text") or entry.get("summary") or "" for entry in found.get(LIST_FIELDS[0], ())
            )
            self.think(found.get("reasoning_content") or found.get("reasoning") or "".join(details))
        content = delta.get("content")
        parts: list[Json] = content if isinstance(content, list) else [{"text": content}]
        for part in parts:
            if thinking := "".join(inner.get("text", "") for inner in part.get("thinking", ())):
                merge(self._reasoning, {"thinking": thinking})
                self.think(thinking)
            elif part.get("text"):
                self._seal_reasoning()
                self.say(part["text"])
        if delta.get("refusal"):
            self.say(delta["refusal"])
            self.refuse()
        for use in delta.get("tool_calls") or ():
            self._take_use(use)

    def _take_use(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        use_id, name = string(fragment.get("id")), string(function.get("name"))
        arguments, index = function.get("arguments"), fragment.get("index")
        use = self._by_index.get(index)
        if use_id and (use is None or use.id != use_id) and index is None:
            use = next((known for known in self._uses if known.id == use_id), use)
        # Google gives every call the same index, or none, and sometimes no id.
        is_another = (
            use and name and use.name and (use_id not in ("", use.id) or (arguments and use.is_whole))
        )
        if is_another and use and use_id and use_id == use.id:
            return  # the whole call, said again
        if signature := fragment.get("extra_content"):
            position = len(self._uses) if use is None or is_another else self._uses.index(use)
            merge(self._reasoning, {"extra_content": {str(position): signature}})
        if use is None or is_another:
            self._seal_reasoning()
            use = self._by_index[index] = self.begin_use(use_id, name)
            self._uses.append(use)
        elif not use.start:
            use.id = use.id or use_id
            use.name = name if name.startswith(use.name) else use.name + name
        self.add_arguments(use, arguments)

    def _seal_reasoning(self) -> None:
        if self._reasoning:
            self.seal(self._reasoning)
            self._reasoning = {}

    def close(self, failure: str | None) -> list[Delta]:
        # After the last words, a thought would pass for the answer. Only a call needs its reasoning back.
        if self.has_uses or not self.has_words:
            self._seal_reasoning()
        return super().close(failure)

    def events_of(self, whole: Json) -> Iterable[Json]:
        choices = []
        for choice in whole["choices"]:
            delta = dict(choice["message"])
            if delta.get("tool_calls"):
                delta["tool_calls"] = [use | {"index": at} for at, use in enumerate(delta["tool_calls"])]
            reason = choice.get("finish_reason") or ("tool_calls" if delta.get("tool_calls") else "stop")
            rest = {key: value for key, value in choice.items() if key != "message"}
            choices.append({"index": 0} | rest | {"delta": delta, "finish_reason": reason})
        yield whole | {"object": "chat.completion.chunk", "choices": choices}

    def mended(self, event: Json, request: Json) -> list[Json] | None:
        self._has_sent_error = self._has_sent_error or bool(event.get("error"))
        # A program that did not ask for the usage may not expect a chunk without choices.
        is_only_usage = event.get("usage") and not event.get("choices") and not event.get("error")
        return [] if is_only_usage and not _wants_usage(request) else None

    def missing_end(self, request: Json, error: Json | None) -> bytes:
        if error:
            return _LAST if self._has_sent_error else event(error) + _LAST
        head = {key: self._latest[key] for key in ("id", "object", "created", "model") if key in self._latest}
        missing = b""
        if not self._has_finish_reason:
            choice = {"index": 0, "delta": {}, "finish_reason": _reason(self.answer, self.has_uses)}
            missing += event(head | {"choices": [choice]})
        if _wants_usage(request) and not self.answer.has_usage:
            missing += event(head | {"choices": [], "usage": _usage(self.answer)})
        return missing + _LAST


class ChatWriter(AnswerWriter):
    _uses = _seals = 0

    def begin(self, input_tokens: int) -> bytes:
        self._head = self._new_head("chat.completion.chunk")
        return self._chunk({"role": "assistant", "content": ""})

    def _new_head(self, kind: str) -> Json:
        return {"id": new_id("chatcmpl"), "object": kind, "created": int(time.time()), "model": self.model}

    def _chunk(self, delta: Json, reason: str | None = None) -> bytes:
        return event(self._head | {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    def _detail(self, seal: Seal) -> Json:
        self._seals += 1
        return {"type": "reasoning.encrypted", "data": wrap([seal]), "index": self._seals - 1}

    def write(self, delta: Delta) -> bytes:
        match delta:
            case Words(text):
                return self._chunk({"content": text})
            case Thought(text, seal):
                return self._chunk(
                    {"reasoning_details": [self._detail(seal)]} if seal else {"reasoning_content": text}
                )
            case UseStart(use_id, name):
                self._uses += 1
                use = write_use(ToolUse(use_id, name, ""))
                return self._chunk({"tool_calls": [{"index": self._uses - 1} | use]})
            case UseArguments(text):
                return self._chunk(
                    {"tool_calls": [{"index": self._uses - 1, "function": {"arguments": text}}]}
                )
        return b""

    def end(self) -> bytes:
        usage = self._head | {"choices": [], "usage": _usage(self.answer)}
        last = self._chunk({}, _reason(self.answer, self._uses > 0))
        return last + (event(usage) if _wants_usage(self.request) else b"") + _LAST

    def fail(self, error: Json) -> bytes:
        return event(error) + _LAST

    def whole(self, parts: Sequence[Piece]) -> Json:
        uses = [write_use(part) for part in parts if isinstance(part, ToolUse)]
        thoughts = [part for part in parts if isinstance(part, Thought)]
        optional = {
            "tool_calls": uses,
            "reasoning_content": "".join(thought.text for thought in thoughts),
            "reasoning_details": [self._detail(thought.seal) for thought in thoughts if thought.seal],
        }
        message = {
            "role": "assistant",
            "content": text_of(parts, "") or (None if uses else ""),
            "refusal": None,
        }
        choice = {
            "index": 0,
            "message": message | {key: value for key, value in optional.items() if value},
            "finish_reason": _reason(self.answer, bool(uses)),
            "logprobs": None,
        }
        return self._new_head("chat.completion") | {"choices": [choice], "usage": _usage(self.answer)}

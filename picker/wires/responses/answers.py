"""A Responses answer, read and written."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from picker.wires.encoding import count, event, new_id
from picker.wires.envelopes import wrap
from picker.wires.exchange import Answer, Problem, Target
from picker.wires.neutral import (
    Conversation,
    Delta,
    Json,
    Piece,
    Thought,
    ToolUse,
    UseArguments,
    UseStart,
    Words,
)
from picker.wires.reading import AnswerReader, PartialUse, cost_in
from picker.wires.responses.tools import write_use
from picker.wires.writing import AnswerWriter

# Codex counts only events as signs of life. It skips one of a type that it does not know, as the SDKs do.
KEEP_ALIVE = event({"type": "keepalive"})
_LAST = ("response.completed", "response.incomplete", "response.failed")
_INCOMPLETE = {"cut_off": "max_output_tokens", "filtered": "content_filter", "refused": "content_filter"}
_BLANKS: dict[str, Json] = {"message": {"content": []}, "function_call": {"arguments": ""}}
_ID_PREFIXES = {
    "message": "msg",
    "reasoning": "rs",
    "function_call": "fc",
    "custom_tool_call": "ctc",
    "tool_search_call": "tsc",
}
# What a response repeats of its request, and the value if the request has none.
_ECHOED: Json = {
    "background": False,
    "frequency_penalty": 0,
    "max_output_tokens": None,
    "max_tool_calls": None,
    "metadata": {},
    "parallel_tool_calls": True,
    "presence_penalty": 0,
    "previous_response_id": None,
    "prompt_cache_key": None,
    "safety_identifier": None,
    "service_tier": "default",
    "temperature": 1,
    "tool_choice": "auto",
    "top_logprobs": 0,
    "top_p": 1,
    "truncation": "disabled",
}


def _usage(answer: Answer) -> Json:
    return {
        "input_tokens": answer.input_tokens,
        "input_tokens_details": {
            "cached_tokens": answer.cached_tokens,
            "cache_write_tokens": answer.cache_write_tokens,
        },
        "output_tokens": answer.output_tokens,
        "output_tokens_details": {"reasoning_tokens": answer.thinking_tokens},
        "total_tokens": answer.input_tokens + answer.output_tokens,
    }


def _ended(response: Json, items: list[Json], answer: Answer, error: Json | None = None) -> Json:
    reason = _INCOMPLETE.get(answer.problem or "")
    return response | {
        "status": "failed" if error else "incomplete" if reason else "completed",
        "completed_at": None if error or reason else int(time.time()),
        "error": {key: error["error"][key] for key in ("code", "message")} if error else None,
        "incomplete_details": {"reason": reason} if reason else None,
        "output": items,
        "usage": _usage(answer),
    }


def _text_part(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


class ResponsesReader(AnswerReader):
    def __init__(self, target: Target, answer: Answer) -> None:
        super().__init__(target, answer)
        self._response: Json = {}
        self._items: dict[Any, Json] = {}  # the finished ones
        self._uses: dict[Any, PartialUse] = {}
        self._streamed: set[Any] = set()  # the items whose text came in deltas
        self._sequence = 0
        self._has_sent_end = False

    def take(self, event: Json) -> None:
        kind, index = event.get("type"), event.get("output_index", event.get("item_id"))
        self._sequence = count(event.get("sequence_number")) or self._sequence + 1
        match kind:
            case "response.output_text.delta" | "response.refusal.delta":
                self._streamed.add(index)
                self.say(event["delta"])
            case "response.reasoning_summary_text.delta" | "response.reasoning_text.delta":
                self._streamed.add(index)
                self.think(event["delta"])
            case "response.function_call_arguments.delta" if index in self._uses:
                self.add_arguments(self._uses[index], event["delta"])
            case "response.reasoning_summary_part.added" if event.get("summary_index"):
                self.think("\n\n")
            case "response.custom_tool_call_input.delta":
                self.answer.has_begun = True
                self.answer.output_characters += len(event["delta"])
            case "response.output_item.added" if event["item"]["type"] == "function_call":
                self._uses[index] = self.begin_use(event["item"].get("call_id"), event["item"].get("name"))
            case "response.output_item.done":
                self._take_item(index, event["item"])
            case "error":
                self.fail(event)
            case _ if event.get("response"):
                self._response = dict(event["response"])
                self.name_model(self._response.get("model"))
                if kind in _LAST:
                    self._take_end(kind, self._response)

    def _take_item(self, index: Any, item: Json) -> None:
        self._items[index] = item
        parts = [*(item.get("summary") or ()), *(item.get("content") or ())]
        unsent = [] if index in self._streamed else parts
        match item["type"]:
            case "message":
                for part in unsent:
                    self.say(part.get("text") or part.get("refusal"))
                if any(part.get("type") == "refusal" for part in parts):
                    self.refuse()
            case "reasoning":
                self.think("\n\n".join(part["text"] for part in unsent))
                # An id alone names something stored, and nothing is. After the last words it is not needed.
                if (item.get("encrypted_content") or item.get("content")) and (
                    self.has_uses or not self.has_words
                ):
                    self.seal(
                        {"summary": []} | {k: v for k, v in item.items() if v is not None and k != "status"}
                    )
            case "function_call":
                use = self._uses.get(index) or self.begin_use(item.get("call_id"), item.get("name"))
                self._uses[index], use.name = use, use.name or str(item.get("name") or "")
                self.add_arguments(use, (item.get("arguments") or "")[sum(map(len, use.fragments)) :])
                use.is_closed = use.is_whole
            case _:
                self.has_words = self.answer.has_begun = (
                    True  # Codex's tools or the vendor's, when passing on
                )

    def _take_end(self, kind: Any, response: Json) -> None:
        if not self._items:
            for index, item in enumerate(response.get("output") or ()):
                if index in self._streamed or index in self._uses or not (self._streamed or self._uses):
                    self._take_item(index, item)
        if usage := response.get("usage"):
            details = usage.get("input_tokens_details") or {}
            self.meter(
                read=usage.get("input_tokens"),
                cached=details.get("cached_tokens"),
                stored=details.get("cache_write_tokens"),
                written=usage.get("output_tokens"),
                thought=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
                cost=cost_in(usage),
            )
        problem: Problem | None = None
        if kind == "response.failed" or response.get("error"):
            problem = "error"
        elif kind == "response.incomplete" or response.get("status") == "incomplete":
            is_filtered = (response.get("incomplete_details") or {}).get("reason") == "content_filter"
            problem = "filtered" if is_filtered else "cut_off"
        self.end(problem, response.get("error"))
        self.is_over = True

    def events_of(self, whole: Json) -> Iterable[Json]:
        events = [{"type": "response.created", "response": whole | {"status": "in_progress", "output": []}}]
        for index, item in enumerate(whole["output"]):
            events += _item_events(index, item)
        last = f"response.{whole.get('status')}"
        events.append({"type": last if last in _LAST else _LAST[0], "response": whole})
        return [step | {"sequence_number": number} for number, step in enumerate(events)]

    def mended(self, event: Json, request: Json) -> list[Json] | None:
        if event.get("type") not in _LAST or not self.is_over:
            return None
        self._has_sent_end = True
        if self.answer.has_failed or not self.estimate_tokens():
            return None
        return [event | {"response": event["response"] | {"usage": _usage(self.answer)}}]

    def missing_end(self, request: Json, error: Json | None) -> bytes:
        if self._has_sent_end:
            return b""
        head = {"id": new_id("resp"), "object": "response"} | self._response
        response = _ended(head, list(self._items.values()), self.answer, error)
        last = {"type": f"response.{response['status']}", "response": response}
        first = {"type": "response.created", "response": head | {"output": []}, "sequence_number": 0}
        return (b"" if self._response else event(first)) + event(
            last | {"sequence_number": self._sequence + 1}
        )


def _item_events(index: int, item: Json) -> Iterator[Json]:
    place = {"item_id": item.get("id"), "output_index": index}
    blank = _BLANKS.get(item["type"], {})
    yield {"type": "response.output_item.added", "output_index": index, "item": item | blank}
    if item["type"] == "function_call":
        yield {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]}
    for number, part in enumerate(item["content"] if item["type"] == "message" else ()):
        within, field = place | {"content_index": number}, "text" if "text" in part else "refusal"
        yield {"type": "response.content_part.added", **within, "part": part | {field: ""}}
        yield {"type": f"response.{part['type']}.delta", **within, "delta": part[field], "logprobs": []}
        yield {"type": "response.content_part.done", **within, "part": part}
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


class ResponsesWriter(AnswerWriter):
    def __init__(self, request: Json, conversation: Conversation, model: str, answer: Answer) -> None:
        super().__init__(request, conversation, model, answer)
        self._tools = {tool.name: tool for tool in conversation.tools}
        self._items: list[Json] = []  # the finished ones
        self._open: Json = {}
        self._texts: list[str] = []  # of the open item
        self._sequence = -1
        reasoning = request["reasoning"] if isinstance(request.get("reasoning"), dict) else {}
        self._response = {
            "id": new_id("resp"),
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "store": False,
            "output": [],
            "tools": [],  # not repeated, since they can be most of a request
            "text": {"format": {"type": "text"}},
            "reasoning": {key: reasoning.get(key) for key in ("effort", "summary")},
            **dict.fromkeys(("completed_at", "error", "incomplete_details", "instructions", "usage")),
            **{
                name: usual if request.get(name) is None else request[name] for name, usual in _ECHOED.items()
            },
        }

    def _event(self, kind: str, **fields: Any) -> bytes:
        self._sequence += 1
        return event({"type": f"response.{kind}", **fields, "sequence_number": self._sequence})

    def _within(self, kind: str, **fields: Any) -> bytes:
        return self._event(kind, item_id=self._open["id"], output_index=len(self._items), **fields)

    def _item(self, part: Piece) -> Json:
        if isinstance(part, ToolUse):
            item = write_use(part, self._tools.get(part.name))
        elif isinstance(part, Words):
            item = {"type": "message", "role": "assistant", "content": [_text_part(part.text)]}
        else:
            summary = [{"type": "summary_text", "text": part.text}] if part.text else []
            envelope = wrap([part.seal] if part.seal else [])
            item = {"type": "reasoning", "summary": summary, "encrypted_content": envelope}
        item["id"] = self._open.get("id") or new_id(_ID_PREFIXES[item["type"]])
        return item if isinstance(part, Thought) else item | {"status": "completed"}

    def begin(self, input_tokens: int) -> bytes:
        return self._event("created", response=self._response) + self._event(
            "in_progress", response=self._response
        )

    def _start(self, blank: Piece) -> bytes:
        stop = self._stop()
        item = self._open = self._item(blank)
        item.pop("encrypted_content", None)
        item |= {key: value for key, value in (("status", "in_progress"), ("content", [])) if key in item}
        return stop + self._event("output_item.added", output_index=len(self._items), item=item)

    def _stop(self, last: Thought | ToolUse | None = None) -> bytes:
        """Without `last`, a call was cut short. It is never finished, so that it is not run."""
        kind, text, events = self._open.get("type"), "".join(self._texts), b""
        if kind == "message":
            item = self._item(Words(text))
            events += self._within("output_text.done", content_index=0, text=text, logprobs=[])
            events += self._within("content_part.done", content_index=0, part=item["content"][0])
        elif kind == "reasoning":
            item = self._item(Thought(text, last.seal if isinstance(last, Thought) else None))
            if text:
                events += self._within("reasoning_summary_text.done", summary_index=0, text=text)
                events += self._within(
                    "reasoning_summary_part.done", summary_index=0, part=item["summary"][0]
                )
        elif last:
            item = self._item(last)
            if kind == "function_call":
                events += self._within(
                    "function_call_arguments.done", name=item["name"], arguments=item["arguments"]
                )
            elif kind == "custom_tool_call":
                events += self._within("custom_tool_call_input.delta", delta=item["input"])
                events += self._within("custom_tool_call_input.done", input=item["input"])
        else:
            self._items += [self._open | {"status": "incomplete"}] if kind else []
            self._open = {}
            return b""
        events += self._event("output_item.done", output_index=len(self._items), item=item)
        self._items.append(item)
        self._open, self._texts = {}, []
        return events

    def write(self, delta: Delta) -> bytes:
        kind, events = self._open.get("type"), b""
        match delta:
            case Words(text):
                if kind != "message":
                    events += self._start(Words(""))
                    events += self._within("content_part.added", content_index=0, part=_text_part(""))
                self._texts.append(text)
                return events + self._within("output_text.delta", content_index=0, delta=text, logprobs=[])
            case Thought(text, seal):
                if kind != "reasoning":
                    events += self._start(Thought(""))
                if seal:
                    return events + self._stop(delta)
                if not self._texts:
                    part = {"type": "summary_text", "text": ""}
                    events += self._within("reasoning_summary_part.added", summary_index=0, part=part)
                self._texts.append(text)
                return events + self._within("reasoning_summary_text.delta", summary_index=0, delta=text)
            case UseStart(use_id, name):
                return self._start(ToolUse(use_id, name, ""))
            case UseArguments(text):
                return (
                    self._within("function_call_arguments.delta", delta=text)
                    if kind == "function_call"
                    else b""
                )
            case ToolUse():
                return self._stop(delta)

    def end(self) -> bytes:
        stop = self._stop()
        response = _ended(self._response, self._items, self.answer)
        return stop + self._event(response["status"], response=response)

    def fail(self, error: Json) -> bytes:
        return self._event("failed", response=_ended(self._response, self._items, self.answer, error))

    def whole(self, parts: Sequence[Piece]) -> Json:
        return _ended(self._response, [self._item(part) for part in parts], self.answer)

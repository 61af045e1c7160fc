"""A Gemini answer: written, or read for the meter."""

from collections.abc import Iterable, Sequence
from typing import Any

from picker.wires.encoding import count, event, new_id, object_in, to_bytes
from picker.wires.envelopes import wrap
from picker.wires.exchange import Answer, Problem
from picker.wires.neutral import Conversation, Delta, Json, Piece, Seal, Thought, ToolUse, Words
from picker.wires.reading import AnswerReader
from picker.wires.writing import AnswerWriter

# A comment would break Gemini CLI's stream.
KEEP_ALIVE = event({})
_FILTERS = ("SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE", "IMAGE_SAFETY")
_PROBLEMS: dict[str, Problem | None] = {
    "STOP": None,
    "MAX_TOKENS": "cut_off",
    **dict.fromkeys(_FILTERS, "filtered"),
}
_REASONS = {"cut_off": "MAX_TOKENS", "filtered": "SAFETY", "refused": "SAFETY"}
_STATUSES = {
    401: "UNAUTHENTICATED",
    402: "FAILED_PRECONDITION",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def error_body(status: int, code: str, message: str) -> Json:
    name = _STATUSES.get(status, "INTERNAL" if status >= 500 else "INVALID_ARGUMENT")
    reason = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": code}
    return {"error": {"code": status, "message": message, "status": name, "details": [reason]}}


def overflow_words(sent: int, most: int) -> str:
    return f"The input token count ({sent}) exceeds the maximum number of tokens allowed ({most})."


def _usage(answer: Answer) -> Json:
    thought = min(answer.thinking_tokens, answer.output_tokens)
    return {
        "promptTokenCount": answer.input_tokens,
        "cachedContentTokenCount": answer.cached_tokens,
        "candidatesTokenCount": answer.output_tokens - thought,
        "thoughtsTokenCount": thought,
        "totalTokenCount": answer.input_tokens + answer.output_tokens,
    }


def _error_in_stream(error: Json) -> bytes:
    """Google writes it bare, and its JavaScript SDK takes one in an event for an empty chunk."""
    return to_bytes(error) + b"\n"


class GeminiReader(AnswerReader):
    _has_finish_reason = False

    def take(self, event: Json) -> None:
        self.name_model(event.get("modelVersion"))
        if usage := event.get("usageMetadata"):
            thought = count(usage.get("thoughtsTokenCount"))
            self.meter(
                read=count(usage.get("promptTokenCount")) + count(usage.get("toolUsePromptTokenCount")),
                cached=usage.get("cachedContentTokenCount"),
                stored=0,
                written=count(usage.get("candidatesTokenCount")) + thought,
                thought=thought,
            )
        if blocked := (event.get("promptFeedback") or {}).get("blockReason"):
            self._has_finish_reason = True
            self.end("filtered", f"the provider's content filter blocked the prompt ({blocked})")
        for candidate in (event.get("candidates") or ())[:1]:
            for part in (candidate.get("content") or {}).get("parts") or ():
                self._take_part(part)
            if reason := candidate.get("finishReason"):
                self._has_finish_reason = True
                problem = _PROBLEMS.get(reason, "error")
                self.end(problem, candidate.get("finishMessage") or (reason if problem == "error" else None))

    def _take_part(self, part: Json) -> None:
        if call := part.get("functionCall"):
            use = self.begin_use(call.get("id"), call["name"])
            self.add_arguments(use, call.get("args"))
            use.is_closed = True
        elif "inlineData" in part:
            self.has_words = self.answer.has_begun = True
        else:
            (self.think if part.get("thought") else self.say)(part.get("text"))

    def events_of(self, whole: Json) -> Iterable[Json]:
        if "promptFeedback" not in whole and "candidates" not in whole:
            raise KeyError("candidates")
        self.has_reason = True
        return [whole]

    def mended(self, event: Json, request: Json) -> list[Json] | None:
        return None

    def missing_end(self, request: Json, error: Json | None) -> bytes:
        if error:
            return b"" if self._has_finish_reason else _error_in_stream(error)
        missing: Json = {} if self.answer.has_usage else {"usageMetadata": _usage(self.answer)}
        if not self._has_finish_reason:
            missing["candidates"] = [{"index": 0, "finishReason": "STOP"}]
        return event(missing) if missing else b""


class GeminiWriter(AnswerWriter):
    """Gemini CLI keeps a signature only on a call. So the latest call waits for any reasoning that follows it."""

    def __init__(self, request: Json, conversation: Conversation, model: str, answer: Answer) -> None:
        super().__init__(request, conversation, model, answer)
        self._head = {"modelVersion": model, "responseId": new_id("answer")}
        self._seals: list[Seal] = []
        self._use: ToolUse | None = None
        self._use_seals: list[Seal] = []

    def _release(self) -> list[Json]:
        if not self._use:
            return []
        (use_id, name, arguments), self._use = self._use, None
        part: Json = {"functionCall": {"id": use_id, "name": name, "args": object_in(arguments) or {}}}
        return [part | {"thoughtSignature": wrap(self._use_seals)} if self._use_seals else part]

    def _parts(self, delta: Delta) -> list[Json]:
        if isinstance(delta, Words):
            return [{"text": delta.text}]
        if isinstance(delta, Thought):
            self._seals += [delta.seal] if delta.seal else []
            return (
                [{"text": delta.text, "thought": True}]
                if delta.text and self.conversation.wants_thoughts
                else []
            )
        if isinstance(delta, ToolUse):
            earlier = self._release()
            self._use, self._use_seals, self._seals = delta, self._seals, []
            return earlier
        return []

    def _chunk(self, parts: list[Json], **ending: Any) -> Json:
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "index": 0, **ending}],
            **self._head,
        }

    def begin(self, input_tokens: int) -> bytes:
        return b""

    def write(self, delta: Delta) -> bytes:
        parts = self._parts(delta)
        return event(self._chunk(parts)) if parts else b""

    def end(self) -> bytes:
        return event(self.whole(()))

    def fail(self, error: Json) -> bytes:
        return _error_in_stream(error)

    def whole(self, parts: Sequence[Piece]) -> Json:
        written = [part for piece in parts for part in self._parts(piece)]
        self._use_seals += self._seals
        chunk = self._chunk(
            written + self._release(), finishReason=_REASONS.get(self.answer.problem or "", "STOP")
        )
        return chunk | {"usageMetadata": _usage(self.answer)}

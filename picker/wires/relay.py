"""An agent's call on its way to a provider, and the answer on its way back: passed on, or translated."""

from collections.abc import Mapping
from contextlib import suppress

from picker.errors import WireError
from picker.wires.ask import Question
from picker.wires.calls import Call
from picker.wires.encoding import MISSHAPEN, event, object_in, raw_event, to_bytes
from picker.wires.estimates import request_tokens, tokens_in
from picker.wires.exchange import Exchange, Target
from picker.wires.failures import cause_of, is_overflow, overflow_sizes
from picker.wires.neutral import Conversation, Delta, Json, gather
from picker.wires.reading import DONE
from picker.wires.registry import WIRES
from picker.wires.responses.fitting import has_codex_tools, is_about_codex_tools

_OVERFLOW = "context_length_exceeded"
# What an agent says of its protocol, itself and its session. No credential or account begins so.
_AGENT_HEADERS = (
    "anthropic-beta",
    "anthropic-version",
    "openai-beta",
    "originator",
    "session-id",
    "session_id",
    "thread-id",
    "user-agent",
    "x-app",
    "x-client-request-id",
    "x-goog-api-client",
    "x-session-affinity",
    "x-claude-code-agent-id",
    "x-claude-code-session-id",
)
_AGENT_PREFIXES = ("x-codex-", "x-openai-internal-codex-", "x-openai-subagent")


def relay(call: Call, target: Target, agent_headers: Mapping[str, str]) -> Exchange[bytes]:
    """Raises WireError for a request that is malformed or cannot be translated."""
    try:
        needs_plain_tools = target.quirks.plain_tools or "codex_tools" in target.quirks.refuses
        if call.wire == target.wire and not (needs_plain_tools and _has_codex_tools(call)):
            return _PassedOn(call, target, agent_headers)
        if call.kind == "count":
            raise WireError(400, "this model's provider cannot count tokens")
        return _Translated(call, target)
    except MISSHAPEN as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else "a field has the wrong type"
        raise WireError(400, f"the request is not of its wire's shape: {fault}") from error


def _has_codex_tools(call: Call) -> bool:
    return call.wire == "responses" and has_codex_tools(call.body)


class _Relay(Exchange[bytes]):
    """What a call needs whether it is passed on or translated: failures in the agent's own form."""

    def _take_call(self, call: Call) -> None:
        self._call, self._wire = call, WIRES[call.wire]
        self.keep_alive = self._wire.keep_alive if call.is_stream else b""

    def _error(self, status: int = 502) -> tuple[int, Json]:
        """The answer's failure in the agent's form."""
        cause = self.answer.cause
        if status != 429 and is_overflow(cause):
            sent = request_tokens(self.body)
            most = self.target.facts.context or sent - 1
            words = self._wire.overflow_words(*(overflow_sizes(cause) or (max(sent, most + 1), most)))
            return 400, self._wire.error_body(400, _OVERFLOW, f"{words} The provider said: {cause}")
        if status < 400 or (status == 529 and self._call.wire != "messages"):
            status = 503 if status == 529 else 502
        code = (
            "server_error" if status >= 500 else "rate_limit_exceeded" if status == 429 else "provider_error"
        )
        return status, self._wire.error_body(status, code, cause)

    def refusal(self, status: int, body: bytes) -> tuple[int, bytes]:
        """A status of 200 comes with an event stream: Codex learns of a full context only from one."""
        super().refusal(status, body)
        self.status, error = self._error(status)
        if self._call.wire == "responses" and self._call.is_stream and error["error"]["code"] == _OVERFLOW:
            writer = self._wire.writer(self._call.body, Conversation(None, ()), self._call.model, self.answer)
            return 200, writer.begin(0) + writer.fail(error)
        return self.status, to_bytes(error)

    def _failed_whole(self) -> list[bytes]:
        self.status, error = self._error()
        return [to_bytes(error)]


class _Translated(_Relay, Question[bytes]):
    def __init__(self, call: Call, target: Target) -> None:
        self._take_call(call)
        conversation = self._wire.read_request(call.body)
        super().__init__(conversation, target)
        self._writer = self._wire.writer(call.body, conversation, call.model, self.answer)
        self._has_begun = False

    def _give(self, deltas: list[Delta]) -> list[bytes]:
        if not self._call.is_stream:
            return []
        events = []
        if not self._has_begun:
            self._has_begun = True
            events.append(self._writer.begin(self.answer.input_tokens or self._rough_tokens()))
        events += map(self._writer.write, deltas)
        return list(filter(None, events))

    def _rough_tokens(self) -> int:
        """For a count that is replaced when the answer ends, so signatures may pass for text."""
        return request_tokens(self.body) if self._conversation.has_media else tokens_in(len(self.body))

    def feed(self, event_name: str | None, data: str) -> list[bytes]:
        events = super().feed(event_name, data)
        return events + self.finish() if self._reader.is_over else events

    def finish(self, failure: str | None = None) -> list[bytes]:
        if self._is_finished:
            return []
        events, has_failed = super().finish(failure), self.answer.has_failed
        if not self._call.is_stream:
            return self._failed_whole() if has_failed else [to_bytes(self._writer.whole(self.parts))]
        return [*events, self._writer.fail(self._error()[1]) if has_failed else self._writer.end()]


class _PassedOn(_Relay):
    """The agent's own bytes and the provider's, unless something in them would fail."""

    # Only what leaves the answer as it would be. The agent is told of any other refusal, as without Picker.
    _dispensable = (
        "stream_options",
        "store",
        "max_completion_tokens",
        "include",
        "developer",
        "system_turns",
        "seals",
    )

    def __init__(self, call: Call, target: Target, agent_headers: Mapping[str, str]) -> None:
        super().__init__(target._replace(forces_level=target.forces_level and call.kind == "answer"))
        self._take_call(call)
        lowered = {name.lower(): value for name, value in agent_headers.items()}
        self.headers = {
            name: value
            for name, value in lowered.items()
            if name in _AGENT_HEADERS or name.startswith(_AGENT_PREFIXES)
        }
        self.path = call.path_for(target.model)
        self._reader = self._wire.reader(self.target, self.answer)
        self.body = self._reader.request = self._compose()
        self._whole: bytes | None = None
        self._deltas: list[Delta] = []  # of a stream that was not asked for

    def _compose(self) -> bytes:
        body = self._wire.pass_on(self._call.body, self.target)
        return self._call.raw if body == self._call.body else to_bytes(body)

    def adapt(self, status: int, body: bytes) -> bool:
        try:
            return super().adapt(status, body)
        except MISSHAPEN:
            return False  # the request is malformed, as the provider has just said

    def translated_instead(self, status: int, body: bytes) -> Exchange[bytes] | None:
        with suppress(WireError, *MISSHAPEN):
            if status in (400, 422) and _has_codex_tools(self._call) and is_about_codex_tools(cause_of(body)):
                quirks = self.target.quirks.refusing("codex_tools")
                return _Translated(self._call, self.target._replace(quirks=quirks))
        return None

    def refusal(self, status: int, body: bytes) -> tuple[int, bytes]:
        reworded = super().refusal(status, body)
        is_wires_own = isinstance((object_in(body) or {}).get("error"), dict) and status >= 400
        words = (
            (b"prompt is too long",)
            if self._call.wire == "messages"
            else (_OVERFLOW.encode(), b"token count")
        )
        if is_wires_own and (not is_overflow(self.answer.cause) or any(word in body for word in words)):
            self.status = status
            return status, body
        return reworded

    def feed(self, event_name: str | None, data: str) -> list[bytes]:
        if self._is_finished:
            return []
        mended = None
        if event_name == "error":
            self._reader.fail(data)
        # What Picker cannot read may be something new, which the agent can.
        with suppress(WireError):
            if (read := self._reader.read(data)) is not None:
                mended = self._reader.mended(read, self._call.body)
        deltas = self._reader.drain()
        if not self._call.is_stream:
            self._deltas += deltas
            return []
        if data.strip() == DONE:
            last = self.finish()
            # Chat's own end has it already, and Google's SDKs cannot read it.
            return last if self._call.wire in ("chat", "gemini") else [*last, raw_event(event_name, data)]
        return [raw_event(event_name, data)] if mended is None else list(map(event, mended))

    def feed_whole(self, body: bytes) -> list[bytes]:
        if self._call.kind == "count":
            self._is_finished = True
            return [body]
        events = self._reader.split(body)
        sent = [
            piece
            for step in events
            for piece in self.feed(str(step.get("type", "")), to_bytes(step).decode())
        ]
        self._whole = body if events else None
        return sent

    def finish(self, failure: str | None = None) -> list[bytes]:
        if self._is_finished:
            return []
        self._is_finished = True
        self._deltas += self._reader.close(failure)
        if self._call.is_stream:
            end = self._reader.missing_end(
                self._call.body, self._error()[1] if self.answer.has_failed else None
            )
            return [end] if end else []
        if self._whole is not None:
            return [self._whole]
        if self.answer.has_failed:
            return self._failed_whole()
        writer = self._wire.writer(self._call.body, Conversation(None, ()), self._call.model, self.answer)
        return [to_bytes(writer.whole(gather(self._deltas)))]

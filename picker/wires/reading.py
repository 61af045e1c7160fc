"""What reading an answer is on every wire: deltas in order, the tokens, and how it ended."""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from picker.errors import WireError
from picker.wires.encoding import MISSHAPEN, count, new_id, object_in, string, to_text
from picker.wires.estimates import request_tokens, tokens_in
from picker.wires.exchange import Answer, Problem, Target
from picker.wires.failures import cause_in, cause_of
from picker.wires.neutral import Delta, Json, Seal, Thought, ToolUse, UseArguments, UseStart, Words
from picker.wires.tidying import is_plain_id

DONE = "[DONE]"
_CAUSES: dict[Problem, str] = {
    "empty": "the answer was empty",
    "thinking_only": "the model thought, but gave no answer",
    "refused": "the model refused to answer",
    "filtered": "the provider's content filter stopped the answer",
    "cut_off": "the answer was cut off at the token limit",
    "error": "the provider reported an error, and gave no cause",
    "broke_off": "the answer broke off before its end",
}


class PartialUse:
    """A tool call that is still arriving."""

    def __init__(self, use_id: str, name: str) -> None:
        self.id, self.name = use_id, name
        self.fragments: list[str] = []
        self.sent = 0
        self.start: UseStart | None = None
        self.is_closed = False

    @property
    def is_whole(self) -> bool:
        last = self.fragments[-1].rstrip() if self.fragments else "{"
        return last[-1:] in ("}", "") and object_in("".join(self.fragments)) is not None


class AnswerReader(ABC):
    """A wire's reader says what each event holds. Calls may come interleaved, and leave one by one."""

    def __init__(self, target: Target, answer: Answer) -> None:
        self.target, self.answer = target, answer
        self.request = b""  # for estimates
        self.names: Mapping[str, str] = {}  # of tools: as sent -> as the caller knows them
        self.taken_ids: set[str] = set()
        self.has_reason = False  # the provider has said why the answer ends
        self.is_over = False  # and has sent its last event
        self.has_words = self.has_uses = self._has_thoughts = self._has_heard = False
        self._queue: deque[Delta | PartialUse] = deque()

    @abstractmethod
    def take(self, event: Json) -> None:
        """Reads one event."""

    @abstractmethod
    def events_of(self, whole: Json) -> Iterable[Json]:
        """The stream that a whole answer would have been."""

    @abstractmethod
    def mended(self, event: Json, request: Json) -> list[Json] | None:
        """What to pass on in place of the event just read, if it lacks something that an agent needs."""

    @abstractmethod
    def missing_end(self, request: Json, error: Json | None) -> bytes:
        """What a passed-on stream still lacks, once it is closed. The error is in the wire's form."""

    def read(self, data: str) -> Json | None:
        """The event, if the data is one. Raises WireError if it cannot be read."""
        if (event := object_in(data)) is not None:
            self.read_event(event)
        elif data.strip() == DONE:
            self.has_reason = self.is_over = True  # some servers give no other sign
        elif data.lstrip().startswith(("{", "[")):
            raise WireError(502, "the provider sent an event that is not a JSON object")
        return event

    def read_event(self, event: Json) -> None:
        try:
            if event.get("error"):
                self.fail(event["error"])
            else:
                self._has_heard = True
            self.take(event)
        except MISSHAPEN as error:
            raise WireError(502, f"the provider sent an event of the wrong shape ({error})") from error

    def split(self, body: bytes) -> list[Json]:
        """The events of a reply that is not a stream. If it is no answer, none, and the answer has failed."""
        whole = object_in(body)
        try:
            if whole is not None and not whole.get("error"):
                return list(self.events_of(whole))
        except MISSHAPEN:
            pass
        cause = cause_of(body)
        self.fail(
            cause if whole and whole.get("error") else f"the reply is not an answer: {cause}".strip(": ")
        )
        return []

    def drain(self, *, is_last: bool = False) -> list[Delta]:
        """The deltas that can be sent by now."""
        ready: list[Delta] = []
        queue = self._queue
        while queue:
            head = queue[0]
            if not isinstance(head, PartialUse):
                ready.append(head)
            else:
                is_done = is_last or head.is_closed or (len(queue) > 1 and head.is_whole)
                ready += self._progress(head, is_done)
                if not is_done:
                    break
            queue.popleft()
        return ready

    def _progress(self, use: PartialUse, is_done: bool) -> Iterable[Delta]:
        is_lost = is_done and self.answer.problem is not None and not use.is_whole
        if is_done and not use.name:
            self.fail("the model called a tool without naming it")
        if is_lost or not use.name:
            return
        if is_done and not use.fragments:
            use.fragments.append("{}")
        if use.fragments and not use.start:
            # Some servers number the calls of each answer from 0, and agents drop an id that they have seen.
            use_id = use.id if is_plain_id(use.id) and use.id not in self.taken_ids else new_id("call")
            self.taken_ids.add(use_id)
            use.start = UseStart(use_id, self.names.get(use.name, use.name))
            yield use.start
        if use.sent < len(use.fragments):
            yield UseArguments("".join(use.fragments[use.sent :]))
            use.sent = len(use.fragments)
        if is_done and use.start:
            yield ToolUse(*use.start, "".join(use.fragments))

    def close(self, failure: str | None) -> list[Delta]:
        """Settles the answer's problem and tokens, and gives the last deltas."""
        answer = self.answer
        if not self.has_reason and not answer.has_failed:
            answer.problem, answer.cause = "broke_off", failure or _CAUSES["broke_off"]
        last = self.drain(is_last=True)
        if not (answer.problem or self.has_words or self.has_uses):
            self.end("thinking_only" if self._has_thoughts else "empty")
        self.estimate_tokens()
        return last

    def estimate_tokens(self) -> bool:
        """An agent that is told of no tokens never compacts, and a budget never runs out. True if it had to."""
        answer, written = self.answer, tokens_in(self.answer.output_characters)
        lacks_input = self._has_heard and not answer.input_tokens
        # Messages counts a token or two at the start, and the rest only at the end.
        is_stale = answer.has_failed and answer.output_tokens < written // 2
        lacks_output = written > 0 and (is_stale or not answer.output_tokens)
        if lacks_input:
            answer.input_tokens = request_tokens(self.request)
        if lacks_output:
            answer.output_tokens = written
        if lacks_input or lacks_output:
            answer.has_usage = False
        return lacks_input or lacks_output

    # What follows is for a wire's reader to call.

    def say(self, text: Any) -> None:
        if text := string(text):
            self.has_words = self.has_words or not text.isspace()
            self._add(Words(text), text)

    def think(self, text: Any) -> None:
        if text := string(text):
            self._has_thoughts = True
            self._add(Thought(text), text)

    def seal(self, fields: Json) -> None:
        self._has_thoughts = True
        target = self.target
        self._queue.append(Thought("", Seal(target.provider, target.model, target.wire, fields)))

    def begin_use(self, use_id: Any, name: Any) -> PartialUse:
        use = PartialUse(string(use_id), string(name))
        self.has_uses = True
        self._add(use, use.name)
        return use

    def add_arguments(self, use: PartialUse, arguments: Any) -> None:
        text = to_text(arguments) if isinstance(arguments, dict) else string(arguments)
        if text:
            use.fragments.append(text)
            self.answer.output_characters += len(text)

    def _add(self, delta: Delta | PartialUse, text: str) -> None:
        self.answer.has_begun = True
        self.answer.output_characters += len(text)
        self._queue.append(delta)

    def name_model(self, model: Any) -> None:
        if model and isinstance(model, str):
            self.answer.model = model

    def meter(
        self, *, read: Any, cached: Any, stored: Any, written: Any, thought: Any, cost: Any = None
    ) -> None:
        """Counts only grow, so one that a later event leaves out is kept."""
        answer = self.answer
        answer.cached_tokens = count(cached) or answer.cached_tokens
        answer.cache_write_tokens = count(stored) or answer.cache_write_tokens
        answer.input_tokens = max(
            count(read) or answer.input_tokens, answer.cached_tokens + answer.cache_write_tokens
        )
        answer.output_tokens = count(written) or answer.output_tokens
        answer.thinking_tokens = count(thought) or answer.thinking_tokens
        answer.has_usage = bool(answer.input_tokens or answer.output_tokens)
        if type(cost) in (int, float) and math.isfinite(cost) and cost >= 0:
            answer.cost = float(cost)

    def end(self, problem: Problem | None = None, cause: Any = None) -> None:
        self.has_reason = True
        if problem and not self.answer.has_failed:
            self.answer.problem, self.answer.cause = problem, cause_in(cause) or _CAUSES[problem]

    def refuse(self) -> None:
        """The words are a refusal. The answer has yet to end."""
        if not self.answer.has_failed:
            self.answer.problem, self.answer.cause = "refused", _CAUSES["refused"]

    def fail(self, error: Any) -> None:
        self.end("error", error)


def cost_in(usage: Json) -> Any:
    """OpenRouter's dollars, with what it passed to the user's own account; or xAI's ticks."""
    if ticks := count(usage.get("cost_in_usd_ticks")):
        return ticks / 1e10
    if usage.get("is_byok") and type(usage.get("cost")) in (int, float):
        return usage["cost"] + ((usage.get("cost_details") or {}).get("upstream_inference_cost") or 0)
    return usage.get("cost")

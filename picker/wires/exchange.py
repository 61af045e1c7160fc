"""One request to a provider, and its answer."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import Generic, Literal, NamedTuple, TypeVar

from picker.catalog.facts import Facts
from picker.wires.failures import cause_of
from picker.wires.quirks import Quirks

Out = TypeVar("Out")
Problem = Literal["empty", "thinking_only", "refused", "filtered", "cut_off", "error", "broke_off"]

# What a request can do without -> the words with which providers refuse it.
_OPTIONAL = {
    "stream_options": r"stream_options|include_usage",
    "store": r"^(?=.*\bstore\b).*(unknown|unsupported|unrecognized|extra|not (supported|permitted|allowed))",
    "max_tokens": r"max_tokens.*max_completion_tokens.? instead",
    "max_completion_tokens": r"max_completion_tokens",
    "long_limit": r"max_(completion_|output_)?tokens|output tokens|in the completion",
    "temperature": r"temperature",
    "top_p": r"top_p",
    "stop": r"['\"`]stop['\"`]",
    "parallel_tool_calls": r"parallel_tool_calls",
    "prompt_cache_key": r"prompt_cache_key",
    "cache_control": r"cache_control",
    "include": r"['\"`]include['\"`]|encrypted content is not supported",
    "summary": r"reasoning.summar",
    "answer_schema": r"response_format|json_schema|output_config\.format|text\.format",
    "developer": r"\bdeveloper\b",
    "system_turns": r"role.*\bsystem\b|\bsystem\b.*\brole|system message|messages.\d+.{1,2}role",
    "thinking": r"expected `thinking`",
    "seals": r"signature|encrypted.content|redacted_thinking|reasoning\w*.? is unsupported",
}

# The others may be refused for what one conversation holds, and the next be taken with them.
_LASTING = (
    *("stream_options", "store", "max_tokens", "max_completion_tokens"),
    *("prompt_cache_key", "developer", "codex_tools"),
)


class Target(NamedTuple):
    provider: str  # its id
    wire: str
    model: str
    level: str | None
    facts: Facts
    quirks: Quirks
    forces_level: bool = False


class Answer:
    """What is known of an answer so far. Tokens that the provider does not count are estimated at the end."""

    model: str | None = None  # as reported
    input_tokens = 0  # cached ones included
    cached_tokens = 0
    cache_write_tokens = 0
    output_tokens = 0  # thinking included
    thinking_tokens = 0
    has_usage = False  # the counts are the provider's
    cost: float | None = None  # the provider's own figure
    has_begun = False
    output_characters = 0
    problem: Problem | None = None
    cause = ""

    @property
    def has_failed(self) -> bool:
        return self.problem in ("error", "broke_off")


class Exchange(ABC, Generic[Out]):
    """Send `body` to `path`, feed it the reply, and finish it."""

    path: str  # under the wire's base
    body: bytes
    headers: Mapping[str, str] = {}
    # Only a relay has a use for these two, and for `refusal`.
    keep_alive = b""
    status = 200
    _dispensable: Collection[str] = _OPTIONAL

    def __init__(self, target: Target) -> None:
        self.target = target._replace(quirks=target.quirks.for_model(target.model))
        self.answer = Answer()
        self._is_finished = False

    def adapt(self, status: int, body: bytes) -> bool:
        """Leaves out something optional that the provider has refused. True if there is a new body to send."""
        if status not in (400, 422, 500):
            return False
        cause, before = cause_of(body), self.target
        for name in self._dispensable:
            if name == "store" and before.quirks.stores:
                continue  # without it, the provider would keep the conversation
            if name not in before.quirks.refuses and re.search(_OPTIONAL[name], cause, re.IGNORECASE):
                self.target = before._replace(quirks=before.quirks.refusing(name))
                if (changed := self._compose()) != self.body:
                    self.body = changed
                    return True
        self.target = before
        return False

    def translated_instead(self, status: int, body: bytes) -> "Exchange[Out] | None":
        """The same request, if the provider has refused something in it that translation would take out."""
        return None

    @property
    def lasting_refusals(self) -> list[str]:
        """What the provider would refuse in any request for this model."""
        return [name for name in self.target.quirks.refuses if name in _LASTING]

    def refusal(self, status: int, body: bytes) -> tuple[int, bytes]:
        """The provider's error, as the caller is to get it."""
        self.answer.problem, self.answer.cause = "error", cause_of(body) or f"HTTP {status}"
        self._is_finished = True
        return status, body

    @abstractmethod
    def _compose(self) -> bytes:
        """The request, as the target takes it."""

    @abstractmethod
    def feed(self, event_name: str | None, data: str) -> list[Out]:
        """Takes one server-sent event."""

    @abstractmethod
    def feed_whole(self, body: bytes) -> list[Out]:
        """Takes a 200 that is not an event stream."""

    @abstractmethod
    def finish(self, failure: str | None = None) -> list[Out]:
        """The reply has ended, or broke off for this reason."""

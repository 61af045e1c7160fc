"""What a runner reports while its session runs, whichever agent it is."""

from collections.abc import Callable
from typing import Literal, NamedTuple

ActivityState = Literal["starting", "working", "needs_you", "done", "error", "unknown"]
StallKind = Literal["rate_limit", "quota", "budget", "dead_provider", "other"]


class Text(NamedTuple):
    """The next piece of the answer."""

    text: str


class Thinking(NamedTuple):
    """The next piece of the model's reasoning."""

    text: str


class ToolCall(NamedTuple):
    name: str
    result: str | None = None  # as JSON, where Picker itself ran the tool


class Usage(NamedTuple):
    """Tokens that no earlier event has counted."""

    input_tokens: int  # the cached ones included
    cached_tokens: int
    output_tokens: int


class Activity(NamedTuple):
    state: Literal["starting", "working", "done"]


class Stall(NamedTuple):
    """Why a session has failed, or gets no answers."""

    kind: StallKind
    cause: str  # in words


class PlanLimit(NamedTuple):
    """One allowance of a subscription, as its agent reports it."""

    period: str  # "5 hours", "7 days"
    used_percent: float
    resets_at: float | None = None  # seconds since the epoch


class Observation(NamedTuple):
    """What an agent says of itself. Whatever is None stays as it was."""

    state: ActivityState | None = None
    question: str | None = None
    command: str | None = None  # the shell command that the question is about
    answer: str | None = None
    stall: Stall | None = None
    usage: Usage | None = None  # of one request
    model: str | None = None  # that the provider has named as answering it
    context_tokens: int | None = None
    context_window: int | None = None
    limits: tuple[PlanLimit, ...] | None = None
    is_ready: bool = False  # it has started, and takes a prompt


class Notice(NamedTuple):
    """What the person should know beside the answer: a retry, a cut, another model than was asked for."""

    text: str
    is_lasting: bool = True  # it is kept with the session's messages


Event = Text | Thinking | ToolCall | Usage | Activity | Stall | Observation | Notice
OnEvent = Callable[[Event], None]

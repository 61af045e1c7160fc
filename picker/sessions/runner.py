"""What the chat, a terminal and a headless agent have in common."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from picker.events import OnEvent
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.system.http_server import Handler


class Run(NamedTuple):
    """One stretch of a session: a chat's turn, or an agent's process."""

    context: Context
    session_id: str
    plan: Plan
    prompt: str | None


class Ending(NamedTuple):
    """How a run that has not failed came to its end."""

    exit_status: int | None = None
    is_whole: bool = True  # False for an answer that the model's limit has cut short
    is_handed_over: bool = False  # the session goes on in another process


class Runner(Protocol):
    """Carries a run out. It reports through events, fails by raising, and changes no session's state.

    It emits an `Activity` just before it starts a process or sends a request, which raises StoppedError if the
    session has been stopped meanwhile. To cancel it, cancel its task: it ends all that it has started, then exits.
    """

    async def __call__(self, run: Run, emit: OnEvent) -> Ending: ...


class BuiltIns(NamedTuple):
    """Picker's own chat and tools. Both start tasks, and so lie above this package: the doors hand them in."""

    chat: Runner
    tools: Callable[[Run], Handler]  # a session's MCP endpoint

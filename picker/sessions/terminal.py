"""The runner of a coding agent in this process's own terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import IO

from picker.bridge.server import Bridge, open_bridge
from picker.errors import AgentError
from picker.events import Activity, Observation, OnEvent
from picker.gate.command import key_hider, prepare_launch
from picker.gate.plan import Plan
from picker.sessions.follower import Follower
from picker.sessions.inbox import open_inbox
from picker.sessions.process import agent_process
from picker.sessions.runner import Ending, Run
from picker.sessions.stop import restart_request, terminal_mark
from picker.system.http_server import Handler
from picker.system.signals import keys_left_to_the_child
from picker.system.threads import in_thread
from picker.text import one_line

# An agent that fails within this time, as one does without its runtime, never started.
START_SECONDS = 2 if sys.platform == "win32" else 0.4  # where a process takes longer to start
_POLL_SECONDS = 0.2
_INTERRUPTED = 130
# Shows the cursor, and turns off mouse, focus, paste and extended key reports and the alternate screen.
_RESET = (
    "\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[?1047l\x1b[0m"
)
_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;0t", "\x1b[23;0t"


async def run_in_terminal(tools: Handler, run: Run, emit: OnEvent) -> Ending:
    """Call it on the main thread."""
    while True:
        async with open_bridge(run.context, run.session_id, run.plan, emit, tools) as bridge:
            if (status := await _run_once(run, bridge, emit)) is not None:
                return Ending(status)
        run = run._replace(prompt=None, plan=Plan.from_json(run.context.store.sessions.plan(run.session_id)))


async def _run_once(run: Run, bridge: Bridge, emit: OnEvent) -> int | None:
    """The exit status, or None if the agent was ended in order to start again on the session's new plan."""
    restart = restart_request(run.context.paths, run.session_id)
    command = await in_thread(
        partial(prepare_launch, run.context, run.session_id, run.prompt, bridge.address, headless=False)
    )
    label = command.agent.abilities.label
    tty = os.ttyname(1) if sys.platform != "win32" and os.isatty(1) else ""
    terminal_mark(run.context.paths, run.session_id).write_text(tty, "utf-8")  # for `show_terminal`
    emit(Observation("starting" if command.observer else "unknown", context_window=run.plan.facts.context))
    with (
        keys_left_to_the_child(),
        _terminal(command.job.title) as stdin,
        open_inbox(command.job.events_folder) as inbox,
    ):
        tell = partial(_tell, run.plan, bridge, key_hider(run.context), emit)
        follower = command.observer and Follower(command.observer, inbox, tell, has_prompt=bool(run.prompt))
        async with agent_process(run, command, emit, stdin) as agent:
            with follower.following(agent) if follower else nullcontext():
                if status := await agent.wait(START_SECONDS):
                    raise AgentError(f"{label} exited with status {status} as it started", status)
                restart.unlink(missing_ok=True)
                emit(Activity("working"))
                while (status := await agent.wait(_POLL_SECONDS)) is None:
                    if restart.exists():
                        return None
    if status not in (0, _INTERRUPTED):
        raise AgentError(f"{label} exited with status {status}", status)
    return status


def _tell(
    plan: Plan, bridge: Bridge, hide_keys: Callable[[str], str], emit: OnEvent, seen: Observation
) -> None:
    """Passes on what the agent says of itself, fit to be stored."""

    def clean(text: str) -> str:
        return hide_keys(bridge.redact(text)).encode(errors="replace").decode()

    if seen.usage and plan.payer == "login":  # the bridge has metered all else
        bridge.meter.record_login(seen.usage, seen.model)
    emit(
        seen._replace(
            question=seen.question and one_line(clean(seen.question)),
            answer=seen.answer and clean(seen.answer),
            stall=seen.stall and seen.stall._replace(cause=one_line(clean(seen.stall.cause))),
            # Elsewhere it guesses the window of a model that it does not know.
            context_window=seen.context_window if plan.payer == "login" else None,
        )
    )


@contextmanager
def _terminal(title: str) -> Iterator[IO[bytes] | None]:
    """The agent's stdin. Afterwards puts the terminal back, which an agent that was killed cannot."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetConsoleTitleW(title)
    if sys.platform == "win32" or not os.isatty(1):
        yield None
        return
    import termios

    modes = termios.tcgetattr(1)
    os.write(1, f"{_SAVE_TITLE}\x1b]0;{title}\x07".encode())
    try:
        if os.isatty(0):
            yield None
        else:  # the prompt was piped in
            with os.fdopen(os.dup(1), "rb") as keyboard:
                yield keyboard
    finally:
        with suppress(termios.error, OSError):  # it may have been closed
            termios.tcsetattr(1, termios.TCSANOW, modes)
            os.write(1, f"{_RESET}{_RESTORE_TITLE}".encode())

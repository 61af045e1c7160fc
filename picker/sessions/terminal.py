"""Running a session in the current terminal."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from picker.errors import PickerError, StoppedError
from picker.gate.command import prepare_launch
from picker.sessions.process import agent_process, claim, recording_failure
from picker.sessions.stop import end_agent, restart_request, terminal_mark
from picker.state.context import Context
from picker.store.sessions import LIVE_STATES

# An agent that fails within this time, as one does without its runtime, never started.
START_SECONDS = 0.4
_POLL_SECONDS = 0.2
_INTERRUPTED = 130
# Shows the cursor, and turns off mouse, focus, paste and extended key reports and the alternate screen.
_RESET = (
    "\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[?1047l\x1b[0m"
)


def run_here(context: Context, session_id: str, prompt: str | None, on_started: Callable[[], None]) -> int:
    """Run the session until its agent ends, and return the exit status. Call it on the main thread."""
    claim(context, session_id)
    return run_claimed(context, session_id, prompt, on_started)


def run_claimed(context: Context, session_id: str, prompt: str | None, on_started: Callable[[], None]) -> int:
    restart = restart_request(context.paths, session_id)
    with recording_failure(context, session_id):
        status = _run_once(context, session_id, prompt, on_started)
        while status is None:
            status = _run_once(context, session_id, None, lambda: None)
    restart.unlink(missing_ok=True)
    return status


def _run_once(
    context: Context, session_id: str, prompt: str | None, on_started: Callable[[], None]
) -> int | None:
    """The exit status, or None if the agent was ended in order to start again."""
    sessions = context.store.sessions
    restart = restart_request(context.paths, session_id)
    launch = prepare_launch(context, session_id, prompt, headless=False)
    label = launch.agent.abilities.label
    terminal_mark(context.paths, session_id).touch()
    with (
        _exit_signals() as leave,
        _terminal() as stdin,
        agent_process(context, session_id, launch, stdin) as agent,
    ):
        if status := agent.wait(START_SECONDS):
            if not sessions.update(session_id, LIVE_STATES, exit_code=status):
                raise StoppedError
            raise PickerError(f"{label} exited with status {status} as it started")
        restart.unlink(missing_ok=True)
        agent.mark_running()
        on_started()
        is_restarting = False
        while (status := agent.wait(_POLL_SECONDS)) is None:
            is_restarting = restart.exists()
            if leave.is_set() or is_restarting:
                end_agent(context.paths, session_id, agent.process.pid)
        if leave.is_set():
            # The agent may have died of the same signal, and left its commands behind.
            end_agent(context.paths, session_id)
            sessions.update(session_id, LIVE_STATES, state="stopped")
        elif is_restarting and sessions.update(session_id, LIVE_STATES, state="running"):
            return None
        elif status in (0, _INTERRUPTED):
            sessions.update(session_id, LIVE_STATES, state="ended", exit_code=status)
        else:
            detail = f"{label} exited with status {status}"
            sessions.update(session_id, LIVE_STATES, state="failed", exit_code=status, detail=detail)
        return status


@contextmanager
def _exit_signals() -> Iterator[threading.Event]:
    """Set when the terminal closes or this process is asked to end. Ctrl+C belongs to the agent."""
    leave = threading.Event()
    handlers = dict.fromkeys(("SIGHUP", "SIGTERM"), lambda *_: leave.set())
    # A handler and not SIG_IGN, which the agent would inherit.
    handlers |= dict.fromkeys(("SIGINT", "SIGQUIT"), lambda *_: None)
    with ExitStack() as restore:
        for name, handler in handlers.items():
            if number := getattr(signal, name, None):
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield leave


@contextmanager
def _terminal() -> Iterator[IO[bytes] | None]:
    """The agent's stdin. Afterwards puts the terminal back, which an agent that was killed cannot."""
    if sys.platform == "win32" or not os.isatty(1):
        yield None
        return
    import termios

    modes = termios.tcgetattr(1)
    try:
        if os.isatty(0):
            yield None
        else:  # the prompt was piped in
            with os.fdopen(os.dup(1), "rb") as keyboard:
                yield keyboard
    finally:
        with suppress(termios.error, OSError):  # it may have been closed
            termios.tcsetattr(1, termios.TCSANOW, modes)
            os.write(1, _RESET.encode())

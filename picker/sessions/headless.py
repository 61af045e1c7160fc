"""Running a session without a terminal, for its answer."""

import asyncio
import re
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO

from picker.agents.agent import Agent, as_text, json_object
from picker.agents.job import Report
from picker.errors import PickerError, StoppedError
from picker.events import ToolCall
from picker.gate.command import prepare_launch
from picker.sessions.process import agent_process, claim, recording_failure
from picker.sessions.stop import end_agent, stop_session, terminal_mark
from picker.state.context import Context
from picker.store.sessions import LIVE_STATES
from picker.system.programs import NO_WINDOW

_POLL_SECONDS = 0.1
_LINGER_SECONDS = 0.5
_CAUSE_CHARACTERS = 1000
# Colours, stack frames, and what agents print on every run.
_NOISE = re.compile(r"\x1b\[[\d;]*m|^\s+at .*|^WARNING: proceeding.*|^Warning: .*color.*", re.MULTILINE)


async def run_headless(
    context: Context,
    session_id: str,
    prompt: str,
    on_started: Callable[[], None],
    on_progress: Callable[[str], None],
) -> str:
    """The agent's answer. The callbacks run on the caller's loop. Cancelling stops the session."""
    loop = asyncio.get_running_loop()

    def post(callback: Callable[..., None], *values: str) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(callback, *values)

    claim(context, session_id)
    # Threads of its own: the window's loop cannot watch processes, and the shared pool is small.
    threads = ThreadPoolExecutor(2)
    try:
        return await loop.run_in_executor(
            threads,
            _run,
            context,
            session_id,
            prompt,
            lambda: post(on_started),
            lambda text: post(on_progress, text),
        )
    except asyncio.CancelledError:
        await asyncio.shield(loop.run_in_executor(threads, stop_session, context, session_id))
        raise
    finally:
        threads.shutdown(wait=False)


def _run(
    context: Context,
    session_id: str,
    prompt: str,
    on_started: Callable[[], None],
    on_progress: Callable[[str], None],
) -> str:
    sessions = context.store.sessions
    report = Report()
    complaints: deque[bytes] = deque(maxlen=200)
    with recording_failure(context, session_id):
        launch = prepare_launch(context, session_id, prompt, headless=True)
        terminal_mark(context.paths, session_id).unlink(missing_ok=True)
        if not sessions.update(session_id, LIVE_STATES, state="starting"):
            raise StoppedError
        pipe = subprocess.PIPE
        with agent_process(
            context,
            session_id,
            launch,
            pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
            creationflags=NO_WINDOW,
        ) as agent:
            agent.mark_running()
            on_started()
            process = agent.process
            assert process.stdin and process.stdout and process.stderr
            _in_background(_send, process.stdin, as_text(prompt))
            readers = [
                _in_background(_read_events, process.stdout, launch.agent, report, on_progress),
                _in_background(_read_lines, process.stderr, complaints),
            ]
            while (status := agent.wait(_POLL_SECONDS)) is None and not report.is_complete:
                agent.keep_native_id(report.native_id)
            if status is None and (status := agent.wait(_LINGER_SECONDS)) is None:
                end_agent(context.paths, session_id, process.pid, grace=_LINGER_SECONDS)
                status = 0
        for reader in readers:
            reader.join(2)  # a daemon that it has left may hold the pipe open
        agent.keep_native_id(report.native_id)

        has_answered = status == 0 and not report.error and bool(report.answer.strip())
        if not sessions.update(
            session_id, LIVE_STATES, exit_code=status, state="ended" if has_answered else "running"
        ):
            raise StoppedError
        if has_answered:
            return launch.redact(report.answer)
        stderr = _NOISE.sub("", b"".join(complaints.copy()).decode(errors="replace")).strip()
        ending = f"it exited with status {status}" if status else "it ended without an answer"
        cause = launch.redact(report.error or f"{ending}\n{stderr}".strip())
        raise PickerError(f"{launch.agent.abilities.label} failed: {_shortened(cause)}")


def _in_background(work: Callable[..., None], *values: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=values, daemon=True)
    thread.start()
    return thread


def _send(stdin: IO[bytes], prompt: str) -> None:
    with suppress(OSError), stdin:  # an agent that fails early does not read it
        stdin.write(prompt.encode())


def _read_events(stdout: IO[bytes], agent: Agent, report: Report, on_progress: Callable[[str], None]) -> None:
    with stdout:
        for line in stdout:
            # The pipe must be drained even if a newer agent changes the shape of an event.
            with suppress(LookupError, TypeError, AttributeError):
                for event in agent.read_event(json_object(line), report):
                    if isinstance(event, ToolCall):
                        on_progress(f"using {event.name}")


def _read_lines(stream: IO[bytes], lines: deque[bytes]) -> None:
    with stream:
        for line in stream:
            lines.append(line)


def _shortened(text: str) -> str:
    half = _CAUSE_CHARACTERS // 2
    return text if len(text) <= _CAUSE_CHARACTERS else f"{text[:half]} … {text[-half:]}"

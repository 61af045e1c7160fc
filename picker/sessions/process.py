"""An agent's process, from the claim on its session to the record of how it ended."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, get_args

from picker.errors import PickerError, StoppedError
from picker.gate.command import PreparedCommand
from picker.sessions.stop import end_agent, record_process
from picker.sessions.watchdog import guarded
from picker.state.context import Context
from picker.store.sessions import LIVE_STATES, State
from picker.system.processes import open_files

_LOOK_SECONDS = 1


def claim(context: Context, session_id: str) -> None:
    """Make this process the one that starts the session, anew or again."""
    sessions = context.store.sessions
    # Reading it settles a session whose process has died.
    if not sessions.get(session_id):
        raise PickerError(f"there is no session {session_id}")
    idle = [state for state in get_args(State) if state != "running"]
    if not sessions.claim(session_id, "starting", only_from=idle):
        raise PickerError(f"session {session_id} is already running")


@contextmanager
def recording_failure(context: Context, session_id: str) -> Iterator[None]:
    """The process may live on, as the window does, so a session that it gives up must not stay live."""
    try:
        yield
    except KeyboardInterrupt:
        context.store.sessions.update(session_id, LIVE_STATES, state="stopped")
        raise
    except Exception as error:
        detail = str(error) if isinstance(error, PickerError) else f"Picker failed: {type(error).__name__}"
        context.store.sessions.update(session_id, LIVE_STATES, state="failed", detail=detail)
        raise


class AgentProcess:
    def __init__(
        self, context: Context, session_id: str, launch: PreparedCommand, process: subprocess.Popen[bytes]
    ) -> None:
        self.process = process
        self._sessions = context.store.sessions
        self._session_id = session_id
        self._launch = launch
        self._native_id = launch.job.native_id
        self._next_look = 0.0

    def mark_running(self) -> None:
        if not self._sessions.update(self._session_id, LIVE_STATES, state="running"):
            raise StoppedError

    def wait(self, seconds: float) -> int | None:
        """Its exit status, if it ends in that time. Meanwhile learns its id, for resume after a crash."""
        try:
            status = self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        if not self._native_id and (status is not None or time.monotonic() > self._next_look):
            self._next_look = time.monotonic() + _LOOK_SECONDS
            files = open_files(self.process.pid)
            self.keep_native_id(self._launch.agent.find_native_id(self._launch.job, files))
        # As a shell reports a death by signal.
        return 128 - status if status and status < 0 else status

    def keep_native_id(self, native_id: str | None) -> None:
        if native_id and not self._native_id:
            self._native_id = native_id
            self._sessions.update(self._session_id, native_id=native_id)


@contextmanager
def agent_process(
    context: Context, session_id: str, launch: PreparedCommand, stdin: int | IO[bytes] | None, **options: Any
) -> Iterator[AgentProcess]:
    """Start the agent. It does not outlive the block, nor this process."""
    with guarded(context, session_id):
        try:
            process = subprocess.Popen(
                launch.command, env=launch.env, cwd=launch.job.folder, stdin=stdin, **options
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            raise PickerError(f"{launch.agent.abilities.label} could not be started: {cause}") from error
        try:
            record_process(context.paths, session_id, process.pid)
            yield AgentProcess(context, session_id, launch, process)
        finally:
            if process.poll() is None:
                end_agent(context.paths, session_id, process.pid)
                process.wait()

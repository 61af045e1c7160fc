"""The process of a coding agent, or of a program under `picker exec`."""

import asyncio
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import IO, Any

from picker.errors import AgentError
from picker.events import Activity, OnEvent
from picker.gate.command import PreparedCommand
from picker.sessions.runner import Run
from picker.sessions.stop import GRACE_SECONDS, end_agent, record_process
from picker.sessions.watchdog import watched
from picker.system.programs import runnable
from picker.system.threads import in_thread

_LOOK_SECONDS = 1


class SessionProcess:
    def __init__(self, run: Run, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self._run = run
        self._exit = asyncio.ensure_future(in_thread(process.wait))

    async def wait(self, seconds: float | None = None) -> int | None:
        """Its exit status, if it ends in that time."""
        await asyncio.wait([self._exit], timeout=seconds)
        status = self.process.returncode
        # As a shell reports a death by signal.
        return 128 - status if status and status < 0 else status

    async def end(self, grace: float = GRACE_SECONDS) -> None:
        await in_thread(end_agent, self._run.context.paths, self._run.session_id, self.process.pid, grace)
        await self._exit


class AgentProcess:
    """One whose own id for its session is learnt while it runs, so that even a crash can be resumed."""

    def __init__(self, run: Run, command: PreparedCommand, started: SessionProcess) -> None:
        self.process, self.end = started.process, started.end
        self._started = started
        self._run = run
        self._command = command
        self.native_id = command.job.native_id
        self._next_look = 0.0

    async def wait(self, seconds: float) -> int | None:
        status = await self._started.wait(seconds)
        # In a terminal the person may start another conversation, which is then the one to resume.
        may_change = not self.native_id or (status is None and not self._command.job.headless)
        if may_change and (status is not None or time.monotonic() > self._next_look):
            self._next_look = time.monotonic() + _LOOK_SECONDS
            self.keep_native_id(await in_thread(self._find_native_id))
        return status

    def keep_native_id(self, native_id: str | None) -> None:
        if native_id and native_id != self.native_id:
            self.native_id = native_id
            self._run.context.store.sessions.set_native_id(self._run.session_id, native_id)

    def _find_native_id(self) -> str | None:
        with suppress(OSError):  # it may remove a file just as that is read
            return self._command.agent.find_native_id(self._command.job, self.process.pid)
        return None


@asynccontextmanager
async def session_process(
    run: Run, label: str, command: Sequence[str], env: Mapping[str, str], emit: OnEvent, **options: Any
) -> AsyncIterator[SessionProcess]:
    """It does not outlive the block, nor this process."""
    emit(Activity("starting"))
    with watched(run.context, run.session_id):
        try:
            process = subprocess.Popen(runnable(command, env), env=env, cwd=run.plan.folder, **options)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            status = 127 if isinstance(error, FileNotFoundError) else 126  # as a shell has them
            raise AgentError(f"{label} could not be started: {cause}", status) from error
        started = SessionProcess(run, process)
        try:
            record_process(run.context.paths, run.session_id, process.pid)
            yield started
        finally:
            if process.poll() is None:
                await started.end()


@asynccontextmanager
async def agent_process(
    run: Run, command: PreparedCommand, emit: OnEvent, keyboard: IO[bytes] | None = None, **options: Any
) -> AsyncIterator[AgentProcess]:
    label = command.agent.abilities.label
    with _input(command.stdin, keyboard) as stdin:
        async with session_process(
            run, label, command.command, command.env, emit, stdin=stdin, **options
        ) as started:
            yield AgentProcess(run, command, started)


@contextmanager
def _input(prompt: str | None, keyboard: IO[bytes] | None) -> Iterator[IO[bytes] | None]:
    """A file with no name, which unlike a pipe takes a prompt of any size at once."""
    if prompt is None:
        yield keyboard
        return
    with tempfile.TemporaryFile() as file:
        file.write(prompt.encode())
        file.seek(0)
        yield file

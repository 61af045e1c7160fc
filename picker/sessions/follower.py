"""Following an agent in its terminal, from all that its observer can read."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from picker.agents.agent import json_file
from picker.agents.observer import Observer, Record
from picker.events import ActivityState, Observation
from picker.sessions.inbox import Inbox, TranscriptFile
from picker.sessions.process import AgentProcess
from picker.system.files import stamp
from picker.system.processes import family_of
from picker.system.threads import in_thread

# No hook fires while an agent asks whether to trust a folder, or asks to sign in.
SILENCE_SECONDS = 10
SILENT = "It has not begun. Its terminal may be asking whether to trust the folder."
_LOOK_SECONDS = 0.1  # at the files that ring no bell
_IDLE_LOOK_SECONDS = 0.2
_SEARCH_SECONDS = 1
_LATE_SECONDS = 5  # a line may be written after a hook that came after it; more is a clock that was set back
_Reader = Callable[[Record], Iterator[Observation]]


class Follower:
    def __init__(
        self, observer: Observer, inbox: Inbox, tell: Callable[[Observation], None], *, has_prompt: bool
    ) -> None:
        """Make it before the agent starts: what was written earlier is history."""
        self._observer = observer
        self._inbox = inbox
        self._tell = tell
        self._has_prompt = has_prompt
        self._started = time.time()
        self._silent_at = time.monotonic() + (SILENCE_SECONDS if observer.may_ask_first else math.inf)
        self._transcripts: dict[Path, TranscriptFile] = {}
        self._status_stamp: object = None
        self._state: ActivityState | None = None  # as the agent has told it
        self._state_time = 0.0
        self._command: str | None = None  # that it has asked leave to run

    @contextmanager
    def following(self, agent: AgentProcess) -> Iterator[None]:
        task = asyncio.ensure_future(self._follow(agent))
        try:
            yield
        finally:
            task.cancel()
            self.collect()  # its last words

    async def _follow(self, agent: AgentProcess) -> None:
        next_search = 0.0
        while True:
            if time.monotonic() > next_search:
                next_search = time.monotonic() + _SEARCH_SECONDS
                await self._search(agent.process.pid, agent.native_id)
            self._inbox.bell.clear()
            self.collect()
            if self._state is None and time.monotonic() > self._silent_at:
                self._silent_at = math.inf
                self._tell(Observation("needs_you", SILENT) if self._has_prompt else Observation("unknown"))
            is_behind = any(transcript.is_behind for transcript in self._transcripts.values())
            pause = _IDLE_LOOK_SECONDS if self._state in ("done", "error") else _LOOK_SECONDS
            with suppress(TimeoutError):
                await asyncio.wait_for(self._inbox.bell.wait(), 0.001 if is_behind else pause)

    def collect(self) -> None:
        """Tells all that is new, in the order in which it happened."""
        observer = self._observer
        news: list[tuple[float, _Reader, Record]] = [
            (moment, observer.read_hook, event) for moment, event in self._inbox.take()
        ]
        for path in observer.transcripts.copy() - self._transcripts.keys():
            self._transcripts[path] = TranscriptFile(path, self._started)
        for transcript in self._transcripts.values():
            news += [(moment, observer.read_line, line) for moment, line in transcript.take()]
        file = observer.status_file
        if file and (now := stamp(file)) and now != self._status_stamp and (status := json_file(file)):
            self._status_stamp = now
            news.append((now[2] / 1e9, observer.read_status, status))
        for moment, read, record in sorted(news, key=lambda item: item[0]):
            try:
                for observation in read(record):
                    self._take(observation, moment)
            except (LookupError, TypeError, AttributeError, ValueError) as error:
                # A newer agent may change the shape of an event.
                logging.getLogger(__name__).debug("an event was not understood: %r", error)

    def _take(self, observation: Observation, moment: float) -> None:
        if observation.is_ready and self._state is None:
            if self._has_prompt:
                self._silent_at = time.monotonic() + SILENCE_SECONDS
                return self._tell(Observation("starting"))
            observation = Observation("done")
        if observation.state == "working" and self._state_time - _LATE_SECONDS < moment < self._state_time:
            return None
        if observation.state:
            self._state, self._state_time = observation.state, moment
            self._command = observation.command
        return self._tell(observation)

    async def _search(self, pid: int, native_id: str | None) -> None:
        with suppress(OSError):
            await in_thread(self._observer.locate, pid, native_id)
        # Codex and Gemini CLI say nothing from the person's yes until the command has ended.
        if not self._command:
            return
        if await in_thread(_is_running, self._command, pid):
            self._take(Observation("working"), self._state_time)


def _is_running(command: str, pid: int) -> bool:
    """A shell has it as its last argument, unless that has become the command itself."""
    for process in family_of(pid):
        with suppress(psutil.Error):
            arguments = process.cmdline()
            is_shells = 2 < len(arguments) <= 5 and arguments[-2].lower() in ("-c", "-lc", "-command")
            if command in arguments[-1] if is_shells else " ".join(arguments) == command:
                return True
    return False

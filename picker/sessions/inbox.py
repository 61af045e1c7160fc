"""The files through which an agent in a terminal is heard: its hooks' events, and its own transcripts."""

import asyncio
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from picker.agents.agent import json_object
from picker.agents.hooks import BELL
from picker.agents.observer import Record

# An event's file is taken once it is whole. One that is not by now never will be.
_WRITING_SECONDS = 10
# At a time, so that the long history of a resumed session does not hold the bridge up.
_READ_BYTES = 1024 * 1024


class Inbox:
    """Events hold prompts, commands and their output, so the folder is private and each file goes once it is read."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.bell = asyncio.Event()

    def take(self) -> list[tuple[float, Record]]:
        """Each new event with its time, oldest first."""
        events = []
        with suppress(OSError):
            # Files of the same tick have rising numbers in their names.
            for path in sorted(self._folder.iterdir(), key=lambda path: (len(path.name), path.name)):
                if path.name != BELL:
                    with suppress(OSError):
                        event, written = json_object(path.read_bytes()), path.stat().st_mtime
                        if event or time.time() - written > _WRITING_SECONDS:
                            path.unlink()
                            events.append((written, event))
        return sorted(events, key=lambda timed: timed[0])


@contextmanager
def open_inbox(folder: Path) -> Iterator[Inbox]:
    shutil.rmtree(folder, ignore_errors=True)  # of a run that has crashed
    folder.mkdir(mode=0o700, exist_ok=True)
    inbox = Inbox(folder)
    try:
        with _ringing(folder / BELL, inbox.bell):
            yield inbox
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _ringing(path: Path, bell: asyncio.Event) -> Iterator[None]:
    """Where there are no named pipes it never rings, and events wait for the runner's next look."""
    if sys.platform != "win32":
        with suppress(OSError):
            os.mkfifo(path, 0o600)
    if sys.platform == "win32" or not path.is_fifo():
        yield
        return
    # For writing too, or it would be at its end whenever no hook has it open.
    pipe, loop = os.open(path, os.O_RDWR | os.O_NONBLOCK), asyncio.get_running_loop()

    def ring() -> None:
        with suppress(BlockingIOError):
            os.read(pipe, 4096)
        bell.set()

    loop.add_reader(pipe, ring)
    try:
        yield
    finally:
        loop.remove_reader(pipe)
        os.close(pipe)


class TranscriptFile:
    """A file of JSON lines that an agent appends to."""

    def __init__(self, path: Path, since: float) -> None:
        self._path = path
        self._since = since
        self._offset = 0
        self.is_behind = False

    def take(self) -> list[tuple[float, Record]]:
        """Each new whole line with its time, but for those of earlier runs."""
        lines, self.is_behind = [], False
        with suppress(OSError):
            if (size := self._path.stat().st_size) == self._offset:
                return []
            if size < self._offset:  # it has been written anew
                self._offset = 0
            with self._path.open("rb") as file:
                file.seek(self._offset)
                lines = [line for line in file.readlines(_READ_BYTES) if line.endswith(b"\n")]
            self._offset += sum(map(len, lines))
            self.is_behind = bool(lines) and self._offset < size
        timed = ((_time_of(line), line) for line in map(json_object, lines))
        return [(moment, line) for moment, line in timed if moment >= self._since]


def _time_of(line: Record) -> float:
    try:
        return datetime.fromisoformat(line["timestamp"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return 0

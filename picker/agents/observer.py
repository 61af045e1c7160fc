"""What Picker needs in order to follow an agent in its terminal. Each agent's `activity` module fills this in.

A launch imports that module late, since the list of models loads every agent and needs none of it.
"""

from collections.abc import Iterator, Mapping
from operator import sub
from pathlib import Path
from typing import Any

from picker.events import Observation, Usage

Record = dict[str, Any]
_SUBJECTS = ("command", "file_path", "path", "url", "query", "plan", "description")


class Observer:
    """The readers of one run. They touch no file, and ignore whatever they do not recognise."""

    may_ask_first = True  # whether to trust the folder, before any hook fires

    def __init__(self) -> None:
        self.transcripts: set[Path] = set()  # whose new lines are for `read_line`
        self.status_file: Path | None = None  # for `read_status`, whenever it changes
        self._counted: dict[str, Usage] = {}

    def locate(self, pid: int, native_id: str | None) -> None:
        """Finds those files even where the user has turned hooks off. Called about once a second."""

    def read_hook(self, event: Record) -> Iterator[Observation]:
        yield from ()

    def read_line(self, line: Record) -> Iterator[Observation]:
        yield from ()

    def read_status(self, status: Record) -> Iterator[Observation]:
        yield from ()

    def uncounted(self, message_id: str, usage: Usage) -> Usage | None:
        """Agents write a message several times, each with its tokens so far."""
        counted = self._counted.get(message_id, Usage(0, 0, 0))
        self._counted[message_id] = Usage(*map(max, usage, counted))
        more = Usage(*map(sub, self._counted[message_id], counted))
        return more if any(more) else None


def asking_leave(tool: str, arguments: Mapping[str, Any]) -> Observation:
    """A request to use a tool, worded with the argument that says most about it."""
    subject = next((arguments[name] for name in _SUBJECTS if isinstance(arguments.get(name), str)), None)
    command = arguments.get("command")
    return Observation(
        "needs_you",
        question=f"Allow {tool}: {subject}" if subject else f"Allow {tool}",
        command=command if isinstance(command, str) else None,
    )

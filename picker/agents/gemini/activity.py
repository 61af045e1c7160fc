"""What Gemini CLI does in its terminal. Its hooks tell of neither Escape nor an error, but its transcript does."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from picker.agents.hooks import FOLDER_VARIABLE, hook_table
from picker.agents.job import Job
from picker.agents.observer import Observer, Record, asking_leave
from picker.events import Observation, Usage
from picker.wires.failures import cause_in
from picker.wires.stalls import stall_of

CHATS = ".gemini/tmp/*/chats/session-*.json*"
_EVENTS = ("SessionStart", "BeforeAgent", "Notification", "AfterTool", "AfterAgent")
_NO_ANSWER = "[no response text]"
_FAILURE = "[API Error: "


def with_hooks(users: Any, job: Job) -> dict[str, Any]:
    """The folder is the hook's own variable: it would write one of the process into the command, unquoted."""
    theirs: dict[str, Any] = users if isinstance(users, dict) else {}
    own = hook_table(_EVENTS, name="Picker", timeout=10_000, env={FOLDER_VARIABLE: str(job.events_folder)})
    return theirs | {event: [*(theirs.get(event) or ()), *table] for event, table in own.items()}


class GeminiObserver(Observer):
    def __init__(self, home: Path) -> None:
        super().__init__()
        self._home = home
        self._session: str | None = None
        self._is_in_a_turn = False
        self._has_failed = False

    def locate(self, pid: int, native_id: str | None) -> None:
        if not self._session:
            self.transcripts.update(self._home.glob(CHATS))

    def read_hook(self, event: Record) -> Iterator[Observation]:
        # A Gemini CLI that it starts from its shell has the same settings, and so the same hooks.
        # Between turns, another id is that of a conversation that the person has gone to.
        if not self._is_in_a_turn:
            self._session = event["session_id"]
        if event["session_id"] != self._session:
            return
        if path := event.get("transcript_path"):
            self.transcripts.add(Path(path))
        match event:
            case {"hook_event_name": "SessionStart"}:
                yield Observation(is_ready=True)
            case {"hook_event_name": "BeforeAgent" | "AfterTool"}:
                self._is_in_a_turn, self._has_failed = True, False
                yield Observation("working")
            case {"hook_event_name": "Notification", "details": dict(details)}:
                yield _asking(details)
            case {"hook_event_name": "AfterAgent", "prompt_response": str(answer)} if not self._has_failed:
                self._is_in_a_turn = False
                yield Observation("done", answer=answer.replace(_NO_ANSWER, "").strip() or None)

    def read_line(self, line: Record) -> Iterator[Observation]:
        match line:
            case {"type": "user", "content": [{"text": str(prompt)}, *_]} if not self._session:
                if not prompt.startswith("<session_context>"):
                    yield Observation("unknown")  # its hooks are off, as in a folder that is not trusted
            case {"type": "info", "content": str(remark)} if self._is_in_a_turn and "cancelled" in remark:
                self._is_in_a_turn = False
                yield Observation("done")
            case {"type": "error", "content": str(cause)} if self._session and cause.startswith(_FAILURE):
                self._is_in_a_turn, self._has_failed = False, True
                said = cause.removeprefix(_FAILURE).removesuffix("]")
                yield Observation("error", stall=stall_of(said)._replace(cause=cause_in(said)))
            case {"type": "gemini", "id": str(id), "tokens": dict(used)}:
                usage = Usage(used["input"], used["cached"], used["output"] + used["thoughts"])
                yield Observation(usage=self.uncounted(id, usage), context_tokens=used["total"])


def _asking(details: Record) -> Observation:
    match details:
        case {"type": "exec", "command": str(command)}:
            return asking_leave("Shell", {"command": command})
        case {"type": "edit", "filePath": str(path)}:
            return asking_leave("Edit", {"path": path})
        case {"type": "mcp", "toolName": str(tool)}:
            return asking_leave(tool, {})
    return Observation("needs_you", details.get("title"))

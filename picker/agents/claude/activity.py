"""What Claude Code does in its terminal, from its hooks, its status line, its status file and its transcript."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from picker.agents.agent import json_file, tables_in
from picker.agents.claude.settings import config_folder
from picker.agents.hooks import COMMAND, hook_table
from picker.agents.job import Job
from picker.agents.observer import Observer, Record, asking_leave
from picker.events import ActivityState, Observation, PlanLimit, Usage
from picker.wires.stalls import stall_of

_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "Interrupt",
)
_USERS_LINE = "PICKER_STATUS_LINE"
_PERIODS = {"five_hour": "5 hours", "seven_day": "7 days"}
_STATUSES = {"rate_limit": 429, "billing_error": 402, "server_error": 500, "overloaded": 529}


def observing_settings(job: Job) -> tuple[dict[str, Any], dict[str, str]]:
    """Settings and variables. Only a status line is told a plan's limits, and Picker's replaces the user's."""
    settings: dict[str, Any] = {"hooks": hook_table(_EVENTS)}
    projects = (job.folder / ".claude" / name for name in ("settings.json", "settings.local.json"))
    own_file = config_folder(job.env) / "settings.json"
    if job.wire or any("statusLine" in json_file(path) for path in projects if path != own_file):
        return settings, {}
    users = tables_in(json_file(own_file)).get("statusLine", {})
    if not isinstance(users.get("command"), str):
        return settings | {"statusLine": {"type": "command", "command": COMMAND}}, {}
    if sys.platform == "win32":  # where it is not known which shell theirs is written for
        return settings, {}
    given = 'printf "%s\\n" "$picker_input" |'
    both = f'picker_input=$(cat); {given} {COMMAND}; {given} eval "${_USERS_LINE}"'
    return settings | {"statusLine": users | {"command": both}}, {_USERS_LINE: users["command"]}


def status_file_of(folder: Path, pid: int) -> Path | None:
    """It is named for the process, which may be the child of a wrapper."""
    from picker.system.processes import family_of

    pids = [pid] if (folder / f"sessions/{pid}.json").exists() else sorted(p.pid for p in family_of(pid))
    return next(filter(Path.exists, (folder / f"sessions/{pid}.json" for pid in pids)), None)


class ClaudeObserver(Observer):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._questions: list[str | None] = []  # that wait for the person
        self._status: str | None = None
        self._has_failed = False
        self._has_hooks = False

    def locate(self, pid: int, native_id: str | None) -> None:
        self.status_file = self.status_file or status_file_of(self._folder, pid)
        if native_id and not any(path.stem == native_id for path in self.transcripts):
            self.transcripts.update(self._folder.glob(f"projects/*/{native_id}.jsonl"))

    def read_hook(self, event: Record) -> Iterator[Observation]:
        self._has_hooks = True
        paths = (event.get("transcript_path"), event.get("agent_transcript_path"))
        self.transcripts.update(Path(path) for path in paths if path)
        match event.get("hook_event_name"):
            case "SessionStart":
                yield Observation(is_ready=True)
            case "UserPromptSubmit":
                yield self._entering("working")
            case "PermissionRequest":
                self._questions.append(_asking(event).question)
                yield _asking(event)
            # Another tool, or a sub-agent's, may end while the question stands.
            case "PostToolUse" | "PostToolUseFailure" if _asking(event).question in self._questions:
                self._questions.remove(_asking(event).question)
                yield (
                    Observation("needs_you", self._questions[0])
                    if self._questions
                    else Observation("working")
                )
            case "PostToolUse" | "PostToolUseFailure" if not (self._questions or event.get("agent_id")):
                yield Observation("working")  # also after a hook of the user's has kept it from stopping
            case "Stop" | "Interrupt":
                yield self._entering("done")._replace(answer=event.get("last_assistant_message") or None)
            case "StopFailure":
                cause = event.get("last_assistant_message") or event.get("error_details") or event["error"]
                yield self._failing(cause, event["error"])
        if isinstance(window := event.get("context_window"), dict):
            limits = tuple(
                PlanLimit(period, limit["used_percentage"], limit.get("resets_at"))
                for name, period in _PERIODS.items()
                if (limit := (event.get("rate_limits") or {}).get(name))
            )
            yield Observation(context_window=window.get("context_window_size"), limits=limits or None)

    def read_status(self, status: Record) -> Iterator[Observation]:
        """It alone tells of a permission given in the terminal, and of dialogs that are no permissions."""
        earlier, self._status = self._status, status.get("status")
        if self._status == earlier or self._has_failed:
            return
        if self._status == "busy":
            yield self._entering("working")
        elif self._status == "waiting" and not self._questions:
            yield Observation("needs_you", status.get("waitingFor"))
        elif self._status == "idle":
            yield self._entering("done") if earlier else Observation(is_ready=True)

    def read_line(self, line: Record) -> Iterator[Observation]:
        if not self._has_hooks:
            yield from self._read_words(line)
        match line:
            case {"type": "assistant", "message": {"id": str(id), "usage": dict(used), "model": str(model)}}:
                if model == "<synthetic>":  # an error, or a remark of its own
                    return
                usage = usage_of(used)
                yield Observation(
                    usage=self.uncounted(id, usage),
                    model=model,
                    context_tokens=None
                    if line.get("isSidechain")
                    else usage.input_tokens + usage.output_tokens,
                )

    def _read_words(self, line: Record) -> Iterator[Observation]:
        """What its hooks would tell, for a read-only session or a user who has turned them off."""
        match line:
            case {"isSidechain": True}:
                pass
            case {"type": "assistant", "message": {"content": [*_, {"text": str(words)}]}}:
                if line.get("isApiErrorMessage"):
                    yield self._failing(words, line.get("error", ""))
                else:
                    yield Observation(answer=words)
            case {"type": "user", "message": {"content": str()}} if self._has_failed:
                yield self._entering("working")

    def _failing(self, cause: str, kind: str) -> Observation:
        return self._entering("error")._replace(stall=stall_of(cause, _STATUSES.get(kind)))

    def _entering(self, state: ActivityState) -> Observation:
        self._questions, self._has_failed = [], state == "error"
        return Observation(state)


def usage_of(used: dict[str, int]) -> Usage:
    cached = used.get("cache_read_input_tokens") or 0
    read = used["input_tokens"] + (used.get("cache_creation_input_tokens") or 0) + cached
    return Usage(read, cached, used["output_tokens"])


def _asking(event: Record) -> Observation:
    match event:
        case {"tool_name": "AskUserQuestion", "tool_input": {"questions": [{"question": str(question)}, *_]}}:
            return Observation("needs_you", question)
    return asking_leave(event["tool_name"], event["tool_input"])._replace(command=None)

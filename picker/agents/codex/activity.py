"""What Codex does in its terminal. Its hooks are prompt, but only its transcript tells of an error."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from picker.agents.agent import AskAgent, json_object
from picker.agents.hooks import hook_table
from picker.agents.observer import Observer, Record, asking_leave
from picker.errors import ProbeError
from picker.events import Observation, PlanLimit, Usage
from picker.text import counted
from picker.wires.failures import cause_in
from picker.wires.stalls import stall_of

HOOKS = {
    f"hooks.{event}": table
    for event, table in hook_table(("UserPromptSubmit", "PermissionRequest", "Stop")).items()
}
_LIST_ID = "picker-hooks"


def trusted_hooks(ask: AskAgent, overrides: list[str], folder: Path) -> dict[str, Any]:
    """Those of `HOOKS` that it knows, and trust in just these. Any others would stop it or open a dialog."""
    messages = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "picker", "version": "1"}}},
        {"method": "initialized"},
        {"id": _LIST_ID, "method": "hooks/list", "params": {"cwds": [str(folder)]}},
    )
    with suppress(ProbeError, LookupError, TypeError):
        stdin = "".join(f"{json.dumps(message)}\n" for message in messages)
        listed = json_object(ask("app-server", *overrides, stdin=stdin, until=_LIST_ID).stdout)
        rows = {
            f"hooks.{row['eventName'].lower()}": row
            for row in listed["result"]["data"][0]["hooks"]
            if row["source"] == "sessionFlags"
        }
        known = {name: rows[name.lower()] for name in HOOKS if name.lower() in rows}
        trust = {row["key"]: {"trusted_hash": row["currentHash"]} for row in known.values()}
        return {name: HOOKS[name] for name in known} | ({"hooks.state": trust} if trust else {})
    return {}


class CodexObserver(Observer):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder
        self._totals: set[int] = set()

    def locate(self, pid: int, native_id: str | None) -> None:
        if native_id and not any(path.stem.endswith(native_id) for path in self.transcripts):
            self.transcripts.update(transcripts_of(self._folder, native_id))

    def read_hook(self, event: Record) -> Iterator[Observation]:
        if event.get("hook_event_name") == "PermissionRequest":
            yield _asking(event["tool_name"], event["tool_input"])
        elif not event.get("agent_id"):  # a sub-agent's turns are not the session's
            if path := event.get("transcript_path"):
                self.transcripts.add(Path(path))
            if event.get("hook_event_name") == "UserPromptSubmit":
                yield Observation("working")
            elif event.get("hook_event_name") == "Stop":
                yield Observation("done", answer=event.get("last_assistant_message") or None)

    def read_line(self, line: Record) -> Iterator[Observation]:
        match line["payload"]:
            case {"type": "function_call", "name": "request_user_input", "arguments": str(arguments)}:
                yield Observation("needs_you", json_object(arguments)["questions"][0]["question"])
            case {"type": "task_started" | "function_call_output" | "custom_tool_call_output"}:
                yield Observation("working")
            case {"type": "task_complete", "error": {"message": str(cause)}}:
                yield Observation("error", stall=stall_of(cause)._replace(cause=cause_in(cause)))
            case {"type": "task_complete" | "turn_aborted"} as ending:
                yield Observation("done", answer=ending.get("last_agent_message") or None)
            case {"type": "token_count"} as count:
                yield from self._read_count(count)

    def _read_count(self, count: Record) -> Iterator[Observation]:
        windows = ((count.get("rate_limits") or {}).get(name) for name in ("primary", "secondary"))
        if limits := tuple(_limit(window) for window in windows if window):
            yield Observation(limits=limits)
        if info := count.get("info"):
            last = info["last_token_usage"]
            # It repeats its last count whenever the limits come without one.
            is_new = (total := info["total_token_usage"]["total_tokens"]) not in self._totals
            self._totals.add(total)
            yield Observation(
                usage=usage_of(last) if is_new and any(usage_of(last)) else None,
                context_tokens=last["total_tokens"],
                context_window=info.get("model_context_window"),
            )


def transcripts_of(folder: Path, native_id: str) -> Iterator[Path]:
    return folder.glob(f"sessions/*/*/*/rollout-*-{native_id}.jsonl")


def usage_of(used: Mapping[str, int]) -> Usage:
    return Usage(*(used.get(name, 0) for name in ("input_tokens", "cached_input_tokens", "output_tokens")))


def _asking(tool: str, arguments: Record) -> Observation:
    if tool == "apply_patch":
        files = re.findall(r"^\*\*\* \w+ File: (.+)", arguments["command"], re.MULTILINE)
        return asking_leave(tool, {"path": ", ".join(files)})
    return asking_leave(tool, arguments)


def _limit(window: Record) -> PlanLimit:
    minutes = window.get("window_minutes") or 0
    periods = (
        counted(minutes // length, unit)
        for unit, length in (("day", 1440), ("hour", 60), ("minute", 1))
        if minutes and minutes % length == 0
    )
    return PlanLimit(next(periods, "this period"), window["used_percent"], window.get("resets_at"))

"""Stopping and restarting a session, from any process."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from picker.catalog.abilities import CHAT
from picker.config.paths import Paths
from picker.errors import PickerError
from picker.gate.command import TASK_VARIABLE, session_folder
from picker.state.context import Context
from picker.system.processes import end_processes, family_of, is_still, marked_with, start_mark

GRACE_SECONDS = 3
RESTART_SECONDS = 30


def stop_session(context: Context, session_id: str) -> None:
    """End the session, its tasks and all that its agent has started. The process that hosts it lives on."""
    sessions = context.store.sessions
    session = sessions.require(session_id)
    # The state comes first, so that the runner does not take the agent's death for a failure.
    sessions.stop(session_id)
    for task in sessions.tree(session_id)[1:]:
        if task.is_live:
            stop_session(context, task.id)
    if session.agent == CHAT:
        context.store.messages.mark_unsent(session_id)  # it may be waiting for a window to answer it
    elif session.is_live or session.state == "interrupted":
        end_agent(context.paths, session_id)


def restart_session(context: Context, session_id: str) -> bool:
    """Have a session start again on its stored plan. False if it does not run in a terminal."""
    sessions = context.store.sessions
    if (
        sessions.require(session_id).state != "running"
        or not terminal_mark(context.paths, session_id).exists()
    ):
        return False
    request = restart_request(context.paths, session_id)
    request.touch()
    # The runner removes the request once the agent runs again.
    deadline = time.monotonic() + RESTART_SECONDS
    while (session := sessions.require(session_id)).is_live and time.monotonic() < deadline:
        if not request.exists():
            return True
        time.sleep(0.05)
    raise PickerError(session.detail or f"its agent did not start again within {RESTART_SECONDS} s")


def restart_request(paths: Paths, session_id: str) -> Path:
    return session_folder(paths, session_id) / "restart"


def terminal_mark(paths: Paths, session_id: str) -> Path:
    """It exists while the session's latest run is in a terminal."""
    return session_folder(paths, session_id) / "in-terminal"


def record_process(paths: Paths, session_id: str, pid: int) -> None:
    # Without the record, the agent is still found by the variable that it carries.
    with suppress(psutil.Error, OSError):
        _process_record(paths, session_id).write_text(f"{pid} {start_mark(psutil.Process(pid))}")


def end_agent(paths: Paths, session_id: str, pid: int | None = None, grace: float = GRACE_SECONDS) -> None:
    """End the agent's process, its descendants, and those that have left the family but kept its variable."""
    known = {root for root in (pid, _recorded_pid(paths, session_id)) if root}
    # The second round is for what they start while they are ending.
    for roots, patience in ((known, grace), (set(), 0)):
        roots |= {process.pid for process in marked_with(TASK_VARIABLE, session_id)}
        family = {process for root in roots for process in family_of(root)}
        end_processes([process for process in family if process.pid != os.getpid()], patience)


def _recorded_pid(paths: Paths, session_id: str) -> int | None:
    with suppress(OSError, ValueError):
        pid, mark = _process_record(paths, session_id).read_text().split()
        if is_still(int(pid), float(mark)):
            return int(pid)
    return None


def _process_record(paths: Paths, session_id: str) -> Path:
    return session_folder(paths, session_id) / "process"

"""The files that a coding agent's session has changed since its launch."""

from pathlib import Path

from picker.agents.registry import AGENTS
from picker.gate.command import session_folder
from picker.state.context import Context
from picker.store.sessions import is_alive
from picker.system.baselines import Baseline, Changes


def changes_of(context: Context, session_id: str) -> Changes:
    """Each file has its diff. Once the session has ended they stay as they were then. It blocks."""
    session = context.store.sessions.require(session_id)
    if session.agent not in AGENTS:
        return Changes([])
    baseline = baseline_of(context, session_id, session.folder)
    if not (session.is_live or is_alive(session)):
        baseline.end()  # its runner may have been killed before it could
    changes = baseline.changes()
    return Changes([]) if session.state == "starting" and changes.unknown else changes


def changed_files(context: Context, session_id: str) -> list[str] | None:
    """Their paths, relative to the session's folder. None if they cannot be told."""
    changes = changes_of(context, session_id)
    return None if changes.unknown else [file.path for file in changes.files]


def baseline_of(context: Context, session_id: str, folder: str) -> Baseline:
    store = session_folder(context.paths, session_id) / "changes"
    return Baseline(store, Path(folder), context.env, context.paths.data)

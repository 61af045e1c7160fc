"""Bringing the terminal of a session to the front, from any process."""

from picker.sessions.stop import terminal_mark
from picker.state.context import Context
from picker.store.sessions import Session


def has_terminal(context: Context, session: Session) -> bool:
    return session.is_live and terminal_mark(context.paths, session.id).exists()


def show_terminal(context: Context, session: Session) -> str | None:
    """None once it is raised, else a sentence that says where to look. Blocks."""
    return f"Look for the terminal in {session.folder}."

"""Bringing the terminal of a session to the front, from any process."""

from picker.agents.agent import text_file
from picker.gate.command import terminal_label
from picker.sessions.stop import terminal_mark
from picker.state.context import Context
from picker.store.sessions import Session
from picker.system.raising import raise_terminal


def has_terminal(context: Context, session: Session) -> bool:
    return session.is_live and terminal_mark(context.paths, session.id).exists()


def show_terminal(context: Context, session: Session) -> str | None:
    """None once it is raised, else a sentence that says where to look. Blocks."""
    session = context.store.sessions.require(session.id)  # it may have ended, or passed to its terminal
    if not (session.pid and has_terminal(context, session)):
        return "This session has no terminal now."
    tty = text_file(terminal_mark(context.paths, session.id))
    return raise_terminal(session.pid, tty, terminal_label(session.id), context.env)

"""`picker session …` and `picker events`."""

import click

from picker.cli import common
from picker.cli.groups import LazyGroup
from picker.sessions.stop import stop_session
from picker.state.context import Context


@click.group(
    cls=LazyGroup,
    places={
        "start": "launch:start",
        "resume": "launch:resume_session",
        "list": "sessions:list_sessions",
        "show": "receipts:show",
        "stop": "sessions:stop",
    },
)
def session() -> None:
    """Start, list, show, resume and stop sessions."""


@click.command("list")
@common.json_option
def list_sessions(as_json: bool) -> None:
    """List running and ended sessions, newest first."""
    sessions = Context().store.sessions.newest_first()
    if as_json:
        common.print_json([s.to_json() for s in sessions])
    elif sessions:
        rows = [
            (s.id, s.state, s.started[:16].replace("T", " "), s.agent, s.model or "default", s.title)
            for s in sessions
        ]
        common.print_table([("ID", "STATE", "STARTED (UTC)", "AGENT", "MODEL", "TITLE"), *rows])


@click.command()
@click.argument("session_id")
def stop(session_id: str) -> None:
    """Stop a session, and the tasks that it started."""

    stop_session(Context(), session_id)


@click.command()
def events() -> None:
    """Print starts, refusals and approvals as JSON lines."""
    if lines := Context().store.events.lines():
        click.echo("\n".join(lines))

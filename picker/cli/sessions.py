"""`picker session …` and `picker events`."""

from contextlib import suppress
from datetime import datetime

import click

from picker.cli import common
from picker.cli.groups import LazyGroup
from picker.errors import PickerError
from picker.sessions.stop import stop_session
from picker.state.context import Context


@click.group(
    cls=LazyGroup,
    places={
        "start": "launch:start",
        "resume": "launch:resume_session",
        "list": "sessions:list_sessions",
        "show": "receipts:show",
        "rename": "sessions:rename",
        "stop": "sessions:stop",
        "export": "export:export",
        **{name: f"worktrees:{name}" for name in ("diff", "merge", "discard", "delete")},
    },
)
@click.pass_context
def session(click_context: click.Context) -> None:
    """Start, follow, resume, stop and finish sessions."""
    if click_context.invoked_subcommand == "start":
        with suppress(PickerError):  # which the start itself reports
            common.warn_of_lost_projects(Context().settings())


@click.command("list")
@click.argument("words", nargs=-1)
@common.json_option
def list_sessions(words: tuple[str, ...], as_json: bool) -> None:
    """List running and ended sessions, newest first.

    With WORDS, only those that have them all in their title or in one message.
    """
    store = Context().store
    sessions = store.sessions.newest_first()
    if words:
        found = store.search.find(" ".join(words))
        sessions = [s for s in sessions if s.id in found]
    states = store.activities.states(sessions)
    if as_json:
        common.print_json([s.to_json() | {"activity": states[s.id]} for s in sessions])
    elif sessions:
        rows = [
            (
                s.id,
                s.state,
                states[s.id].replace("_", " "),
                _local_time(s.started),
                s.agent,
                s.model or "default",
                s.title,
            )
            for s in sessions
        ]
        common.print_table([("ID", "STATE", "ACTIVITY", "STARTED", "AGENT", "MODEL", "TITLE"), *rows])
    elif words:
        click.echo("No title or message has all those words.", err=True)


@click.command()
@click.argument("session_id")
@click.argument("title")
def rename(session_id: str, title: str) -> None:
    """Give a session another title."""
    sessions = Context().store.sessions
    sessions.rename(sessions.whole_id(session_id), title)


@click.command()
@click.argument("session_id")
def stop(session_id: str) -> None:
    """Stop a session, and the tasks that it started."""

    context = Context()
    stop_session(context, context.store.sessions.whole_id(session_id))


@click.command()
def events() -> None:
    """Print starts, refusals and approvals as JSON lines."""
    if lines := Context().store.events.lines():
        click.echo("\n".join(lines))


def _local_time(stored: str) -> str:
    return f"{datetime.fromisoformat(stored).astimezone():%Y-%m-%d %H:%M}"

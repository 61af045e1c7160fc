"""`picker session export`."""

import sys

import click

from picker.sessions.export import markdown_of
from picker.state.context import Context
from picker.text import strip_controls


@click.command()
@click.argument("session_id")
def export(session_id: str) -> None:
    """Print a session as Markdown."""
    store = Context().store
    markdown = markdown_of(store, store.sessions.whole_id(session_id))
    # As bytes, so that a file gets UTF-8 whatever the locale.
    click.echo(strip_controls(markdown) if sys.stdout.isatty() else markdown.encode(), nl=False)

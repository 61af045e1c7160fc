"""The commands that Picker runs in a window or a terminal that it has opened."""

import sys

import click

from picker.chat.runner import BUILT_INS
from picker.cli.window import open_window
from picker.sessions.terminal_host import host_session


@click.command("open", hidden=True)
@click.option("--session")
def open_session(session: str | None) -> None:
    sys.exit(open_window(None, session))


@click.command("run-session", hidden=True)
@click.argument("ticket")
def run_session(ticket: str) -> None:

    sys.exit(host_session(ticket, BUILT_INS))

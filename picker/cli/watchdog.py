"""`picker watchdog`, which runs beside each agent and so loads little."""

import sys

import click

from picker.sessions.watchdog import keep_watch


@click.command(hidden=True)
@click.argument("session_id")
def watchdog(session_id: str) -> None:

    sys.exit(keep_watch(session_id))

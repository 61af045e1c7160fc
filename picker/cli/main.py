"""The command line. Each command imports what it needs when it runs, so that none pays for the others."""

import sys
from typing import Any

import click

from picker import __version__
from picker.cli import approvals, models, servers, sessions, setup
from picker.cli.common import reporting_errors
from picker.cli.window import open_window


class _Picker(click.Group):
    def invoke(self, click_context: click.Context) -> Any:
        with reporting_errors():
            return super().invoke(click_context)


@click.group(cls=_Picker, invoke_without_command=True, subcommand_metavar="[DIR] | COMMAND [ARGS]...")
@click.option("--demo", is_flag=True, help="Take a tour on a throwaway home, with no key needed.")
@click.version_option(__version__, prog_name="picker")
@click.pass_context
def picker(click_context: click.Context, demo: bool) -> None:
    """Pick a model that can really run, and launch a chat or a coding agent on exactly that.

    With no command it opens the window, on DIR if one is given, or raises the one that is open.
    """
    if click_context.invoked_subcommand is None:
        sys.exit(open_window(demo=demo))


@picker.command("open", hidden=True)
@click.option("--session")
def open_session(session: str | None) -> None:
    sys.exit(open_window(None, session))


for command in (
    models.models,
    models.resolve,
    models.why,
    sessions.session,
    sessions.events,
    sessions.run_session,
    approvals.authorize,
    servers.mcp,
    servers.serve,
    setup.keys,
    setup.doctor,
    setup.completion,
    setup.install_desktop,
):
    picker.add_command(command)

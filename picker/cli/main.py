"""`picker` itself."""

import sys

import click

from picker import __version__
from picker.cli import COMMANDS
from picker.cli.groups import LazyGroup
from picker.cli.window import open_window


@click.group(
    cls=LazyGroup,
    places=COMMANDS,
    invoke_without_command=True,
    subcommand_metavar="[DIR] | COMMAND [ARGS]...",
)
@click.option("--demo", is_flag=True, help="Take a tour on a throwaway home, with no key needed.")
@click.version_option(__version__, prog_name="picker")
@click.pass_context
def picker(click_context: click.Context, demo: bool) -> None:
    """Pick a model that can really run, and launch a chat or a coding agent on exactly that.

    With no command it opens the window, on DIR if one is given, or raises the one that is open.
    """
    if click_context.invoked_subcommand is None:
        sys.exit(open_window(demo=demo))

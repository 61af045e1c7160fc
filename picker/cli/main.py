"""`picker` itself."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from picker import __version__
from picker.cli import COMMANDS
from picker.cli.groups import LazyGroup
from picker.cli.window import open_window


class _Commands(LazyGroup):
    def resolve_command(self, click_context: click.Context, arguments: list[str]) -> Any:
        name = arguments[0]
        is_path = Path(name).name != name or name.startswith(("~", "."))
        if is_path and not click_context.resilient_parsing:
            alone = "a folder takes no other argument than --demo"
            click_context.fail(alone if os.path.isdir(name) else f"there is no folder {name!r}")  # noqa: PTH112
        return super().resolve_command(click_context, arguments)


@click.group(
    cls=_Commands,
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
    if demo:
        click_context.fail("--demo is for the window; a command would use your real settings and keys")

"""`picker session diff`, `merge`, `discard` and `delete`."""

import sys

import click

from picker.errors import PickerError
from picker.sessions.changes import changes_of
from picker.sessions.delete import delete_session, deletion_of
from picker.sessions.finish import discard_session, merge_session, require_worktree
from picker.state.context import Context
from picker.system.diffs import ChangedFile
from picker.system.losses import Losses
from picker.system.worktrees import losses_of
from picker.text import counted, strip_controls, truncate_name

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_LONGEST_PATH = 1000
_stop_option = click.option("--stop", is_flag=True, help="Stop an agent that is still open in the worktree.")


@click.command()
@click.argument("session_id")
def diff(session_id: str) -> None:
    """Print what a session has changed since its launch."""
    context = Context()
    files, unknown = changes_of(context, context.store.sessions.whole_id(session_id))
    if unknown:
        raise PickerError(f"the session's changes are unknown: {unknown}")
    for file in files:
        click.secho(file_line(file), bold=True)
        lines = strip_controls(file.patch.decode(errors="replace")).split("\n")[:-1]
        click.echo("".join(f"{click.style(line, fg=_COLOURS.get(line[:1]))}\n" for line in lines))


@click.command()
@click.argument("session_id")
@click.option("--into", metavar="BRANCH", help="The checkout's branch, if it has changed since the launch.")
@_stop_option
def merge(session_id: str, into: str | None, stop: bool) -> None:
    """Merge a session's worktree, uncommitted work included.

    On a conflict, or if your own uncommitted work is in the way, nothing changes.
    """
    context = Context()
    session_id = context.store.sessions.whole_id(session_id)
    merged, left = merge_session(context, session_id, into, stop=stop)
    click.echo(f"Merged {counted(len(merged.files), 'file')} into {strip_controls(merged.into)}.")
    if not left.is_nothing:
        click.echo(f"The worktree stays until `picker session discard {session_id}`, since only it has:")
        _print_losses(left)


@click.command()
@click.argument("session_id")
@click.option("--yes", is_flag=True, help="Do not ask before work is lost.")
@_stop_option
def discard(session_id: str, yes: bool, stop: bool) -> None:
    """Remove a session's worktree and its branch, after naming what would be lost."""
    context = Context()
    session_id = context.store.sessions.whole_id(session_id)
    losses = losses_of(require_worktree(context, session_id), context.env)
    if not losses.is_nothing:
        click.echo("Only the worktree has:")
        _print_losses(losses)
        if not (yes or (sys.stdin.isatty() and click.confirm("Lose this for good?"))):
            raise PickerError("nothing was discarded; --yes goes ahead without asking")
    discard_session(context, session_id, losses, stop=stop)
    click.echo("Discarded.")


@click.command()
@click.argument("session_id")
def delete(session_id: str) -> None:
    """Stop and delete a session and its tasks. A worktree that holds work stays."""
    context = Context()
    session_id = context.store.sessions.whole_id(session_id)
    kept = deletion_of(context, session_id).kept_worktrees
    delete_session(context, session_id)
    for folder, branch in kept:
        click.echo(strip_controls(f"{folder} holds work, and stays on {branch or 'an unknown branch'}."))


def file_line(file: ChangedFile) -> str:
    path = " → ".join(truncate_name(name, _LONGEST_PATH) for name in (file.old_path, file.path) if name)
    counts = f"+{file.added} -{file.removed}" if file.patch else ""
    return "  ".join(filter(None, [file.status, path, counts, file.note]))


def _print_losses(losses: Losses) -> None:
    if losses.unknown:
        click.echo(strip_controls(f"  whatever is in its folder, as git cannot tell: {losses.unknown}"))
    for kind, names in losses.by_kind().items():
        click.echo(f"  {counted(len(names), kind)}")
        click.echo("\n".join(f"    {truncate_name(name, _LONGEST_PATH)}" for name in names))

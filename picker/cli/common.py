"""What the commands share: options, completion and output."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from picker.agents.registry import AGENT_NAMES
from picker.config.settings import Settings
from picker.errors import PickerError, Refusal, failure_json
from picker.state.context import Context
from picker.state.projects import Project, find_project, lost_projects
from picker.state.snapshot import Snapshot
from picker.text import strip_controls

_CHOICES_SHOWN = 5


def fresh_view(project: str | None, *, force: bool = False) -> tuple[Snapshot, Project]:
    """The snapshot once every list that is due has been read, and the project that is meant."""

    context = Context()
    if force:
        context.refresh_facts()
    snapshot = context.refresh(force=force)
    warn_of_lost_projects(snapshot.settings)
    return snapshot, find_project(snapshot.settings, project, Path.cwd())


def warn_of_lost_projects(settings: Settings) -> None:
    for lost in lost_projects(settings).values():
        click.echo(strip_controls(lost), err=True)


def complete_model(click_context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    with suppress(PickerError):
        entries = Context().snapshot().offer().models.values()
        return [name for entry in entries for name in (entry.id, *entry.aliases) if name.startswith(typed)]
    return []


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option = click.option(
    "--project", metavar="NAME|DIR", help="A project or a folder. Default: this folder."
)
agent_option = click.option("--agent", type=click.Choice(AGENT_NAMES), help="Only what this agent can run.")


def print_json(value: object) -> None:
    click.echo(json.dumps(value))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    # A cell may hold a folder's name, or a provider's words.
    rows = [[c if c.isprintable() else strip_controls(c).replace("\n", " ") for c in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def print_fields(fields: Iterable[tuple[str, str]]) -> None:
    print_table(
        [
            (name if n == 0 else "", line)
            for name, text in fields
            for n, line in enumerate(strip_controls(text).split("\n"))
        ]
    )


def print_error(error: PickerError, *, exact: bool = False) -> None:
    """On a terminal, a refusal has its nearest few choices as a list, unless it must be `exact`."""
    lines = [str(error)]
    if isinstance(error, Refusal) and error.choices and not exact and sys.stderr.isatty():
        lines = _for_a_person(error)
    elif isinstance(error, Refusal):
        lines += [error.detail] if error.detail else []
        lines += [f"choices: {', '.join(error.choices)}"] if error.choices and not error.lists_choices else []
    click.echo(strip_controls("\n".join(lines)), err=True)


def _for_a_person(refusal: Refusal) -> list[str]:
    message = str(refusal)
    if refusal.lists_choices:
        message = re.sub(rf"; \w+: {re.escape(', '.join(refusal.choices))}", "", message)
    # A list of levels or presets is short, and has no command that shows the rest.
    most = None if refusal.code in ("thinking_not_offered", "entry_not_found") else _CHOICES_SHOWN
    shown = refusal.choices[:most]
    width = max(map(len, shown))
    more = ["`picker models` lists the rest."] if shown != refusal.choices else []
    return [
        *filter(None, [message, refusal.detail]),
        "Try one of:",
        *(f"  {choice:{width}}  {refusal.payers.get(choice, '')}".rstrip() for choice in shown),
        *more,
    ]


@contextmanager
def reporting_errors(as_json: bool = False, details: Callable[[], dict[str, Any]] = dict) -> Iterator[None]:
    """An error goes to stderr and, with --json, its object to stdout. The exit status is 1."""
    try:
        yield
    except PickerError as error:
        print_error(error, exact=as_json)
        if as_json:
            print_json(failure_json(error) | details())
        raise SystemExit(1) from None

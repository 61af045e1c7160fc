"""`picker resolve` and `why`."""

import sys

import click

from picker.agents.registry import AGENT_NAMES
from picker.catalog.lookup import nearest_first
from picker.catalog.names import read_model_string
from picker.cli import common
from picker.cli.models import warn_of_failures
from picker.errors import PickerError
from picker.gate.plan import summary
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.text import strip_controls, truncate_name
from picker.tools.models import resolve_model


@click.command()
@click.argument("query", shell_complete=common.complete_model)
@click.option("--index", type=int, help="Pick one of several candidates, counted from 0.")
@common.json_option
def resolve(query: str, index: int | None, as_json: bool) -> None:
    """Find the model that part of a name means. Exits 1 unless there is exactly one."""

    result = resolve_model(*common.fresh_view(None), query, index)
    if as_json:
        common.print_json(result)
    elif result["status"] == "exact":
        click.echo(result["model"]["full_string"])
    elif result["status"] == "ambiguous":
        click.echo("Several models match; choose one with --index.", err=True)
        common.print_table(
            [(str(n), m["full_string"], m["display_name"]) for n, m in enumerate(result["candidates"])]
        )
    else:
        click.echo(f'No model matches "{strip_controls(query)}".', err=True)
    sys.exit(result["status"] != "exact")


@click.command()
@click.argument("model", shell_complete=common.complete_model)
@common.agent_option
@common.project_option
def why(model: str, agent: str | None, project: str | None) -> None:
    """Say who can run a model, and why not. Exits 1 if none can."""

    snapshot, place = common.fresh_view(project)
    warn_of_failures(snapshot)
    named = read_model_string(model, snapshot.inventory)
    agent = agent or named.agent
    if named.model_id is None:
        nearest = [
            entry.id for entry in nearest_first(named.name, snapshot.offer(agent, place).models.values(), 5)
        ]
        problem = "is the name of several models" if named.matches else "is no known model or alias"
        others = ", ".join(named.matches or nearest)
        raise PickerError(f'"{truncate_name(model)}" {problem}' + (f"; try {others}" if others else ""))
    answers = [
        preview(snapshot, place, Request(model=named.model_id, agent=name))
        for name in ([agent] if agent else AGENT_NAMES)
    ]
    is_hidden = named.model_id in snapshot.inventory.tables.hidden
    click.echo(
        strip_controls(named.model_id)
        + (" is hidden: it is in no list, but starts when named" if is_hidden else "")
    )
    common.print_table(
        [
            (f"  {s.agent}", "yes", summary(snapshot, s.plan))
            if s.plan
            else (f"  {s.agent}", "no", str(s.obstacle))
            for s in answers
        ]
    )
    sys.exit(not any(s.plan for s in answers))

"""`picker models`, `resolve` and `why`."""

import sys
from typing import TYPE_CHECKING

import click

from picker.agents.registry import AGENT_NAMES
from picker.cli import common
from picker.errors import FileError, PickerError
from picker.text import strip_controls

if TYPE_CHECKING:
    from picker.state.snapshot import Snapshot


@click.command()
@common.agent_option
@common.project_option
@click.option("--provider", help="Only this provider's models.")
@click.option(
    "--all", "show_all", is_flag=True, help="Add the models that are left out, each with its reason."
)
@click.option("--refresh", is_flag=True, help="Read every list afresh.")
@common.json_option
def models(
    agent: str | None, project: str | None, provider: str | None, show_all: bool, refresh: bool, as_json: bool
) -> None:
    """List the models that can run."""
    from picker.gate.preview import left_out
    from picker.state.explanations import entry_price, explain, route_label
    from picker.text import tokens
    from picker.tools import models as model_tools
    from picker.validation import did_you_mean

    try:
        snapshot, place = common.fresh_view(project, force=refresh)
    except FileError:
        if as_json:
            common.print_json(model_tools.FAILED)
        raise
    if snapshot.policy.state == "blocked":
        if as_json:
            common.print_json(model_tools.UNAVAILABLE)
        raise PickerError(f"the policy cannot be read, which denies everything: {snapshot.problems[0]}")
    if provider and provider not in snapshot.inventory.provider_ids:
        raise PickerError(
            f'there is no provider "{provider}"; {did_you_mean(provider, snapshot.inventory.provider_ids)}'
        )
    _warn_of_failures(snapshot)
    entries = model_tools.on_provider(snapshot.offer(agent, place).models.values(), provider)
    others = {
        model_id: explain(snapshot, model_id, reason, place)
        for model_id, reason in (left_out(snapshot, place, agent) if show_all else {}).items()
        if provider in (None, model_id.partition(":")[0])
    }
    if as_json:
        reasons = [
            {"model": model_id, "reason": why, "remedy": remedy}
            for model_id, (why, remedy, *_) in others.items()
        ]
        common.print_json(model_tools.catalog_of(entries) | ({"leftOut": reasons} if show_all else {}))
        return
    rows = [
        (
            e.id,
            route_label(snapshot, e),
            tokens(e.facts.context),
            entry_price(e) or "unknown",
            " ".join(e.aliases),
        )
        for e in entries
    ]
    if rows:
        common.print_table([("MODEL", "ROUTE", "CONTEXT", "PRICE PER 1M", "ALIASES"), *rows])
    else:
        click.echo("No model can run here. `picker models --all` and `picker doctor` say why.", err=True)
    if others:
        click.echo()
        common.print_table([("LEFT OUT", "WHY"), *((model_id, str(why)) for model_id, why in others.items())])


def _warn_of_failures(snapshot: "Snapshot") -> None:
    from picker.state.health import provider_health

    for health in provider_health(snapshot):
        if health.state == "failed":
            click.echo(f"{health.provider.id}: {health.text}", err=True)


@click.command()
@click.argument("query", shell_complete=common.complete_model)
@click.option("--index", type=int, help="Pick one of several candidates, counted from 0.")
@common.json_option
def resolve(query: str, index: int | None, as_json: bool) -> None:
    """Find the model that part of a name means. Exits 1 unless there is exactly one."""
    from picker.tools.models import resolve_model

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
    from picker.catalog.lookup import nearest_first
    from picker.catalog.names import read_model_string
    from picker.gate.plan import summary
    from picker.gate.preview import availability
    from picker.text import truncate_name

    snapshot, place = common.fresh_view(project)
    _warn_of_failures(snapshot)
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
        availability(snapshot, place, named.model_id, name) for name in ([agent] if agent else AGENT_NAMES)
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

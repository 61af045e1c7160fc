"""`picker models`."""

import click

from picker.cli import common
from picker.errors import FileError, PickerError
from picker.gate.preview import left_out
from picker.state.explanations import entry_price, explain, route_label
from picker.state.health import provider_health
from picker.state.snapshot import Snapshot
from picker.text import strip_controls, tokens
from picker.tools import models as model_tools
from picker.validation import did_you_mean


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
    warn_of_failures(snapshot)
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


def warn_of_failures(snapshot: Snapshot) -> None:

    for health in provider_health(snapshot):
        if health.state == "failed":
            click.echo(strip_controls(f"{health.provider.id}: {health.text}"), err=True)

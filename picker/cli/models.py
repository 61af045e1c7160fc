"""`picker models`."""

import os
import sys
from functools import cache

import click

from picker.catalog.enrichment import Entry
from picker.catalog.filters import FILTERS, price_of
from picker.catalog.ordering import SORTS, Sort
from picker.cli import common
from picker.config.paths import Paths
from picker.errors import FileError, PickerError
from picker.state.explanations import entry_price, explain, route_label
from picker.state.health import provider_health
from picker.state.model_list import FoldedList, ListView, ModelRow, recent_models
from picker.state.overrides import override_problems
from picker.state.snapshot import Snapshot
from picker.text import strip_controls, tokens, truncate_name
from picker.tools import models as model_tools
from picker.validation import did_you_mean

_ABILITIES = ("tools", "vision", "thinking")
_INDENT = "    "


@click.command()
@click.argument("words", metavar="[QUERY]", nargs=-1)
@click.option("--sort", type=click.Choice(list(SORTS)), help="Cheapest, largest or newest first.")
@click.option("--facts", is_flag=True, help="Add each model's name and abilities.")
@common.agent_option
@common.project_option
@click.option("--provider", help="Only this provider's models.")
@click.option(
    "--all", "show_all", is_flag=True, help="Add the models that are left out, each with its reason."
)
@click.option("--refresh", is_flag=True, help="Read every list afresh.")
@common.json_option
def models(
    words: tuple[str, ...],
    sort: Sort | None,
    facts: bool,
    agent: str | None,
    project: str | None,
    provider: str | None,
    show_all: bool,
    refresh: bool,
    as_json: bool,
) -> None:
    """List the models that can run, the best first.

    QUERY is part of a name, with any filters: tools, vision, thinking, local, free, a provider, ctx>=200k, price<1.
    The words cheapest, largest and newest sort.

    \b
    picker models 'tools ctx>=200k' --sort price
    """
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
    query, only = " ".join(words), model_tools.on_provider(provider)
    view = ListView(place, agent, None, recent_models(Paths.from_environment(os.environ)), sort or "best")
    reasons = {}
    if show_all:
        from picker.gate.preview import left_out  # here, since the gate takes a tenth of a listing to load

        reasons = left_out(snapshot, place, agent)
    asked_for = (
        {entry.id for entry in FoldedList(snapshot, view, reasons).entries(query)}
        if query and reasons
        else ()
    )
    others = {
        model_id: explain(snapshot, model_id, reason, place)
        for model_id, reason in reasons.items()
        if provider in (None, model_id.partition(":")[0]) and (not query or model_id in asked_for)
    }
    if as_json:
        is_plain = not (query or sort or facts or provider)  # and so exactly `models_list`
        offered = snapshot.offer(agent, place).models.values()
        entries = offered if is_plain else FoldedList(snapshot, view).entries(query, *only)
        catalog = model_tools.catalog_of(entries)
        for model, entry in zip(catalog["models"], entries if facts else (), strict=False):
            model |= _facts_as_json(entry)
        if show_all:
            catalog["leftOut"] = [
                {"model": model_id, "reason": why, "remedy": remedy}
                for model_id, (why, remedy, *_) in others.items()
            ]
        common.print_json(catalog)
        return
    if rows := FoldedList(snapshot, view).checked_search(query, *only):
        _print_rows(snapshot, rows, facts)
    elif query:
        click.echo(f'No model that can run matches "{truncate_name(query)}".', err=True)
    else:
        click.echo("No model can run here. `picker models --all` and `picker doctor` say why.", err=True)
    if others:
        click.echo()
        common.print_table([("LEFT OUT", "WHY"), *((model_id, str(why)) for model_id, why in others.items())])


def _facts_as_json(entry: Entry) -> dict[str, object]:
    facts = entry.facts
    input_price, output_price = price_of(facts) or (facts.input_price, facts.output_price)
    return {
        "name": facts.name,
        "route": entry.route.provider,
        "context_window": facts.context,
        "input_price": input_price,
        "output_price": output_price,
        "tools": facts.tools,
        "vision": facts.vision,
    }


def _print_rows(snapshot: Snapshot, rows: list[ModelRow], with_facts: bool) -> None:
    entries = [row.entry for row in rows]
    columns = {
        "MODEL": [entry.id for entry in entries],
        "ROUTE": [route_label(snapshot, entry) for entry in entries],
        "CONTEXT": list(map(cache(tokens), (entry.facts.context for entry in entries))),
        "PRICE PER 1M": [entry_price(entry) or "unknown" for entry in entries],
        "ALIASES": [" ".join(_aliases(row)) for row in rows],
    }
    if with_facts:
        columns |= {
            "NAME": [strip_controls(entry.facts.name or "") for entry in entries],
            "RELEASED": [entry.facts.released or "unknown" for entry in entries],
            "ABILITIES": [
                " ".join(word for word in _ABILITIES if FILTERS[word].passes(entry)) for entry in entries
            ],
        }
    if any(entry.facts.unconfirmed for entry in entries):
        columns["NOTE"] = ["not confirmed" if entry.facts.unconfirmed else "" for entry in entries]
    if any(len(row.copies) > 1 for row in rows):
        columns["ALSO AS"] = [
            " ".join(copy.id for copy in row.copies if copy is not row.entry) for row in rows
        ]
    if sys.stdout.isatty():
        _print_fitted(columns, os.get_terminal_size(sys.stdout.fileno()).columns or sys.maxsize)
    else:
        common.print_table([tuple(columns), *zip(*columns.values(), strict=True)])


def _print_fitted(columns: dict[str, list[str]], room: int) -> None:
    """Columns that have no room go on an indented line, under the rows that have something in them."""
    lines: list[list[list[str]]] = []
    used = room
    for head, cells in columns.items():
        # The odd long id pushes its own row along, and not all the others.
        lengths = sorted(map(len, cells))
        width = max(len(head), lengths[len(lengths) * 49 // 50]) + 2
        if used + width > room:
            used = len(_INDENT) if lines else 0
            lines.append([[" " * used] * (len(cells) + 1)])
        lines[-1].append([f"{cell}  ".ljust(width) for cell in (head, *cells)])
        used += width
    rows = zip(*(map("".join, zip(*line, strict=True)) for line in lines), strict=True)
    click.echo(strip_controls("\n".join(line.rstrip() for row in rows for line in row if line.strip())))


def _aliases(row: ModelRow) -> tuple[str, ...]:
    return row.entry.aliases if len(row.copies) == 1 else sum((copy.aliases for copy in row.copies), ())


def warn_of_failures(snapshot: Snapshot) -> None:
    for problem in override_problems(snapshot).values():
        click.echo(problem, err=True)
    for health in provider_health(snapshot):
        if health.state == "failed":
            click.echo(strip_controls(f"{health.provider.id}: {health.text}"), err=True)

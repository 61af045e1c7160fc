"""Where one model stands with each agent: `picker why`, and the window's Details pane."""

from dataclasses import replace
from typing import NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.names import read_model_string
from picker.catalog.offer import Inventory, Scope
from picker.catalog.reasons import Reason
from picker.gate.plan import Plan, plan_for
from picker.gate.request import Request
from picker.state.explanations import Explanation, explain
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot


class Availability(NamedTuple):
    agent: str
    plan: Plan | None = None
    levels: tuple[str, ...] = ()
    obstacle: Explanation | None = None


def availability(
    snapshot: Snapshot, project: Project, model_id: str, agent: str, payer: str | None = None
) -> Availability:
    found = snapshot.inventory.find(model_id, agent, snapshot.scope(project), payer)
    if isinstance(found, Reason):
        return Availability(agent, obstacle=explain(snapshot, model_id, found, project))
    if agent not in snapshot.inventory.installed:
        abilities = ALL_ABILITIES[agent]
        return Availability(
            agent, obstacle=Explanation(f"{abilities.label} is not installed", abilities.install_hint)
        )
    return Availability(agent, plan_for(snapshot, project, agent, found, None), found.levels)


class Preview(NamedTuple):
    """What a start would come to, going by the cached lists. The gate has the last word."""

    agent: str
    entry: Entry | None = None  # None for a name that resolves to nothing
    plan: Plan | None = None
    levels: tuple[str, ...] = ()
    obstacle: Explanation | None = None


def preview(snapshot: Snapshot, project: Project, request: Request) -> Preview:
    """A level that the model does not take is left out of the plan."""
    inventory, scope = snapshot.inventory, snapshot.scope(project)
    named = read_model_string(request.model or "", inventory)
    model_id, agent = named.model_id, request.agent or named.agent
    if model_id is None:
        return Preview(agent or inventory.agents_for(None, scope)[0])
    agent = agent or inventory.choose_agent(model_id, scope, request.thinking, request.payer)
    _, plan, levels, obstacle = availability(snapshot, project, model_id, agent, request.payer)
    if plan and request.thinking in levels:
        plan = replace(plan, thinking=request.thinking)
    found = inventory.find(model_id, agent, scope, request.payer)
    return Preview(
        agent, found if isinstance(found, Entry) else inventory.described(model_id), plan, levels, obstacle
    )


def left_out(
    snapshot: Snapshot, project: Project, agent: str | None, payer: str | None = None
) -> dict[str, Reason]:
    """All that "show all" adds: hidden models first, then those that cannot run."""
    offer = snapshot.offer(agent, project, payer)
    hidden = {model_id: Reason("hidden", entry.route.provider) for model_id, entry in offer.hidden.items()}
    return hidden | offer.left_out


def reason_left_out(
    inventory: Inventory, scope: Scope, model_id: str, agent: str | None, payer: str | None
) -> Reason:
    """For one model that is in no list, even one that no provider has any more."""
    agent = agent or inventory.choose_agent(model_id, scope, None, payer)
    found = inventory.find(model_id, agent, scope, payer)
    if isinstance(found, Reason):
        return found
    return Reason("hidden" if model_id in inventory.tables.hidden else "not_listed", found.route.provider)

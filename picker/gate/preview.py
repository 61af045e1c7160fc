"""The gate's ruling on the cached lists: what the window and `picker why` show before a launch."""

from dataclasses import replace
from typing import NamedTuple

from picker.catalog.enrichment import Entry
from picker.catalog.levels import read_level
from picker.catalog.offer import Inventory, Scope
from picker.catalog.reasons import Reason
from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.gate.request import Caller, Request
from picker.gate.ruling import Ruling
from picker.state.explanations import Explanation
from picker.state.projects import Project
from picker.state.snapshot import Snapshot

_OF_AGENT = {"agent_not_installed": "not installed", "agent_cannot_start": "does not start"}


class Preview(NamedTuple):
    agent: str
    entry: Entry | None = None  # None for a name that resolves to nothing
    plan: Plan | None = None
    levels: tuple[str, ...] = ()
    obstacle: Explanation | None = None
    has_prefix: bool = False  # the model string names its agent


def preview(snapshot: Snapshot, project: Project, request: Request, resumed: Plan | None = None) -> Preview:
    """A level that the model does not take is left out of the plan."""
    caller = Caller("window", project.folder, resumed=resumed)
    ruling = Ruling(snapshot, project, request, caller)
    if request.thinking and not read_level(request.thinking, ruling.levels):
        ruling = Ruling(snapshot, project, replace(request, thinking="default"), caller)
    model_id, found = ruling.named.model_id, ruling.found
    entry = (
        found if isinstance(found, Entry) else snapshot.inventory.described(model_id) if model_id else None
    )
    shown = Preview(ruling.agent, entry, has_prefix=ruling.named.agent is not None)
    try:
        return shown._replace(plan=ruling.plan(), levels=ruling.levels)
    except Refusal as refusal:
        of_agent = _OF_AGENT.get(refusal.code, "")
        # What stops the agent comes first at the gate, and mending the model's route would not lift it.
        of_model = None if of_agent or refusal.code == "read_only_needs_claude" else ruling.obstacle
        return shown._replace(
            obstacle=of_model or Explanation(refusal.why, refusal.remedy, of_agent=of_agent)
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

"""The gate for a request that asks a session's bridge for another model than its plan's."""

from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from picker.catalog.cost import costs_at_most
from picker.catalog.facts import UNKNOWN
from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.state.context import Context
from picker.state.projects import project_at
from picker.text import truncate_name

_MOST_CHOICES = 10


def plan_for_switch(
    context: Context, plan: Plan, asked: str, *, is_attended: bool, keeps_vendor_models: bool
) -> Plan:
    """The session's plan on that model, or a Refusal whose choices are ids that the bridge would serve.

    A person in a terminal may switch to any model that the same route lists and the rules allow. With nobody there,
    an agent on its own vendor may use that vendor's models for background work, if they are known to cost no more.
    """
    snapshot = context.snapshot()
    project = project_at(snapshot.settings, Path(plan.folder), plan.project)
    state = snapshot.inventory.tables.providers.get(plan.provider)

    def switched(model: str) -> Plan | None:
        origin = ":".join(snapshot.inventory.tables.canonical(plan.provider, model))
        # A project may allow a gateway's model under the gateway's id for it, or under its vendor's.
        for model_id in dict.fromkeys([f"{plan.provider}:{model}", origin]):
            moved = replace(plan, model=model_id, wire_model=model, facts=UNKNOWN, thinking=None)
            found = preview(snapshot, project, Request(thinking=plan.thinking), moved).plan
            if found and (is_attended or costs_at_most(found.facts, plan.facts)):
                return replace(found, headless=plan.headless)
        return None

    may_switch = state is not None and (is_attended or keeps_vendor_models)
    listed = state.catalog.find(asked) if state and state.catalog else None
    if may_switch and listed and (found := switched(listed)):
        return found
    others = (
        get_close_matches(asked[:80], list(state.models), _MOST_CHOICES, 0) if state and may_switch else []
    )
    choices = list(dict.fromkeys([plan.wire_model or "", *filter(switched, others)]))
    raise Refusal(
        "model_not_offered",
        f'model "{truncate_name(asked)}" is not offered in this session',
        choices,
        remedy=f"models: {', '.join(choices)}",
        lists_choices=True,
    )

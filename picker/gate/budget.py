"""A session's budget, which its tasks share."""

import math

from picker.catalog.cost import cost_of
from picker.errors import Refusal
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.text import dollars, truncate_name


def lineage_of(context: Context, session_id: str | None) -> list[str]:
    """The ids from the first session down to this one."""
    lineage: list[str] = []
    while session_id and session_id not in lineage and (session := context.store.sessions.get(session_id)):
        lineage.insert(0, session_id)
        session_id = session.parent_id
    return lineage


def lineage_key(lineage: list[str]) -> str:
    return "".join(f"{session_id}/" for session_id in lineage)


def check_priced(plan: Plan) -> None:
    """A budget that could not be kept is refused, not ignored."""
    if plan.budget is None:
        return
    if not 0 < plan.budget < math.inf:
        raise Refusal("invalid_request", "a budget is a number of US dollars above 0")
    if plan.payer == "login":
        why = f"a budget cannot be kept on {plan.paid_by}, whose requests Picker does not see"
        raise Refusal("invalid_request", why, remedy="pay with a key, or set no budget")
    if cost_of(plan.facts, 0, 0, 0, 0) is None:
        why = f'a budget cannot be kept on "{truncate_name(plan.model or "")}", whose price is unknown'
        remedy = "declare its input_price and output_price, or set no budget"
        raise Refusal("invalid_request", why, remedy=remedy, provider=plan.provider)


def check_unspent(context: Context, lineage: list[str], budget: float | None) -> None:
    """Refuses once the last session in the lineage has spent this budget, or one above it its own."""
    above = (Plan.from_json(context.store.sessions.plan(session_id)).budget for session_id in lineage[:-1])
    for depth, limit in enumerate([*above, budget] if lineage else (), 1):
        if (
            limit is not None
            and (spent := context.store.requests.spent(lineage_key(lineage[:depth]))) >= limit
        ):
            raise Refusal(
                "budget_exceeded",
                f"the session has spent {dollars(spent)} of its budget of {dollars(limit)}",
                remedy=f"to go on, run `picker session resume {lineage[depth - 1]} --budget USD` with a larger one",
            )

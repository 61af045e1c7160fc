"""A session's budget, which its tasks share, and the sessions that it is compared with."""

import math
from typing import NamedTuple

from picker.catalog.abilities import CHAT, EXEC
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


class Allowance(NamedTuple):
    session_id: str  # whose budget it is
    limit: float
    spent: float  # by that session, those that it is compared with, and all their tasks


def tightest_allowance(context: Context, lineage: list[str], budget: float | None) -> Allowance | None:
    """Of this budget for the last session in the lineage, and those of the sessions above it."""
    above = (Plan.from_json(context.store.sessions.plan(session_id)).budget for session_id in lineage[:-1])
    allowances = (
        Allowance(lineage[depth - 1], limit, _spent(context, lineage[:depth]))
        for depth, limit in enumerate([*above, budget] if lineage else (), 1)
        if limit is not None
    )
    return min(allowances, key=lambda allowance: allowance.limit - allowance.spent, default=None)


def _spent(context: Context, lineage: list[str]) -> float:
    compared = context.store.sessions.plan(lineage[-1]).get("compared", ())
    lineages = [[session_id] for session_id in compared] or [lineage]
    return sum(context.store.requests.spent(lineage_key(each)) for each in lineages)


def check_unspent(context: Context, lineage: list[str], budget: float | None) -> None:
    allowance = tightest_allowance(context, lineage, budget)
    if allowance and allowance.spent >= allowance.limit:
        session_id, limit, spent = allowance
        session, plan = context.store.sessions.require(session_id), context.store.sessions.plan(session_id)
        # An agent in a terminal stays open when its requests are refused.
        stays_open = session.is_live and session.agent != CHAT and not plan.get("headless")
        command = (
            "it again with `--budget USD`"
            if session.agent == EXEC
            else f"`picker session resume {session_id} --budget USD{' --stop-first' * stays_open}`"
        )
        who = "the comparison" if plan.get("compared") else "the session"
        raise Refusal(
            "budget_exceeded",
            f"{who} has spent {dollars(spent)} of its budget of {dollars(limit)}",
            remedy=f"for a larger one, run {command}",
        )

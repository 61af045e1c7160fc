"""What an agent's session has used, as tiles and as a table."""

import time
from datetime import datetime

from picker.events import PlanLimit
from picker.gui.kit.figures import short_count
from picker.gui.kit.text import Field
from picker.gui.kit.tiles import Figure
from picker.gui.sessions.stored import StoredSession
from picker.sessions.receipt import Receipt, cost_in_words
from picker.text import counted, dollars


def agent_figures(stored: StoredSession) -> list[Figure]:
    """A login is paid for by its plan, so it has the plan's limits in place of money."""
    usage, activity, figures = stored.receipt.usage, stored.activity, []
    if stored.plan.payer != "login" and (usage.requests or stored.receipt.budget is not None):
        figures.append(_cost(stored.receipt))
    if usage.requests:
        both = f"{short_count(usage.input_tokens)} in, {short_count(usage.output_tokens)} out"
        figures.append(Figure("Tokens", short_count(usage.tokens), both))
    if (used := activity.context_tokens) and (window := activity.context_window):
        of = f"{short_count(used)} of {short_count(window)} tokens"
        figures.append(Figure("Context", f"{used / window:.0%}", of, used / window))
    elif used:
        figures.append(Figure("Context", short_count(used), "tokens"))
    # One that has been reset since it was reported says nothing of now.
    return figures + [
        _limit(limit) for limit in activity.limits if (limit.resets_at or time.time() + 1) > time.time()
    ]


def agent_fields(stored: StoredSession) -> list[Field]:
    session, plan = stored.session, stored.plan
    fields = {
        **stored.receipt.fields(),
        "Model": plan.model or "its own default",
        "Thinking": plan.thinking or "default",
        "Endpoint": plan.endpoint,
        "Payer": plan.paid_by,
        "Folder": plan.folder,
        "Started": f"{datetime.fromisoformat(session.started).astimezone():%Y-%m-%d %H:%M}",
        "Task id": session.id,
        "Exit status": None if session.exit_code is None else str(session.exit_code),
        "Cause": stored.activity.stall.cause if stored.activity.stall else session.detail,
    }
    return [(name, value) for name, value in fields.items() if value]


def _cost(receipt: Receipt) -> Figure:
    if receipt.budget is not None:
        own, of = dollars(receipt.spent), f"of a {dollars(receipt.budget)} budget"
        if receipt.shared_by:
            own, of = cost_in_words(receipt.usage), f"{own} of a shared {dollars(receipt.budget)}"
        return Figure("Cost", own, of, receipt.spent / receipt.budget)
    usage = receipt.usage
    has_tasks = receipt.spent > usage.known_cost
    note = f"{dollars(receipt.spent)} with its tasks" if has_tasks else counted(usage.requests, "request")
    return Figure("Cost", cost_in_words(usage), note)


def _limit(limit: PlanLimit) -> Figure:
    resets = f"resets {datetime.fromtimestamp(limit.resets_at):%a %H:%M}" if limit.resets_at else "used"
    return Figure(
        f"Plan, {limit.period}", f"{limit.used_percent:.0f}%", resets, limit.used_percent / 100, limit.period
    )

"""Which model answered in a session, what it used, and what that cost."""

import time
from typing import Any, NamedTuple

from picker.events import PlanLimit
from picker.gate.budget import lineage_key, lineage_of, tightest_allowance
from picker.gate.plan import Plan
from picker.state.context import Context
from picker.store.activities import SessionActivity
from picker.store.requests import MeteredRequest, Totals, median
from picker.text import dollars


class Receipt(NamedTuple):
    usage: Totals  # the session's own
    answered_by: list[str]  # ids as the provider reported them
    speed: str  # in words
    budget: float | None
    spent: float  # what is known to have been, of that budget or else by the session and its tasks
    shared_by: str = ""  # who else spends that budget, in words
    is_login: bool = False  # a subscription has no price for a session

    def to_json(self) -> dict[str, Any]:
        return {"usage": self.usage.to_json(), "answered_by": self.answered_by}

    def fields(self) -> dict[str, str]:
        """For people."""
        usage = self.usage
        cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
        failed = f" ({usage.failed_requests:,} failed)" if usage.failed_requests else ""
        about = "about " if usage.estimated_requests else ""
        whose = f", by {self.shared_by}" if self.shared_by else ""
        fields = {
            "Answered by": ", ".join(self.answered_by),
            "Requests": f"{usage.requests:,}{failed}" if usage.requests else "",
            "Tokens": f"{about}{usage.input_tokens:,} in{cached}, {usage.output_tokens:,} out"
            if usage.requests
            else "",
            "Cost": self._cost_in_words(),
            "Budget": ""
            if self.budget is None
            else f"{dollars(self.spent)} of {dollars(self.budget)} spent{whose}",
            "Speed": self.speed,
        }
        return {name: text for name, text in fields.items() if text}

    def _cost_in_words(self) -> str:
        has_tasks = self.spent > self.usage.known_cost and not self.shared_by
        if self.is_login and not self.usage.known_cost:
            return f"{dollars(self.spent)} for its tasks" if has_tasks else ""
        return cost_in_words(self.usage) + (f", or {dollars(self.spent)} with its tasks" if has_tasks else "")


def receipt_of(context: Context, session_id: str) -> Receipt:
    requests, lineage = context.store.requests, lineage_of(context, session_id)
    own = requests.totals(session_id), requests.reported_models(session_id), _speed(requests.of(session_id))
    plan = Plan.from_json(context.store.sessions.plan(session_id))
    is_login = plan.payer == "login"
    if allowance := tightest_allowance(context, lineage, plan.budget):
        is_callers = allowance.session_id != session_id
        shared_by = "its caller and that one's tasks" if is_callers else "all sides" if plan.compared else ""
        return Receipt(*own, allowance.limit, allowance.spent, shared_by, is_login)
    return Receipt(*own, None, requests.spent(lineage_key(lineage)), is_login=is_login)


def cost_in_words(totals: Totals) -> str:
    if totals.cost is not None:
        return f"{'about ' if totals.estimated_requests and totals.cost else ''}{dollars(totals.cost)}"
    return f"{dollars(totals.known_cost)} + unknown" if totals.known_cost else "unknown"


def context_in_words(activity: SessionActivity) -> str:
    used, window = activity.context_tokens, activity.context_window
    if not used:
        return ""
    return f"{used:,} of {window:,} tokens ({used / window:.0%})" if window else f"{used:,} tokens"


def limit_in_words(limit: PlanLimit) -> str:
    resets = time.strftime(", resets %a %H:%M", time.localtime(limit.resets_at)) if limit.resets_at else ""
    return f"{limit.period}: {limit.used_percent:.0f}% used{resets}"


def _speed(requests: list[MeteredRequest]) -> str:
    wait = median(request.first_token_seconds for request in requests)
    speed = median(request.tokens_per_second for request in requests)
    first_token = [f"{wait:.2f} s to the first token"] if wait else []
    return ", ".join(first_token + ([f"{speed:,.0f} tokens a second"] if speed else []))

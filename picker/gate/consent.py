"""What a task may do only once the person has agreed."""

from dataclasses import replace
from typing import NamedTuple, get_args

from picker.catalog.abilities import CHAT
from picker.catalog.cost import costs_at_most
from picker.config.settings import TaskAccess
from picker.errors import Consent, ConsentNeeded
from picker.gate.plan import Plan
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.providers.addresses import is_loopback
from picker.state.explanations import prices
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot

ACCESSES: tuple[TaskAccess, ...] = get_args(TaskAccess)  # the narrowest first


class Standing(NamedTuple):
    """Where a new task would stand in its tree, and what the person has allowed it alone."""

    callers: tuple[Plan | None, ...]  # its caller, that one's, and so on; None if Picker did not start it
    reached_limit: int | None = None  # the number of tasks that the tree may have, once it has them
    once: Consent | None = None
    once_access: TaskAccess | None = None


def with_consent(snapshot: Snapshot, project: Project, plan: Plan, standing: Standing) -> Plan:
    """The task's plan with what it may do unasked. Raises ConsentNeeded."""
    access = project.rules.task_access
    inherited = (caller.task_access for caller in standing.callers if caller)
    most_access = "read" if plan.read_only else _narrowest("full", *inherited)
    may_bill = _may_bill(snapshot, project, plan, standing.callers)
    consent = Consent(
        project=project.name,
        folder=str(project.folder),
        agent=plan.agent if plan.agent != CHAT and access is None else None,
        route=None if may_bill else _billed_model(plan),
        limit=standing.reached_limit,
        most_access=most_access,
        model=_model_line(snapshot, plan),
        price=_price_line(plan),
    )
    if consent == standing.once:
        access = access or standing.once_access
    elif consent.agent or consent.route or consent.limit:
        raise ConsentNeeded(_message(consent), consent)
    return replace(plan, task_access=_narrowest(access, most_access) if access else None)


def _narrowest(first: TaskAccess, *others: TaskAccess | None) -> TaskAccess:
    return next(access for access in ACCESSES if access in (first, *others))


def _may_bill(snapshot: Snapshot, project: Project, plan: Plan, callers: tuple[Plan | None, ...]) -> bool:
    return (
        not _is_paid(snapshot, plan)
        or not {_bill(plan), _billed_model(plan)}.isdisjoint(project.rules.task_routes)
        # Every caller, so that a dear task that was allowed is no yardstick for its own.
        or all(_costs_at_most(plan, caller) for caller in callers)
        or _costs_at_most(plan, _project_plan(snapshot, project))
    )


def _costs_at_most(plan: Plan, agreed: Plan | None) -> bool:
    """Whether that is known, and on the same bill."""
    if agreed is None or _bill(plan) != _bill(agreed):
        return False
    return plan.wire_model == agreed.wire_model or costs_at_most(plan.facts, agreed.facts)


def _bill(plan: Plan) -> str:
    """A provider's key and an agent's login for it are two bills."""
    return f"{plan.provider}/login" if plan.payer == "login" else plan.provider


def _billed_model(plan: Plan) -> str:
    return f"{_bill(plan)}:{plan.wire_model or 'default'}"


def _is_paid(snapshot: Snapshot, plan: Plan) -> bool:
    if plan.facts.local is not None:
        return not plan.facts.local
    if plan.payer != "none" or plan.facts.input_price or plan.facts.output_price:
        return True
    # With no key, a remote server or a header may still stand for an account.
    provider = snapshot.providers[plan.provider]
    return not is_loopback(plan.endpoint or "") or bool(provider.settings.headers or provider.extras.headers)


def _project_plan(snapshot: Snapshot, project: Project) -> Plan | None:
    plan = preview(snapshot, project, Request()).plan
    return plan if plan and plan.model else None


def _model_line(snapshot: Snapshot, plan: Plan) -> str:
    parts = (
        f"{plan.wire_model or 'its default model'} on {snapshot.label(plan.provider)}",
        ALL_ABILITIES[plan.agent].label,
        plan.thinking and f"{plan.thinking} thinking",
        plan.preset and f"preset {plan.preset}",
        plan.worktree and "in a new worktree",
    )
    return " · ".join(part for part in parts if part)


def _price_line(plan: Plan) -> str:
    price = prices(plan.facts) or "unknown"
    unit = " per million tokens in / out" if "$" in price else ""
    return f"{price}{unit} · {plan.paid_by}"


def _message(consent: Consent) -> str:
    needs = (
        consent.agent and f"run {ALL_ABILITIES[consent.agent].label} (task_access)",
        consent.route and f'bill "{consent.route}" (task_routes)',
        consent.limit and f"go past {consent.limit} tasks in one session",
    )
    return (
        f"a task in {consent.project or 'this folder'} needs the person's consent to "
        f"{' and to '.join(need for need in needs if need)}; they can give it in Picker's window or with "
        "`picker authorize`. Tell them, and once they have, send the same call again"
    )

"""What a task may do only once the person has agreed."""

from dataclasses import replace

from picker.catalog.abilities import CHAT
from picker.errors import Consent, ConsentNeeded
from picker.gate.plan import Plan
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.providers.addresses import is_loopback
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot


def with_consent(snapshot: Snapshot, project: Project, plan: Plan, parent: Plan | None) -> Plan:
    """The task's plan with what it may do unasked. Raises ConsentNeeded."""
    allowed = {*project.rules.task_routes, _bill(parent), _bill(_project_plan(snapshot, project))}
    route = _bill(plan) if _is_paid(snapshot, plan) and _bill(plan) not in allowed else None
    agent = plan.agent if plan.agent != CHAT and project.rules.task_access is None else None
    needs = [
        *([f"run {ALL_ABILITIES[agent].label} (task_access)"] if agent else []),
        *([f'bill "{route}" (task_routes)'] if route else []),
    ]
    if needs:
        raise ConsentNeeded(
            f"a task in {project.name or 'this folder'} needs the person's consent to {' and to '.join(needs)}; "
            "they can give it in Picker's window, with `picker authorize`, or in the project's settings",
            Consent(project.name, str(project.folder), agent, route),
        )
    access = project.rules.task_access
    is_limited = plan.read_only or (parent is not None and parent.task_access == "read")
    return replace(plan, task_access="read" if access and is_limited else access)


def _bill(plan: Plan | None) -> str | None:
    """A provider's key and an agent's login for it are two bills."""
    if plan is None:
        return None
    return f"{plan.provider}/login" if plan.payer == "login" else plan.provider


def _is_paid(snapshot: Snapshot, plan: Plan) -> bool:
    if plan.facts.local is not None:
        return not plan.facts.local
    if plan.payer != "none":
        return True
    # With no key, a remote server or a header may still stand for an account.
    return not is_loopback(plan.endpoint or "") or bool(snapshot.providers[plan.provider].settings.headers)


def _project_plan(snapshot: Snapshot, project: Project) -> Plan | None:
    plan = preview(snapshot, project, Request()).plan
    return plan if plan and plan.model else None

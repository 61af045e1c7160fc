"""What a task may do only once the person has agreed."""

from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.catalog.names import read_model_string
from picker.errors import Consent, ConsentNeeded
from picker.gate.plan import Plan, plan_for
from picker.providers.addresses import is_loopback
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot


def require_consent(snapshot: Snapshot, project: Project, plan: Plan, parent: Plan | None) -> None:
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
    inventory, scope = snapshot.inventory, snapshot.scope(project)
    named = read_model_string(project.rules.model or snapshot.settings.default_model or "", inventory)
    agent = named.model_id and (named.agent or inventory.choose_agent(named.model_id, scope))
    if not (named.model_id and agent):
        return None
    entry = inventory.find(named.model_id, agent, scope)
    return plan_for(snapshot, project, agent, entry, None) if isinstance(entry, Entry) else None

"""From an offered model to a plan."""

from picker.catalog.abilities import Login
from picker.catalog.enrichment import Entry
from picker.catalog.facts import UNKNOWN
from picker.launch.explaining import prices
from picker.launch.plan import Plan
from picker.launch.projects import Project
from picker.launch.snapshot import ALL_ABILITIES, Snapshot


def plan_for(snapshot: Snapshot, project: Project, agent: str, entry: Entry, thinking: str | None) -> Plan:
    if entry.login:
        return login_plan(project, entry.login, thinking, entry)
    provider = snapshot.providers[entry.route.provider]
    wire = snapshot.inventory.wire(entry, agent)
    return Plan(
        agent=agent,
        model=entry.id,
        thinking=thinking,
        provider=provider.id,
        wire_model=entry.route.model,
        wire=wire,
        endpoint=provider.bases[wire] if wire else None,
        payer="key" if provider.key else "none",
        paid_by=provider.paid_by,
        folder=str(project.folder),
        project=project.name,
        facts=entry.facts,
    )


def login_plan(project: Project, login: Login, thinking: str | None, entry: Entry | None = None) -> Plan:
    """With no entry, the agent picks its own default model."""
    return Plan(
        agent=login.agent,
        model=entry.id if entry else None,
        thinking=thinking,
        provider=login.provider,
        wire_model=entry.route.model if entry else None,
        wire=None,
        endpoint=None,
        payer="login",
        paid_by=login.label,
        folder=str(project.folder),
        project=project.name,
        facts=entry.facts if entry else UNKNOWN,
    )


def summary_lines(snapshot: Snapshot, plan: Plan, *, narrow: bool = False) -> list[str]:
    """Who runs what, who pays, and where it goes: in two lines, or three short ones."""
    model = plan.wire_model or "its default model"
    runs = f"{ALL_ABILITIES[plan.agent].label} → {model} on {snapshot.label(plan.provider)}"
    level = f"{plan.thinking or 'default'} thinking"
    bill = [plan.paid_by, None if plan.payer == "login" else prices(plan.facts)]
    lines: list[list[str | None]] = (
        [[runs], bill, [level, plan.endpoint]] if narrow else [[runs, level], [*bill, plan.endpoint]]
    )
    return [" · ".join(filter(None, parts)) for parts in lines]


def summary(snapshot: Snapshot, plan: Plan) -> str:
    return " · ".join(summary_lines(snapshot, plan))

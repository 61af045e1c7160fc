"""What the gate has agreed to. A plan holds no secret, so it can be shown and stored."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from picker.catalog.abilities import Login
from picker.catalog.enrichment import Entry
from picker.catalog.facts import UNKNOWN, Facts
from picker.config.settings import Payer, TaskAccess
from picker.state.explanations import prices
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import dollars


@dataclass(frozen=True)
class Plan:
    agent: str
    model: str | None  # `provider:model`; None starts an agent on its login's own default
    thinking: str | None
    provider: str  # the route's, which for a gateway is not the one in `model`
    wire_model: str | None  # the id that goes on the wire
    wire: str | None  # None on a login
    endpoint: str | None  # the wire's base, as in `Provider.bases`; None on a login
    payer: Literal["login", "key", "none"]
    paid_by: str  # for people: "key from LAB_KEY", "Claude subscription", "no key"
    folder: str
    project: str | None = None
    preset: str | None = None
    args: tuple[str, ...] = ()
    system_prompt: str | None = None
    read_only: bool = False
    worktree: bool = False
    headless: bool = False
    # Set only for a task, by the person's consent: what it may do without asking.
    task_access: TaskAccess | None = None
    facts: Facts = UNKNOWN
    agent_wire: str | None = None  # what the agent speaks to the bridge; None on a login
    budget: float | None = None  # US dollars, for the session and all its tasks
    compared: tuple[str, ...] = ()  # the sessions that run side by side, this one too; they share the budget

    @property
    def destination(self) -> tuple[str | None, ...]:
        """What requests ask for, where they go and who pays for them."""
        return self.wire_model, self.thinking, self.provider, self.endpoint, self.paid_by

    @property
    def is_translated(self) -> bool:
        return self.wire is not None and self.agent_wire not in (None, self.wire)

    @property
    def account(self) -> Payer:
        """As a request names its payer: a server that takes no key is among the keyed ones."""
        return "login" if self.payer == "login" else "key"

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"facts": self.facts._asdict()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        plan = cls(**stored)
        facts = Facts.from_json(stored["facts"])
        return replace(plan, args=tuple(plan.args), compared=tuple(plan.compared), facts=facts)


def plan_for(snapshot: Snapshot, project: Project, agent: str, entry: Entry) -> Plan:
    if entry.login:
        return login_plan(project, entry.login, entry)
    provider = snapshot.providers[entry.route.provider]
    agent_wire, wire = snapshot.inventory.wires(entry, agent) or (None, None)
    return Plan(
        agent=agent,
        model=entry.id,
        thinking=None,
        provider=provider.id,
        wire_model=entry.route.model,
        wire=wire,
        endpoint=provider.bases[wire] if wire else None,
        payer="key" if provider.key else "none",
        paid_by=provider.paid_by,
        folder=str(project.folder),
        project=project.name,
        facts=entry.facts,
        agent_wire=agent_wire,
    )


def login_plan(project: Project, login: Login, entry: Entry | None = None) -> Plan:
    """With no entry, the agent picks its own default model."""
    return Plan(
        agent=login.agent,
        model=entry.id if entry else None,
        thinking=None,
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
    runs += ", translated" if plan.is_translated else ""
    level = None if plan.facts.levels == () else f"{plan.thinking or 'default'} thinking"
    bill = [plan.paid_by, None if plan.payer == "login" else prices(plan.facts)]
    bill += [f"{dollars(plan.budget)} budget"] if plan.budget else []
    lines: list[list[str | None]] = (
        [[runs], bill, [level, plan.endpoint]] if narrow else [[runs, level], [*bill, plan.endpoint]]
    )
    return [" · ".join(filter(None, parts)) for parts in lines]


def summary(snapshot: Snapshot, plan: Plan) -> str:
    return " · ".join(summary_lines(snapshot, plan))

"""What the gate has agreed to. A plan holds no secret, so it can be shown and stored."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from picker.catalog.facts import UNKNOWN, Facts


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
    task_access: Literal["read", "edit"] | None = None
    facts: Facts = UNKNOWN

    @property
    def destination(self) -> tuple[str, str | None, str]:
        """Where requests go and who pays for them."""
        return self.provider, self.endpoint, self.paid_by

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"facts": self.facts._asdict()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return replace(cls(**stored), args=tuple(stored["args"]), facts=Facts.from_json(stored["facts"]))

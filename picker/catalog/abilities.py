"""What an agent needs of a model, and what its own logins bring."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple, get_args

from picker.catalog.facts import Facts

AgentName = Literal["chat", "claude", "codex", "gemini", "opencode", "pi"]
AGENT_NAMES: tuple[str, ...] = get_args(AgentName)
CHAT = "chat"


class Abilities(NamedTuple):
    name: str
    label: str
    wires: tuple[str, ...]  # preferred first
    # (wire, or None on its own login; the model's thinking style) -> levels that reach the wire unchanged
    levels: Callable[[str | None, str | None], tuple[str, ...]]
    needs_tools: bool = True
    min_context: int = 0  # tokens that its own prompt and a first answer need
    install_hint: str = ""
    # For models that it knows by name: a pattern -> the only levels that it sends, or None if it alters the id.
    exceptions: Mapping[str, tuple[str, ...] | None] = {}


class Login(NamedTuple):
    """A credential for one provider's direct route that only this agent can use."""

    agent: str
    provider: str
    label: str  # who pays: "Claude subscription"
    models: Mapping[str, Facts]  # the agent's own list
    unlisted_prefix: str | None = None  # ids that start with this need not be in the list

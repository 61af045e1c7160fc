"""What an agent needs of a model, and what its own logins bring."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from picker.catalog.facts import Facts

CHAT = "chat"
EXEC = "exec"  # stands for the agent in the sessions of `picker exec`
# The wires that the bridge can translate any other into.
TRANSLATED_TO = ("chat", "responses", "messages")


class Abilities(NamedTuple):
    name: str
    label: str
    wires: tuple[str, ...]  # preferred first
    # (wire, or None on its own login; the model's thinking style) -> levels that reach the wire unchanged
    levels: Callable[[str | None, str | None], tuple[str, ...]]
    needs_tools: bool = True
    min_context: int = 0  # tokens that its own prompt and a first answer need
    install_hint: str = ""
    model_hint: str = ""  # what to type in place of its name, if not "NAME/<model>"
    offers_read_only: bool = False  # a person may ask for a read-only session, in a terminal too
    # For models that it knows by name: a pattern -> the only levels that it sends, or None if it alters the id.
    exceptions: Mapping[str, tuple[str, ...] | None] = {}


class Login(NamedTuple):
    """A credential for one provider's direct route that only this agent can use."""

    agent: str
    provider: str
    label: str  # who pays: "Claude subscription"
    models: Mapping[str, Facts]  # the agent's own list
    unlisted_prefix: str | None = None  # ids that start with this need not be in the list

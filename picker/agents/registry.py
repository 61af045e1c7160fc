"""The coding agents that Picker can start. Nothing else names them."""

from importlib import import_module

from picker.agents.agent import Agent
from picker.catalog.abilities import CHAT, Abilities

# Each is a package beside this file, with an `AGENT`.
_MODULES = ("claude", "codex", "gemini", "opencode", "pi")

AGENTS: dict[str, Agent] = {name: import_module(f"picker.agents.{name}").AGENT for name in _MODULES}
ABILITIES: dict[str, Abilities] = {name: agent.abilities for name, agent in AGENTS.items()}
AGENT_NAMES = (CHAT, *AGENTS)


READ_ONLY_AGENTS = " or ".join(
    abilities.label for abilities in ABILITIES.values() if abilities.offers_read_only
)

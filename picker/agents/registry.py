"""The coding agents that Picker can start."""

from picker.agents.agent import Agent
from picker.agents.claude import Claude
from picker.agents.codex import Codex
from picker.agents.gemini import Gemini
from picker.agents.opencode import Opencode
from picker.agents.pi import Pi
from picker.catalog.abilities import Abilities

AGENTS: dict[str, Agent] = {
    agent.abilities.name: agent for agent in (Claude(), Codex(), Gemini(), Opencode(), Pi())
}
ABILITIES: dict[str, Abilities] = {name: agent.abilities for name, agent in AGENTS.items()}

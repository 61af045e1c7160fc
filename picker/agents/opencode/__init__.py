"""opencode."""

from picker.agents.opencode.launch import Opencode

AGENT = Opencode()

"""pi."""

from picker.agents.pi.launch import Pi

AGENT = Pi()

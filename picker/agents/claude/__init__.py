"""Claude Code."""

from picker.agents.claude.launch import Claude

AGENT = Claude()

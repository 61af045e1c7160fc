"""Codex."""

from picker.agents.codex.launch import Codex

AGENT = Codex()

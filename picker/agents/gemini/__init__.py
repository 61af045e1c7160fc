"""Gemini CLI."""

from picker.agents.gemini.launch import Gemini

AGENT = Gemini()

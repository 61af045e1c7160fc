"""Providers, their model lists and the facts about their models."""

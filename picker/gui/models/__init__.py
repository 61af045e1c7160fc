"""Choosing a model: the composer, its chips and the list."""

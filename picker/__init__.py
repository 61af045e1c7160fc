"""Pick a model that can really run, and launch a session on exactly that."""

__version__ = "0.1.0"

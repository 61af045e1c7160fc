"""The coding agents: how to find each one and start it on an exact model."""

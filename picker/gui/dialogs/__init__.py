"""The launch dialog and the other questions that the window asks."""

"""Editing the settings without opening the file."""

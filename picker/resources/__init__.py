"""Data that ships with Picker: provider presets, the built-in model table and icons."""

from pathlib import Path

RESOURCES = Path(__file__).parent

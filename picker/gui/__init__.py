"""The window. What its first paint does not need is imported where it is used, unless it costs next to nothing."""

import builtins

import PySide6.QtCore  # noqa: F401

# For its `__feature__` switches, which Picker does not use, PySide hooks every later import and reads the
# module's source. That slows each import, keeps the source in memory, and breaks pydantic's lazy ones.
builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)

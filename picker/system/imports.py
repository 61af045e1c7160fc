"""Importing a heavy library on first use, from whichever thread needs it."""

import threading
from functools import cache
from importlib import import_module

# Two threads that enter one large package by different doors can each be handed it half loaded.
_one_at_a_time = threading.Lock()


@cache
def load(*modules: str) -> None:
    with _one_at_a_time:
        for module in modules:
            import_module(module)

"""Providers, their model lists and the facts about their models."""

import sys

# Where rich is installed, httpx also loads a command line of its own, which doubles its cost.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]

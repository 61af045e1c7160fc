"""The folder of data that ships with Picker: provider types, the built-in model table, icons and styles."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel or a bundle, and beside it in a checkout.
RESOURCES = (_PACKAGE if (_PACKAGE / "resources/providers.toml").exists() else _PACKAGE.parent) / "resources"

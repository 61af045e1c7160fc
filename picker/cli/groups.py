"""A group whose commands are loaded when they are run, so that none pays for the others' imports."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

import click

from picker.cli.common import reporting_errors
from picker.cli.window import WORKING_FOLDER_GONE, is_working_folder_gone
from picker.errors import PickerError


class LazyGroup(click.Group):
    def __init__(self, *arguments: Any, places: Mapping[str, str], **options: Any) -> None:
        """`places` gives each command as `module:name`, within this package."""
        super().__init__(*arguments, **options)
        self._places = places

    def list_commands(self, click_context: click.Context) -> list[str]:
        return sorted(self._places)

    def get_command(self, click_context: click.Context, name: str) -> click.Command | None:
        if name not in self._places:
            return None
        module, _, attribute = self._places[name].partition(":")
        command: click.Command = getattr(import_module(f"picker.cli.{module}"), attribute)
        return command

    def invoke(self, click_context: click.Context) -> Any:
        with reporting_errors():
            try:
                return super().invoke(click_context)
            except FileNotFoundError:
                if is_working_folder_gone():
                    raise PickerError(WORKING_FOLDER_GONE) from None
                raise

"""Asking before something is lost."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import label


def confirm(parent: QWidget, title: str, text: str, verb: str, work: Callable[[], Awaitable[object]]) -> None:
    sheet = Sheet(parent, title, 420)
    sheet.body.addWidget(label(text, "dim", wrap=True))
    sheet.add_button("Cancel", sheet.reject).setDefault(True)
    sheet.add_button(verb, lambda: sheet.attempt(work))
    sheet.present()

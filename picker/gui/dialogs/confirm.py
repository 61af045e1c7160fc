"""Asking before something is lost."""

from collections.abc import Awaitable, Callable

from PySide6.QtWidgets import QWidget

from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import label


def confirm(
    parent: QWidget, title: str, text: str, verb: str, work: Callable[[], Awaitable[object]], *more: QWidget
) -> None:
    """No button is filled, so Enter does nothing."""
    sheet = Sheet(parent, title, 520 if more else 420)
    sheet.body.addWidget(label(text, "dim", wrap=True))
    for part in more:
        sheet.body.addWidget(part)
    cancel = sheet.add_button("Cancel", sheet.reject)
    sheet.add_button(verb, lambda: sheet.attempt(work))
    sheet.present()
    cancel.setFocus()

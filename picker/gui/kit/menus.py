"""Menus that are built when they open."""

from collections.abc import Iterable
from typing import NamedTuple

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QWidget

from picker.gui.kit.widgets import Action, no_mnemonics

_LONGEST_ITEM = 70


class Item(NamedTuple):
    text: str
    action: Action | None  # None: it is shown but cannot be chosen
    is_checked: bool | None = None


def open_menu(anchor: QWidget, items: Iterable[Item | None], at: QPoint | None = None) -> QMenu:
    """Under the anchor, or at a point of the screen. None is a separator."""
    menu = QMenu(anchor)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    fill_menu(menu, items)
    menu.popup(at or anchor.mapToGlobal(QPoint(0, anchor.height() + 4)))
    return menu


def fill_menu(menu: QMenu, items: Iterable[Item | None]) -> None:
    menu.clear()
    for item in items:
        if item is None:
            menu.addSeparator()
            continue
        text = item.text if len(item.text) <= _LONGEST_ITEM else f"{item.text[:30]}…{item.text[-39:]}"
        action = menu.addAction(no_mnemonics(text))
        action.setCheckable(item.is_checked is not None)
        action.setChecked(bool(item.is_checked))
        action.setEnabled(item.action is not None)
        action.triggered.connect(lambda _=False, run=item.action: run())

"""Picker's own icon. It is apart from the others because QIcon is slow to load."""

from PySide6.QtGui import QIcon

from picker.system.resources import RESOURCES


def app_icon() -> QIcon:
    return QIcon(str(RESOURCES / "picker.svg"))

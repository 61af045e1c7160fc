"""Everything that the menu and the keyboard can do, each stated once."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget


class Command(NamedTuple):
    name: str
    text: str
    keys: tuple[str, ...] = ()  # the first is shown. Never two spellings of one press: Qt would run neither


_MOST_INLINE = 8  # a longer group is a submenu, so that the whole fits a laptop's screen
MENUS = {
    "Session": [
        Command("new", "New session", ("Ctrl+N",)),
        Command("open_folder", "Choose a folder…", ("Ctrl+O",)),
        Command("project", "Project…", ("Ctrl+P",)),
        Command("agent", "Agent…", ("Ctrl+Shift+A",)),
        Command("worktree", "In a new worktree, or not", ("Ctrl+T",)),
        Command("review", "Review the plan…", ("Ctrl+Shift+Return",)),
        Command("find", "Find in the chat, or in the list", ("Ctrl+F",)),
        Command("stop", "Stop", ("Ctrl+.",)),
        Command("terminal", "Show terminal", ("Ctrl+Shift+T",)),
        Command("rename", "Rename…", ("F2",)),
        Command("find_session", "Search sessions", ("Ctrl+Shift+F",)),
        Command("next_waiting", "Next that needs you", ("Ctrl+J",)),
        Command("next_session", "Next session", ("Ctrl+PgDown", "Ctrl+Tab")),
        Command("previous_session", "Previous session", ("Ctrl+PgUp", "Ctrl+Shift+Tab")),
    ],
    "Model": [
        Command("search", "Search models", ("Ctrl+K",)),
        Command("next_model", "Next model", ("Ctrl+/",)),
        Command("next_route", "Next route, for this launch", ("Ctrl+G",)),
        Command("keep_route", "Always use this route", ("Ctrl+Shift+G",)),
        Command("think_less", "Think less", ("Ctrl+Shift+[",)),
        Command("think_more", "Think more", ("Ctrl+Shift+]",)),
        Command("favorite", "Favourite", ("Ctrl+S",)),
        Command("pin", "Pin to compare", ("Ctrl+Shift+P",)),
        Command("compare", "Compare the pinned", ("Ctrl+Shift+C",)),
        Command("try", "Try the pinned side by side", ("Ctrl+Shift+S",)),
        Command("default", "Set as default", ("Ctrl+Shift+D",)),
        Command("hide", "Hide or unhide", ("Ctrl+Shift+H",)),
        Command("show_all", "Show all models", ("Ctrl+Shift+L",)),
        Command("refresh", "Refresh the lists", ("Ctrl+R",)),
    ],
    "View": [
        Command("sidebar", "Sidebar", ("Ctrl+1",)),
        Command("panel", "Details and tool result", ("Ctrl+2",)),
        Command("grouping", "Group sessions by project, or not"),
        Command("usage", "Usage", ("Ctrl+3",)),
    ],
    "Picker": [
        Command("settings", "Settings…", ("Ctrl+,",)),
        Command("doctor", "Check set-up…"),
        Command("shortcuts", "Keyboard shortcuts", ("F1",)),
        Command("demo", "Try the demo"),
        Command("quit", "Quit", ("Ctrl+Q",)),
    ],
}


def shown_keys(keys: str) -> str:
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


class Menu:
    """The window's menu: in the menu bar on macOS, elsewhere under one button."""

    def __init__(self, window: QMainWindow, run: Callable[[str], None]) -> None:
        self._window = window
        self._groups: dict[str, list[QAction]] = {}
        for title, commands in MENUS.items():
            actions = [QAction(command.text, window) for command in commands]
            for action, command in zip(actions, commands, strict=True):
                action.setShortcuts([QKeySequence(keys) for keys in command.keys])
                action.triggered.connect(partial(lambda name, *_: run(name), command.name))
            window.addActions(actions)
            if sys.platform == "darwin":
                window.menuBar().addMenu(title).addActions(actions)
            self._groups[title] = actions

    def open(self, anchor: QWidget) -> None:
        menu = QMenu(anchor)
        for title, actions in self._groups.items():
            if len(actions) > _MOST_INLINE:
                menu.addMenu(title).addActions(actions)
            else:
                menu.addSeparator()
                menu.addActions(actions)
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(anchor.mapToGlobal(QPoint(anchor.width() - menu.sizeHint().width(), anchor.height() + 4)))

"""The optional tray icon, and the marks on the taskbar. A session's own runner sends its notifications."""

import sys
from functools import partial
from typing import cast

from PySide6.QtCore import QObject, QRect, QSize, Signal
from PySide6.QtGui import QIcon, QPainter
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon, QWidget

from picker.gui.data.history import History
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.app_icon import app_icon
from picker.gui.kit.menus import Item, fill_menu
from picker.gui.kit.painting import fill
from picker.system.notifications import Notification

_MOST_RECENT = 5
_TITLE = "An agent asks for your approval"


class Tray(QObject):
    window_asked = Signal()
    session_opened = Signal(str)
    quit_asked = Signal()

    def __init__(self, window: QWidget, live: LiveSnapshot, history: History) -> None:
        super().__init__(window)
        self._window, self._live, self._history = window, live, history
        self.icon: QSystemTrayIcon | None = None
        self._shown: object = None
        self._count = 0
        self.menu = QMenu(window)
        live.settings_reloaded.connect(self._refresh)
        history.changed.connect(self._refresh)
        history.proposed.connect(self.announce)
        history.needed.connect(lambda: QApplication.alert(window))

    @property
    def can_hold_the_window(self) -> bool:
        return self._live.snapshot.settings.tray_icon and QSystemTrayIcon.isSystemTrayAvailable()

    def announce(self, headline: str) -> None:
        QApplication.alert(self._window)
        if sys.platform == "linux":
            Notification(_TITLE, headline, self._live.context.env, self.window_asked.emit)
        else:
            self._shown_icon().showMessage(_TITLE, headline)  # these take a notification only from an icon

    def _refresh(self) -> None:
        history, has_icon = self._history, self._live.snapshot.settings.tray_icon
        count = len(history.waiting) + len(history.pending)
        latest = [s for s, depth in history.rows[:50] if depth == 0 and s not in history.waiting][
            :_MOST_RECENT
        ]
        waiting = [(f"Needs you: {s.title} · {history.index.places[s.id]}", s.id) for s in history.waiting]
        recent = [(f"{s.title} · {s.agent}", s.id) for s in latest]
        before, self._shown = self._shown, (has_icon, count, waiting, recent)
        if before == self._shown:
            return  # a menu that is open would lose its place
        if count != self._count:
            self._count = count
            cast(QApplication, QApplication.instance()).setBadgeNumber(count)
        if has_icon:
            items: list[Item | None] = [Item("Open Picker", self.window_asked.emit), None]
            for sessions in (waiting, recent):
                items += [*(Item(text, partial(self._open, key)) for text, key in sessions), None]
            fill_menu(self.menu, [*items, Item("Quit", self.quit_asked.emit)])
            icon = self._shown_icon()
            icon.setIcon(_marked_icon() if count else app_icon())
            icon.setToolTip(f"Picker: {count} waiting for you" if count else "Picker")
        elif self.icon and not history.pending:
            self.icon.hide()

    def _open(self, session_id: str) -> None:
        self.window_asked.emit()
        self.session_opened.emit(session_id)

    def _shown_icon(self) -> QSystemTrayIcon:
        if self.icon is None:
            self.icon = QSystemTrayIcon(app_icon(), self)
            self.icon.setToolTip("Picker")
            self.icon.setContextMenu(self.menu)
            self.icon.activated.connect(self._activated)
            self.icon.messageClicked.connect(self.window_asked)
        self.icon.show()
        return self.icon

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.window_asked.emit()


def _marked_icon() -> QIcon:
    pixmap = app_icon().pixmap(QSize(64, 64), 1.0)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        fill(painter, QRect(32, 0, 32, 32), "on_accent", 16)
        fill(painter, QRect(36, 4, 24, 24), "series_3", 12)
    return QIcon(pixmap)

"""The optional tray icon, and notifications."""

import html
import sys
from contextlib import suppress
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon, QWidget

from picker.gui.data.history import History
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.app_icon import app_icon
from picker.gui.kit.menus import Item, fill_menu
from picker.gui.threads import in_background, spawn
from picker.system.desktop import APP_ID

_MOST_RECENT = 5
_TITLE = "An agent asks for your approval"


class Tray(QObject):
    window_asked = Signal()
    session_opened = Signal(str)
    quit_asked = Signal()

    def __init__(self, window: QWidget, live: LiveSnapshot, history: History) -> None:
        super().__init__(window)
        self._window, self._live, self._history = window, live, history
        self._icon: QSystemTrayIcon | None = None
        self.menu = QMenu(window)
        live.settings_reloaded.connect(self._refresh)
        history.changed.connect(self._refresh)
        history.proposed.connect(self.announce)

    @property
    def can_hold_the_window(self) -> bool:
        return self._live.snapshot.settings.tray_icon and QSystemTrayIcon.isSystemTrayAvailable()

    def announce(self, headline: str) -> None:
        QApplication.alert(self._window)
        if sys.platform == "linux":
            spawn(in_background(_notify_over_dbus, headline))
        else:
            self._shown_icon().showMessage(_TITLE, headline)  # these take a notification only from an icon

    def _refresh(self) -> None:
        if self._live.snapshot.settings.tray_icon:
            latest = [session for session, depth in self._history.rows[:50] if depth == 0][:_MOST_RECENT]
            recent = [Item(f"{s.title} · {s.agent}", partial(self._open, s.id)) for s in latest]
            fill_menu(
                self.menu,
                [
                    Item("Open Picker", self.window_asked.emit),
                    None,
                    *recent,
                    None,
                    Item("Quit", self.quit_asked.emit),
                ],
            )
            self._shown_icon()
        elif self._icon and not self._history.pending:
            self._icon.hide()

    def _open(self, session_id: str) -> None:
        self.window_asked.emit()
        self.session_opened.emit(session_id)

    def _shown_icon(self) -> QSystemTrayIcon:
        if self._icon is None:
            self._icon = QSystemTrayIcon(app_icon(), self)
            self._icon.setToolTip("Picker")
            self._icon.setContextMenu(self.menu)
            self._icon.activated.connect(self._activated)
            self._icon.messageClicked.connect(self.window_asked)
        self._icon.show()
        return self._icon

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self.window_asked.emit()


def _notify_over_dbus(text: str) -> None:
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    service = "org.freedesktop.Notifications"
    address = DBusAddress("/org/freedesktop/Notifications", bus_name=service, interface=service)
    # The body is read as markup.
    arguments: tuple[object, ...] = (
        "Picker",
        0,
        APP_ID,
        _TITLE,
        html.escape(text),
        [],
        {"desktop-entry": ("s", APP_ID)},
        -1,
    )
    # With no session bus, the sidebar still shows it.
    with suppress(KeyError, OSError, RuntimeError, ValueError), open_dbus_connection() as bus:
        bus.send_and_get_reply(new_method_call(address, "Notify", "susssasa{sv}i", arguments), timeout=5)

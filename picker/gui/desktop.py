"""The tray icon, notifications, and opening a file in the person's editor."""

import html
import sys
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu, QSystemTrayIcon, QWidget

from picker.config.desktop import APP_ID
from picker.errors import PickerError
from picker.gui.background import in_background, spawn
from picker.gui.kit.icons import app_icon
from picker.gui.kit.menus import Item, fill_menu
from picker.gui.kit.widgets import Action


class Tray:
    def __init__(self, window: QWidget, summon: Action) -> None:
        self.icon = QSystemTrayIcon(app_icon(), window)
        self.menu = QMenu(window)
        self.icon.setToolTip("Picker")
        self.icon.setContextMenu(self.menu)
        self.icon.activated.connect(
            lambda reason: reason == QSystemTrayIcon.ActivationReason.Trigger and summon()
        )
        self.icon.messageClicked.connect(summon)

    def set_items(self, items: list[Item | None]) -> None:
        fill_menu(self.menu, items)

    @property
    def can_hold_the_window(self) -> bool:
        return self.icon.isVisible() and QSystemTrayIcon.isSystemTrayAvailable()

    def notify(self, title: str, text: str) -> None:
        if sys.platform == "linux":
            spawn(in_background(_notify_over_dbus, title, text))
        else:
            self.icon.show()  # these platforms take a notification only from an icon
            self.icon.showMessage(title, text)


def _notify_over_dbus(title: str, text: str) -> None:
    from jeepney import DBusAddress, new_method_call
    from jeepney.io.blocking import open_dbus_connection

    service = "org.freedesktop.Notifications"
    address = DBusAddress("/org/freedesktop/Notifications", bus_name=service, interface=service)
    # The body is read as markup.
    arguments: tuple[object, ...] = (
        "Picker",
        0,
        APP_ID,
        title,
        html.escape(text),
        [],
        {"desktop-entry": ("s", APP_ID)},
        -1,
    )
    # With no session bus, the sidebar still shows it.
    with suppress(KeyError, OSError, RuntimeError, ValueError), open_dbus_connection() as bus:
        bus.send_and_get_reply(new_method_call(address, "Notify", "susssasa{sv}i", arguments), timeout=5)


def open_file(path: Path) -> None:
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600, exist_ok=False)
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        raise PickerError(f"no program is set to open {path}")

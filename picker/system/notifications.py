"""Desktop notifications, from any process. Where there is no desktop, nothing happens."""

import html
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from picker.system.desktop import APP_ID
from picker.system.programs import NO_WINDOW, find_executable

_PATIENCE_SECONDS = 10
_SERVICE, _PATH = "org.freedesktop.Notifications", "/org/freedesktop/Notifications"
# Both scripts are given the words apart, so that none is ever code.
_APPLESCRIPT = "on run argv\ndisplay notification (item 3 of argv) with title (item 2 of argv)\nend run"
_POWERSHELL = (
    "$all = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]"
    "; $toast = $all::GetTemplateContent('ToastText02'); $lines = $toast.GetElementsByTagName('text'); "
    "$lines.Item(0).InnerText = $env:TITLE; $lines.Item(1).InnerText = $env:TEXT; "
    # Windows shows a toast only for a program that it knows by an id, as it does PowerShell.
    r"$all::CreateToastNotifier('{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe')"
    ".Show([Windows.UI.Notifications.ToastNotification]::new($toast))"
)


class Notification:
    """It is shown from a thread of its own, so nothing here blocks. Only Linux reports a click, or takes one back."""

    def __init__(
        self, title: str, text: str, env: Mapping[str, str], on_click: Callable[[], object], delay: float = 0
    ) -> None:
        self._title, self._text, self._env, self._on_click = title, text, env, on_click
        self._is_withdrawn = threading.Event()
        self._close: Callable[[], object] = lambda: None
        threading.Thread(target=self._show, args=(delay,), daemon=True).start()

    def withdraw(self) -> None:
        self._is_withdrawn.set()
        with suppress(OSError):
            self._close()

    def _show(self, delay: float) -> None:
        if self._is_withdrawn.wait(delay):
            return
        with suppress(OSError, RuntimeError, ValueError, subprocess.SubprocessError):
            if sys.platform == "darwin":
                # After a word that is no option, osascript takes none.
                self._run("osascript", "-e", _APPLESCRIPT, "picker", self._title, self._text)
            elif sys.platform == "win32":
                self._run("powershell", "-NoProfile", "-Command", _POWERSHELL)
            elif address := self._env.get("DBUS_SESSION_BUS_ADDRESS"):
                self._show_on_bus(address)

    def _run(self, name: str, *arguments: str) -> None:
        if program := find_executable(name, self._env):
            subprocess.run(
                [program, *arguments],
                env={**self._env, "TITLE": self._title, "TEXT": self._text},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PATIENCE_SECONDS,
                creationflags=NO_WINDOW,
                check=False,
            )

    def _show_on_bus(self, address: str) -> None:
        """It stays connected while the notification is up: some desktops answer only to its sender."""
        from jeepney import DBusAddress, HeaderFields, MatchRule, MessageType, message_bus, new_method_call
        from jeepney.io.blocking import open_dbus_connection

        service = DBusAddress(_PATH, bus_name=_SERVICE, interface=_SERVICE)
        rule = MatchRule(type="signal", interface=_SERVICE, path=_PATH)
        body = html.escape(self._text, quote=False)  # it is read as markup
        hints: dict[str, Any] = {"desktop-entry": ("s", APP_ID)}
        arguments = ("Picker", 0, APP_ID, self._title, body, ["default", "Show"], hints, -1)
        with open_dbus_connection(address) as bus, bus.filter(rule, bufsize=16) as signals:
            bus.send(message_bus.AddMatch(rule))
            call = new_method_call(service, "Notify", "susssasa{sv}i", arguments)
            reply = bus.send_and_get_reply(call, timeout=_PATIENCE_SECONDS)
            if reply.header.message_type == MessageType.error:
                return
            self._close = lambda: bus.send(new_method_call(service, "CloseNotification", "u", reply.body))
            if self._is_withdrawn.is_set():
                self._close()
            while True:
                signal = bus.recv_until_filtered(signals)
                name = signal.header.fields[HeaderFields.member] if signal.body[:1] == reply.body else None
                if name == "ActionInvoked":
                    self._on_click()
                if name in ("ActionInvoked", "NotificationClosed"):
                    return

"""The window's process on a real session bus, where this test plays the desktop's own services."""

import queue
import subprocess
import threading
from contextlib import suppress

import pytest
from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.threading import open_dbus_connection

from picker.gate.request import Caller
from picker.tasks.proposals import propose_model
from tests.support.gate import run, shop, start
from tests.support.home import COMMAND, lab_settings
from tests.support.window import wait

APPEARANCE = "org.freedesktop.appearance"
PORTAL = DBusAddress("/org/freedesktop/portal/desktop", interface="org.freedesktop.portal.Settings")
DARK, LIGHT = ("u", 1), ("u", 2)


class Desktop:
    def __init__(self):
        self.bus = open_dbus_connection()
        self.notifications = queue.Queue()
        for name in ("org.freedesktop.portal.Desktop", "org.freedesktop.Notifications"):
            self.bus.send(message_bus.RequestName(name))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError, ValueError):  # the bus has gone
            while call := self.bus.receive():
                if call.header.message_type == MessageType.method_call:
                    self.bus.send(self._answer(call, call.header.fields[HeaderFields.member]))

    def _answer(self, call, method):
        if method == "Notify":
            self.notifications.put(call.body[4])
            return new_method_return(call, "u", (1,))
        if method == "ReadAll":
            return new_method_return(call, "a{sa{sv}}", ({APPEARANCE: {"color-scheme": DARK}},))
        if method in ("Read", "ReadOne") and call.body == (APPEARANCE, "color-scheme"):
            return new_method_return(call, "v", (DARK if method == "ReadOne" else ("v", DARK),))
        return new_error(call, "org.freedesktop.DBus.Error.UnknownMethod")


@pytest.fixture
def desktop(home, lab, qapp, session_bus):
    home.env["XDG_CURRENT_DESKTOP"] = "GNOME"
    home.write(lab_settings(lab) + shop(home, 'model = "coder-large"'))
    desktop = Desktop()
    with subprocess.Popen(COMMAND, cwd=home.folder) as window:
        yield desktop
        window.kill()


def test_light_and_dark_follow_the_system_live(desktop, qapp):
    def background():
        return qapp.primaryScreen().grabWindow(0, 500, 650, 1, 1).toImage().pixelColor(0, 0).name()

    wait(lambda: background() == "#17181c", 60)
    desktop.bus.send(new_signal(PORTAL, "SettingChanged", "ssv", (APPEARANCE, "color-scheme", LIGHT)))
    wait(lambda: background() == "#ffffff")


def test_a_proposal_raises_a_notification(home, desktop):
    run(started := start(home))
    propose_model(home.context(), Caller("task", home.folder), started.id, "coder-small", "coder", "why")
    assert desktop.notifications.get(timeout=60) == "shop › coder-small"

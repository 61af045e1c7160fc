"""A runner tells the desktop that its agent needs the person, over a real session bus."""

import queue
import subprocess
import threading
from contextlib import suppress

import pytest
from jeepney import (
    DBusAddress,
    HeaderFields,
    MessageType,
    message_bus,
    new_error,
    new_method_return,
    new_signal,
)
from jeepney.io.blocking import open_dbus_connection

from picker.system.ipc import summon
from tests.agents.fakes import until
from tests.support.home import COMMAND
from tests.support.hooked_agent import hooked_agent

SERVICE = DBusAddress("/org/freedesktop/Notifications", interface="org.freedesktop.Notifications")


class NotificationServer:
    def __init__(self):
        self.bus, self.heard = open_dbus_connection(), queue.Queue()
        self.bus.send_and_get_reply(message_bus.RequestName(SERVICE.interface))
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        with suppress(OSError, ValueError):  # the bus has gone
            while call := self.bus.receive():
                method = call.header.fields.get(HeaderFields.member)
                if method in ("Notify", "CloseNotification"):
                    self.bus.send(new_method_return(call, "u", (7,)))
                    self.heard.put(call.body[3:5] if method == "Notify" else call.body)
                elif call.header.message_type == MessageType.method_call:
                    self.bus.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))


@pytest.fixture
def tell(home, lab, session_bus):
    with hooked_agent(home, COMMAND, "--model", "coder-large", "--prompt", "fix <it>") as tell:
        yield tell


@pytest.fixture(params=["no window", "a window"])
def maybe_window(request, home, lab, session_bus):
    if request.param == "no window":
        yield
        return
    with subprocess.Popen(COMMAND, cwd=home.folder) as window:
        until(lambda: summon(None, None))
        yield
        window.kill()


def test_a_question_is_notified_once_and_withdrawn_when_answered(maybe_window, tell):
    desktop = NotificationServer()
    tell("PermissionRequest")
    title, text = desktop.heard.get(timeout=30)
    assert title == "Claude Code needs you in work" and text.startswith("fix &lt;it&gt;\n") and "ls" in text
    with pytest.raises(queue.Empty):
        desktop.heard.get(timeout=1)
    tell("PostToolUse")
    assert desktop.heard.get(timeout=30) == (7,)


def test_a_click_raises_the_terminal_or_else_names_it(tell):
    desktop = NotificationServer()
    tell("PermissionRequest")
    desktop.heard.get(timeout=30)
    for number in (6, 7):  # another program's first
        desktop.bus.send(new_signal(SERVICE, "ActionInvoked", "us", (number, "default")))
    title, text = desktop.heard.get(timeout=30)
    assert title == "fix <it>" and "terminal" in text and desktop.heard.empty()

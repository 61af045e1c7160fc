"""The bundle takes light or dark from the desktop's portal, on a private bus."""

import subprocess
from contextlib import suppress

from jeepney import DBusAddress, HeaderFields, MessageType, new_error, new_method_return, new_signal
from jeepney.bus_messages import message_bus
from jeepney.io.blocking import open_dbus_connection

from tests.e2e.desktop import running, tool, wait

APPEARANCE = "org.freedesktop.appearance"
SETTINGS = DBusAddress("/org/freedesktop/portal/desktop", interface="org.freedesktop.portal.Settings")
DARK, LIGHT = ("u", 1), ("u", 2)


def answer_as_a_dark_desktop(bus):
    with suppress(TimeoutError):
        call = bus.receive(timeout=0.05)
        if call.header.fields.get(HeaderFields.member) == "ReadAll":
            bus.send(new_method_return(call, "a{sa{sv}}", ({APPEARANCE: {"color-scheme": DARK}},)))
        elif call.header.message_type == MessageType.method_call:
            bus.send(new_error(call, "org.freedesktop.DBus.Error.UnknownMethod"))


def test_the_window_follows_the_desktop_from_dark_to_light(picker, screen, lab, home):
    def shows(darkest, brightest):
        answer_as_a_dark_desktop(bus)
        return darkest <= screen.brightness(700, 700) <= brightest

    with running(
        tool("dbus-daemon"), "--session", "--print-address", stdout=subprocess.PIPE, text=True
    ) as daemon:
        home.env["DBUS_SESSION_BUS_ADDRESS"] = daemon.stdout.readline().strip()
        with open_dbus_connection() as bus:
            bus.send_and_get_reply(message_bus.RequestName("org.freedesktop.portal.Desktop"))

            picker.start()
            wait(lambda: shows(10, 60))  # the bare screen is black

            bus.send(new_signal(SETTINGS, "SettingChanged", "ssv", (APPEARANCE, "color-scheme", LIGHT)))
            wait(lambda: shows(230, 255))

"""Watching and typing at the X server, from outside the program that is measured."""

import ctypes
import time

from PySide6.QtGui import QGuiApplication

_x11, _xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
_x11.XOpenDisplay.restype = ctypes.c_void_p
_display = ctypes.c_void_p(_x11.XOpenDisplay(None))
_app = QGuiApplication(["bench", "-platform", "xcb"])
_KEY_NAMES = {" ": "space", "-": "minus", ".": "period", "\b": "BackSpace", "\n": "Return"}


def picture(region):
    return _app.primaryScreen().grabWindow(0, *region).toImage()


def row_with(colour, x):
    """The first y at which the screen has the colour, or None."""
    strip = picture((x, 0, 1, 780))
    found = bytes(strip.constBits()).find(bytes.fromhex(colour)[::-1])
    return found // strip.bytesPerLine() if found >= 0 else None


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the screen never showed it"
        time.sleep(0.0003)


def until_changed(region, action):
    """Milliseconds from the end of the action until that part of the screen differs."""
    before = picture(region)
    action()
    began = time.perf_counter()
    until(lambda: picture(region) != before)
    return (time.perf_counter() - began) * 1000


def press(*keys):
    codes = [
        _x11.XKeysymToKeycode(_display, _x11.XStringToKeysym(_KEY_NAMES.get(key, key).encode())) & 0xFF
        for key in keys
    ]
    for code, is_down in [*((code, 1) for code in codes), *((code, 0) for code in reversed(codes))]:
        _xtest.XTestFakeKeyEvent(_display, code, is_down, 0)
    _x11.XFlush(_display)


def click(x, y):
    _xtest.XTestFakeMotionEvent(_display, -1, x, y, 0)
    for is_down in (1, 0):
        _xtest.XTestFakeButtonEvent(_display, 1, is_down, 0)
    _x11.XFlush(_display)

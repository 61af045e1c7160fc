"""The window manager's list of windows, and asking it to raise one. By libxcb, which Qt needs too."""

import ctypes
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_uint, c_void_p

_CLIENT_MESSAGE = 33
_TO_THE_MANAGER = 1 << 19 | 1 << 20  # SubstructureNotify and SubstructureRedirect
_FROM_A_PAGER = 2  # which a manager obeys, where it would only mark an application's own window as urgent
_LONGEST_PROPERTY = 65_536


class _Screens(ctypes.Structure):
    _fields_ = (("root", ctypes.POINTER(ctypes.c_uint32)), ("left", ctypes.c_int), ("index", ctypes.c_int))


class X11Screen:
    def __init__(self, xcb: ctypes.CDLL, connection: c_void_p) -> None:
        self._xcb, self._connection = xcb, connection
        xcb.xcb_setup_roots_iterator.restype = _Screens
        self._root: int = xcb.xcb_setup_roots_iterator(c_void_p(xcb.xcb_get_setup(connection))).root[0]

    def windows(self) -> list[int]:
        return self._numbers(self._root, "_NET_CLIENT_LIST")

    def pid_of(self, window: int) -> int | None:
        return next(iter(self._numbers(window, "_NET_WM_PID")), None)

    def title_of(self, window: int) -> str:
        name = self._property(window, "_NET_WM_NAME") or self._property(window, "WM_NAME")
        return name.decode(errors="replace")

    def activate(self, window: int) -> None:
        """Also one that is minimised, or on another desktop."""
        for desktop in self._numbers(window, "_NET_WM_DESKTOP"):
            if desktop != 0xFFFFFFFF:  # all of them
                self._ask(self._root, "_NET_CURRENT_DESKTOP", desktop)
        self._ask(window, "_NET_ACTIVE_WINDOW", _FROM_A_PAGER)
        self.windows()  # a reply shows that the server has all that came before it

    def _ask(self, window: int, request: str, value: int) -> None:
        event = struct.pack("=BBHIII16x", _CLIENT_MESSAGE, 32, 0, window, self._atom(request), value)
        self._xcb.xcb_send_event(self._connection, 0, c_uint(self._root), _TO_THE_MANAGER, event)

    def _numbers(self, window: int, name: str) -> list[int]:
        return [number for (number,) in struct.iter_unpack("=I", self._property(window, name))]

    def _property(self, window: int, name: str) -> bytes:
        """Empty if the window has none, or has just closed."""
        asked = self._xcb.xcb_get_property(
            self._connection, 0, c_uint(window), c_uint(self._atom(name)), 0, 0, _LONGEST_PROPERTY
        )
        with _freed(self._xcb.xcb_get_property_reply(self._connection, asked, None)) as reply:
            length = self._xcb.xcb_get_property_value_length(reply) if reply else 0
            return ctypes.string_at(self._xcb.xcb_get_property_value(reply), length) if length else b""

    def _atom(self, name: str) -> int:
        asked = self._xcb.xcb_intern_atom(self._connection, 0, len(name), name.encode())
        with _freed(self._xcb.xcb_intern_atom_reply(self._connection, asked, None)) as reply:
            return int(struct.unpack("=8xI", ctypes.string_at(reply, 12))[0]) if reply else 0


@contextmanager
def open_screen(display: str) -> Iterator[X11Screen]:
    """Raises OSError without the library or the display."""
    xcb = ctypes.CDLL("libxcb.so.1")
    for name in ("connect", "get_setup", "intern_atom_reply", "get_property_reply", "get_property_value"):
        getattr(xcb, f"xcb_{name}").restype = c_void_p
    connection = c_void_p(xcb.xcb_connect(c_char_p(display.encode()), None))
    try:
        if xcb.xcb_connection_has_error(connection):
            raise OSError(f"the display {display} cannot be opened")
        yield X11Screen(xcb, connection)
    finally:
        xcb.xcb_disconnect(connection)


@contextmanager
def _freed(address: int | None) -> Iterator[c_void_p]:
    try:
        yield c_void_p(address)
    finally:
        ctypes.CDLL(None).free(c_void_p(address))

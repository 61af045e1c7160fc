"""Raising the window that is already open. It imports almost nothing, because a key press waits on it."""

import os
import sys
import zlib

_ANSWER_SECONDS = 2


def window_address() -> str:
    """One for each user, display and Picker home."""
    names = ("PICKER_HOME", "XDG_CONFIG_HOME", "HOME", "USERNAME", "DISPLAY", "WAYLAND_DISPLAY")
    name = f"{zlib.crc32(repr([os.environ.get(name) for name in names]).encode()):08x}"
    if sys.platform == "win32":
        return rf"\\.\pipe\picker-{name}"
    parent = os.environ.get("XDG_RUNTIME_DIR") or os.environ.get("TMPDIR") or "/tmp"
    return f"{parent if len(parent) < 70 else '/tmp'}/picker-{os.getuid()}/{name}"


def is_private(address: str) -> bool:
    """Whether the socket's folder is this user's alone. In /tmp, someone else may have made it first."""
    if sys.platform == "win32":
        return True
    status = os.lstat(address.rpartition("/")[0])
    return status.st_uid == os.getuid() and status.st_mode & 0o077 == 0


def summon(folder: str | None, session_id: str | None) -> bool:
    """False if no window answers."""
    # Wayland lets a window take the focus only with the token that the desktop gave this process.
    fields = (folder, session_id, os.environ.get("XDG_ACTIVATION_TOKEN"))
    message = b"\0".join(os.fsencode(field or "") for field in fields)
    address = window_address()
    try:
        if sys.platform == "win32":
            with open(address, "r+b", buffering=0) as pipe:  # noqa: PTH123
                pipe.write(message)
                return bool(pipe.read(1))
        import _socket

        connection = _socket.socket(_socket.AF_UNIX)
        try:
            connection.settimeout(_ANSWER_SECONDS)
            connection.connect(address if is_private(address) else "")
            connection.sendall(len(message).to_bytes(4) + message)  # as multiprocessing frames it
            return bool(connection.recv(1))
        finally:
            connection.close()
    except OSError:
        return False

"""One window for each user: a second start hands over to the first."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from picker.locks import locked
from picker.summon import is_private, summon, window_address

if TYPE_CHECKING:
    from PySide6.QtNetwork import QLocalServer, QLocalSocket

    from picker.gui.window import Window

_PATIENCE_SECONDS = 10


@contextmanager
def only_instance(folder: str | None, session_id: str | None, data: Path) -> Iterator[bool | None]:
    """True: this is it. False: another has answered. None: there is no safe place to listen, so this runs alone."""
    address = window_address()
    lock = data / "window.lock" if sys.platform == "win32" else Path(f"{address}.lock")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as held:
        is_first = None
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            while is_first is None and is_private(address) and time.monotonic() < deadline:
                try:
                    held.enter_context(locked(lock, wait=False))
                    is_first = True
                except (BlockingIOError, PermissionError):
                    # Its holder is starting, and not yet listening, or is on its way out.
                    time.sleep(0.05)
                    is_first = False if summon(folder, session_id) else None
        yield is_first


def listen(window: "Window") -> "QLocalServer":
    from PySide6.QtNetwork import QLocalServer

    server = QLocalServer(window)
    QLocalServer.removeServer(window_address())  # left by a crash: the lock shows that nobody is there
    if sys.platform == "win32":
        server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    server.listen(window_address())
    server.newConnection.connect(lambda: _accept(window, server.nextPendingConnection()))
    return server


def _accept(window: "Window", caller: "QLocalSocket") -> None:
    message = bytearray()

    def read() -> None:
        message.extend(caller.readAll().data())
        if message.count(0) == 3:
            folder, session_id, token, _ = map(os.fsdecode, bytes(message).split(b"\0"))
            if token:
                os.environ["XDG_ACTIVATION_TOKEN"] = token  # where Qt looks for it
            window.summon(folder or None, session_id or None)
            caller.write(b"!")
            caller.disconnectFromServer()

    caller.readyRead.connect(read)
    caller.disconnected.connect(caller.deleteLater)

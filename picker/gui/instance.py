"""One window for each user: a second start hands over to the first."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from picker.system.files import locked
from picker.system.ipc import is_private, summon, window_address

_PATIENCE_SECONDS = 10
_LONGEST_MESSAGE = 65536


class Instance(Enum):
    FIRST = auto()
    HANDED_OVER = auto()  # another has answered
    UNGUARDED = auto()  # there is no safe place to listen, so this one runs alone


@contextmanager
def only_instance(folder: str | None, session_id: str | None, data: Path) -> Iterator[Instance]:
    """Which instance this one is. The first holds a lock meanwhile."""
    address = window_address()
    lock = data / "window.lock" if sys.platform == "win32" else Path(f"{address}.lock")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with ExitStack() as held:
        instance = Instance.UNGUARDED
        with suppress(OSError):
            lock.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            while instance is Instance.UNGUARDED and is_private(address) and time.monotonic() < deadline:
                try:
                    held.enter_context(locked(lock, wait=False))
                    instance = Instance.FIRST
                except BlockingIOError:
                    # Its holder is starting, and not yet listening, or is on its way out.
                    time.sleep(0.05)
                    if summon(folder, session_id):
                        instance = Instance.HANDED_OVER
        yield instance


class InstanceListener(QObject):
    """The socket that later starts call. Each is answered once the window has been raised."""

    _message_received = Signal(object)

    def __init__(self, parent: QObject, raise_window: Callable[[str | None, str | None], object]) -> None:
        from multiprocessing.connection import Listener

        super().__init__(parent)
        self._raise_window = raise_window
        self._message_received.connect(self._raise, Qt.ConnectionType.BlockingQueuedConnection)
        if sys.platform != "win32":
            # Left by a crash: the lock shows that nobody is there.
            Path(window_address()).unlink(missing_ok=True)
        self._listener = Listener(window_address(), backlog=16)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        while True:
            with self._listener.accept() as caller, suppress(OSError, EOFError):
                self._message_received.emit(caller.recv_bytes(_LONGEST_MESSAGE))
                caller.send_bytes(b"!")

    def _raise(self, message: bytes) -> None:
        folder, session_id, token = map(os.fsdecode, message.split(b"\0"))
        if token:
            os.environ["XDG_ACTIVATION_TOKEN"] = token  # where Qt looks for it
        self._raise_window(folder or None, session_id or None)

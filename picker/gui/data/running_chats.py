"""The chats that this window is answering, whichever of them is on screen."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from picker.errors import PickerError
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import Cancellable, spawn

if TYPE_CHECKING:
    from picker.store.messages import Message

_FRAME_MILLISECONDS = 30


class RunningChats(QObject):
    grew = Signal(str, list)  # a session's id, and its messages that have changed
    state_changed = Signal(str)
    _arrived = Signal()

    def __init__(self, live: LiveSnapshot, parent: QObject) -> None:
        super().__init__(parent)
        self._live = live
        self.running: dict[str, Cancellable] = {}
        self._unshown: dict[tuple[str, int], Message] = {}
        self._is_frame_due = False
        # Words arrive faster than frames, so they are shown in batches.
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MILLISECONDS)
        self._frame.timeout.connect(self._show)
        self._arrived.connect(self._frame.start)

    def start(self, session_id: str) -> None:
        def collect(message: "Message") -> None:
            self._unshown[session_id, message.id] = message
            if not self._is_frame_due:
                self._is_frame_due = True
                self._arrived.emit()

        async def answer() -> None:
            from picker.chat.session import answer
            from picker.errors import StoreError

            try:
                await answer(self._live.context, session_id, collect)
            except StoreError:
                raise
            except PickerError:
                pass  # its cause is in the transcript

        if session_id not in self.running:
            self.running[session_id] = Cancellable(answer)
            spawn(self._run(session_id))
            self.state_changed.emit(session_id)

    async def _run(self, session_id: str) -> None:
        try:
            await self.running[session_id].run()
        finally:
            del self.running[session_id]
            self._show()
            self.state_changed.emit(session_id)

    def _show(self) -> None:
        self._is_frame_due = False  # first, so that what arrives from here on asks for another
        for key in list(self._unshown):
            self.grew.emit(key[0], [self._unshown.pop(key)])

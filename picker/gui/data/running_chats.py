"""The chats that this window is answering, whichever of them is on screen."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from picker.catalog.abilities import CHAT
from picker.errors import PickerError, StoreError
from picker.events import Event, Notice
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.threads import in_background, on_worker, spawn
from picker.system.imports import load

if TYPE_CHECKING:
    from asyncio import Task

    from picker.sessions.pending import PendingSession
    from picker.store.attachment import Attachment
    from picker.store.messages import Message

_FRAME_MILLISECONDS = 30


class RunningChats(QObject):
    grew = Signal(str, list)  # a session's id, and its messages that have changed
    state_changed = Signal(str)
    noticed = Signal()
    _arrived = Signal()

    def __init__(self, live: LiveSnapshot, parent: QObject) -> None:
        super().__init__(parent)
        self._live = live
        self.running: dict[str, Task[object]] = {}
        self.passing_notices: dict[str, str] = {}  # by session: why it is waiting, such as a retry
        self.draft_files: dict[str, tuple[Attachment, ...]] = {}  # by session, while its page is closed
        self.draft_edits: dict[str, Message] = {}  # likewise: the message that its draft will replace
        self._unshown: dict[tuple[str, int], Message] = {}
        self._is_frame_due = False
        # Words arrive faster than frames, so they are shown in batches.
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MILLISECONDS)
        self._frame.timeout.connect(self._show)
        self._arrived.connect(self._frame.start)

    async def start(self, pending: "PendingSession") -> None:
        """Returns once it has started, or raises why it has not."""
        import asyncio

        running = spawn(self._run(pending))
        if pending.plan.agent == CHAT:  # an agent goes on in its terminal, whatever becomes of the window
            self.running[pending.id] = running
            self.state_changed.emit(pending.id)
        await asyncio.wrap_future(pending.started)

    async def pick_up(self, session_id: str) -> None:
        """Answers a chat whose last message another door has left to the window."""
        await in_background(load, "picker.chat.runner")
        from picker.sessions.resume import pick_up

        if pending := await in_background(pick_up, self._live.context, session_id):
            await self.start(pending)

    async def _run(self, pending: "PendingSession") -> None:
        from picker.chat.runner import BUILT_INS

        def collect(message: "Message") -> None:
            self._unshown[pending.id, message.id] = message
            if not self._is_frame_due:
                self._is_frame_due = True
                self._arrived.emit()

        def note(event: Event) -> None:
            if isinstance(event, Notice) and not event.is_lasting:
                self.passing_notices[pending.id] = event.text
                self.noticed.emit()
            elif self.passing_notices.pop(pending.id, None):
                self.noticed.emit()

        try:
            await on_worker(pending.run(BUILT_INS, note, collect))
        except StoreError:
            raise
        except PickerError:
            pass  # `start` raises it, or its cause is in the transcript
        finally:
            self.running.pop(pending.id, None)
            self.passing_notices.pop(pending.id, None)
            self._show()
            self.state_changed.emit(pending.id)

    def _show(self) -> None:
        self._is_frame_due = False  # first, so that what arrives from here on asks for another
        for key in list(self._unshown):
            self.grew.emit(key[0], [self._unshown.pop(key)])

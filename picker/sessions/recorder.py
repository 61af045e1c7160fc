"""A run's events as its session's messages: shown at once, and saved often enough that a crash loses little."""

import time
from collections.abc import Callable

from picker.events import Event, Notice, Text, ToolCall
from picker.store.messages import Message, Messages, Role

_SAVE_SECONDS = 0.25
_SHOW_SECONDS = 0.03


class Recorder:
    def __init__(
        self, messages: Messages, session_id: str, model: str | None, on_message: Callable[[Message], None]
    ) -> None:
        self._messages = messages
        self._session_id = session_id
        self._model = model
        self._on_message = on_message
        self._open: Message | None = None
        self._fresh: list[str] = []  # pieces that are not in the open message yet
        self._saved_length = 0
        self._saved_at = self._shown_at = 0.0
        self.answer: list[str] = []

    def record(self, event: Event) -> None:
        match event:
            case Text(text):
                self._append(text)
            case Notice(text, True):
                self.add("notice", text)
            case ToolCall(name, result):
                self.close(whole=True)
                if result is not None:
                    self.add("tool", result, name)

    def flush(self) -> None:
        """Shows and saves all that has arrived."""
        self._show()
        if self._open and len(self._open.text) > self._saved_length:
            self._messages.append(self._open.id, self._open.text[self._saved_length :])
            self._saved_length = len(self._open.text)
        self._saved_at = time.monotonic()

    def close(self, *, whole: bool) -> None:
        if self._open:
            message = self._open._replace(text=self._open.text + "".join(self._fresh), whole=whole)
            self._open, self._fresh = None, []
            self.answer.append(message.text)
            self._on_message(message)
            self._messages.save(message)

    def add(self, role: Role, text: str, label: str | None = None) -> None:
        self._on_message(self._messages.add(self._session_id, role, text, label))

    def _append(self, text: str) -> None:
        now = time.monotonic()
        if self._open is None:
            self._open = self._messages.add(self._session_id, "assistant", text, self._model, whole=False)
            self._saved_length, self._saved_at, self._shown_at = len(text), now, now
            self._on_message(self._open)
            return
        self._fresh.append(text)
        if now - self._saved_at > _SAVE_SECONDS:
            self.flush()
        elif now - self._shown_at > _SHOW_SECONDS:
            self._show()

    def _show(self) -> None:
        """In batches, since each one copies the whole text."""
        if self._open and self._fresh:
            self._open, self._fresh = self._open._replace(text=self._open.text + "".join(self._fresh)), []
            self._shown_at = time.monotonic()
            self._on_message(self._open)

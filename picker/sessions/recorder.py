"""An answer as it arrives: shown at once, and saved often enough that a crash loses little."""

import time
from collections.abc import Callable

from picker.events import Event, Notice, Text, ToolCall
from picker.store.messages import Message, Messages, Role

_SAVE_SECONDS = 0.25


class Recorder:
    def __init__(
        self, messages: Messages, session_id: str, model: str | None, on_message: Callable[[Message], None]
    ) -> None:
        self._messages = messages
        self._session_id = session_id
        self._model = model
        self._on_message = on_message
        self._open: Message | None = None
        self._saved: Message | None = None
        self._saved_at = 0.0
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

    def _append(self, text: str) -> None:
        if self._open is None:
            self._open = self._saved = self._messages.add(
                self._session_id, "assistant", text, self._model, whole=False
            )
        else:
            self._open = self._open._replace(text=self._open.text + text)
        self._on_message(self._open)
        if time.monotonic() - self._saved_at > _SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._open and self._open is not self._saved:
            self._messages.save(self._open)
        self._saved, self._saved_at = self._open, time.monotonic()

    def close(self, *, whole: bool) -> None:
        if self._open:
            self._open = self._open._replace(whole=whole)
            self.save()
            self._on_message(self._open)
            self.answer.append(self._open.text)
            self._open = None

    def add(self, role: Role, text: str, label: str | None = None) -> None:
        self._on_message(self._messages.add(self._session_id, role, text, label))

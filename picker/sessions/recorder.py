"""A run's events as its session's messages: shown at once, and saved often enough that a crash loses little."""

import time
from collections.abc import Callable

from picker.events import Event, Notice, Text, Thinking, ToolCall
from picker.store.messages import Bill, Message, Messages, Role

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
        # Both stay open together, so that a thought between two words does not split the answer.
        self._open: dict[Role, _GrowingMessage] = {}
        _, self._billed = messages.bill_since(
            session_id, 0
        )  # the last request that is not this run's to show
        self.answer: list[str] = []

    def record(self, event: Event) -> None:
        match event:
            case Text(text):
                self._append("assistant", text)
            case Thinking(text):
                self._append("thinking", text)
            case Notice(text, True):
                self.add("notice", text)
            case ToolCall(name, result):
                self.close(whole=True)
                if result is not None:
                    self.add("tool", result, name)

    def flush(self) -> None:
        """Shows and saves all that has arrived."""
        for growing in self._open.values():
            growing.flush()

    def close(self, *, whole: bool) -> None:
        thinking, answer = self._open.pop("thinking", None), self._open.pop("assistant", None)
        if answer:
            self.answer.append(answer.gathered().text)
        if thinking:
            thinking.close(whole or answer is not None)
        if answer:
            bill, self._billed = self._messages.bill_since(self._session_id, self._billed)
            answer.close(whole, bill)

    def add(self, role: Role, text: str, label: str | None = None) -> None:
        self._on_message(self._messages.add(self._session_id, role, text, label))

    def _append(self, role: Role, text: str) -> None:
        if role in self._open:
            self._open[role].append(text)
        elif role == "assistant" or text.strip():
            self.flush()  # the end of the thinking that comes before an answer
            message = self._messages.add(self._session_id, role, text, self._model, whole=False)
            self._open[role] = _GrowingMessage(self._messages, message, self._on_message)
            self._on_message(message)


class _GrowingMessage:
    def __init__(self, messages: Messages, message: Message, on_message: Callable[[Message], None]) -> None:
        self._messages, self._message, self._on_message = messages, message, on_message
        self._fresh: list[str] = []  # pieces that are not in the message yet
        self._saved_length = len(message.text)
        self._saved_at = self._shown_at = time.monotonic()

    def append(self, text: str) -> None:
        self._fresh.append(text)
        now = time.monotonic()
        if now - self._saved_at > _SAVE_SECONDS:
            self.flush()
        elif now - self._shown_at > _SHOW_SECONDS:
            self._show()

    def flush(self) -> None:
        self._show()
        if unsaved := self._message.text[self._saved_length :]:
            self._messages.append(self._message.id, unsaved)
            self._saved_length += len(unsaved)
        self._saved_at = time.monotonic()

    def close(self, whole: bool, bill: Bill | None = None) -> None:
        message = self.gathered()._replace(whole=whole, bill=bill)
        self._on_message(message)
        self._messages.save(message)

    def gathered(self) -> Message:
        self._message = self._message._replace(text=self._message.text + "".join(self._fresh))
        self._fresh = []
        return self._message

    def _show(self) -> None:
        """In batches, since each one copies the whole text."""
        if self._fresh:
            self._shown_at = time.monotonic()
            self._on_message(self.gathered())

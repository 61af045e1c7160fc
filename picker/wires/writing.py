"""What writing an answer is on every wire."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from picker.wires.exchange import Answer
from picker.wires.neutral import Conversation, Delta, Json, Piece


class AnswerWriter(ABC):
    """Writes either a stream, delta by delta and then its end, or a whole answer."""

    def __init__(self, request: Json, conversation: Conversation, model: str, answer: Answer) -> None:
        self.request, self.conversation, self.answer = request, conversation, answer
        # As the agent named it. Agents drop reasoning that comes under another name than they asked for.
        self.model = model

    @abstractmethod
    def begin(self, input_tokens: int) -> bytes:
        """The events that open a stream. The count may be an estimate."""

    @abstractmethod
    def write(self, delta: Delta) -> bytes: ...

    @abstractmethod
    def end(self) -> bytes:
        """The last events of an answer that has not failed."""

    @abstractmethod
    def fail(self, error: Json) -> bytes:
        """The last events of one that has, from the wire's error body."""

    @abstractmethod
    def whole(self, parts: Sequence[Piece]) -> Json: ...

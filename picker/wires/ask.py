"""A conversation put to a provider, and its answer in the neutral form."""

from abc import abstractmethod

from picker.catalog.facts import WIRE_LABELS
from picker.errors import WireError
from picker.wires.encoding import to_bytes
from picker.wires.exchange import Exchange, Out, Target
from picker.wires.neutral import Conversation, Delta, Piece, Thought, ToolUse, Turn, Words, gather
from picker.wires.registry import WIRES
from picker.wires.tidying import plain_name, tidy


class Question(Exchange[Out]):
    """A request that Picker writes. The provider is always asked for a stream, which shows that it is still there."""

    def __init__(self, conversation: Conversation, target: Target) -> None:
        super().__init__(target)
        self._conversation, wire = conversation, WIRES[target.wire]
        self._deltas: list[Delta] = []
        self._reader = wire.reader(self.target, self.answer)
        self._reader.names = {plain_name(tool.name): tool.name for tool in conversation.tools}
        self._reader.taken_ids = {
            part.id for turn in conversation.turns for part in turn.parts if type(part) is ToolUse
        }
        self.path = wire.path
        self.body = self._reader.request = self._compose()

    @property
    def parts(self) -> list[Piece]:
        return gather(self._deltas)

    def _compose(self) -> bytes:
        write = WIRES[self.target.wire].write_request
        if write is None:
            raise WireError(400, f"Picker does not translate to {WIRE_LABELS[self.target.wire]}")
        return to_bytes(write(tidy(self._conversation, self.target), self.target))

    @abstractmethod
    def _give(self, deltas: list[Delta]) -> list[Out]:
        """What the caller gets for these deltas."""

    def _kept(self, deltas: list[Delta]) -> list[Out]:
        self._deltas += deltas
        return self._give(deltas)

    def feed(self, event_name: str | None, data: str) -> list[Out]:
        if self._is_finished or self.answer.has_failed:
            return []
        try:
            if event_name == "error":
                self._reader.fail(data)
            self._reader.read(data)
        except WireError as error:
            self._reader.fail(str(error))
        return self._kept(self._reader.drain())

    def feed_whole(self, body: bytes) -> list[Out]:
        try:
            for event in self._reader.split(body):
                self._reader.read_event(event)
        except WireError as error:
            self._reader.fail(str(error))
        return self._kept(self._reader.drain())

    def finish(self, failure: str | None = None) -> list[Out]:
        if self._is_finished:
            return []
        self._is_finished = True
        return self._kept(self._reader.close(failure))


class ChatAsk(Question[Piece]):
    """The chat's. It gives words and thoughts as they come, and each tool call once it is whole."""

    def __init__(self, conversation: Conversation, target: Target) -> None:
        super().__init__(conversation, target._replace(forces_level=True))

    @property
    def turn(self) -> Turn:
        """The answer so far, with its reasoning, to append before the results of its calls."""
        return Turn("assistant", self.parts)

    def _give(self, deltas: list[Delta]) -> list[Piece]:
        return [
            delta
            for delta in deltas
            if isinstance(delta, Words | ToolUse) or (isinstance(delta, Thought) and delta.text)
        ]

"""A conversation and an answer as no wire spells them."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

Json = dict[str, Any]


class Words(NamedTuple):
    text: str


class Seal(NamedTuple):
    """Reasoning as its provider wants it back, which no other provider or model can use."""

    provider: str
    model: str
    wire: str
    fields: Json


class Thought(NamedTuple):
    """The text is for showing, and only the seal is sent again. In a stream, a seal ends the thought."""

    text: str
    seal: Seal | None = None


class Media(NamedTuple):
    """An image or a document, in base64 or at an address."""

    mime: str
    data: str = ""
    address: str = ""

    @classmethod
    def from_url(cls, url: str, mime: str = "image/*") -> "Media":
        if not url.startswith("data:"):
            return cls(mime, address=url)
        head, _, data = url.partition(",")
        return cls(head[5:].partition(";")[0], data)

    @property
    def url(self) -> str:
        return self.address or f"data:{self.mime};base64,{self.data}"

    @property
    def is_image(self) -> bool:
        return self.mime.startswith("image/")


class ToolUse(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so perhaps not valid


class ToolResult(NamedTuple):
    id: str  # of its ToolUse
    content: Sequence[Words | Media]
    is_error: bool = False


Part = Words | Thought | Media | ToolUse | ToolResult


class Turn(NamedTuple):
    role: Literal["user", "assistant"]  # tool results are the user's
    parts: Sequence[Part]


class ToolSpec(NamedTuple):
    name: str
    description: str
    schema: Json
    # How a Responses client declared it, and so how it expects the call.
    kind: Literal["function", "custom", "tool_search"] = "function"
    namespace: str | None = None
    short_name: str | None = None


class Conversation(NamedTuple):
    system: str | None
    turns: Sequence[Turn]
    tools: Sequence[ToolSpec] = ()
    tool_choice: Literal["auto", "none", "required"] = "auto"
    required_tool: str | None = None
    is_parallel: bool = True  # several calls may come in one turn
    level: str | None = None  # the agent's own
    wants_thoughts: bool = False  # as text, from a provider that gives it only when asked
    limit: int | None = None  # of output tokens
    temperature: float | None = None
    top_p: float | None = None
    stops: Sequence[str] = ()
    answer_schema: Json | None = None  # empty for JSON of any shape
    is_strict: bool = False  # that schema keeps to OpenAI's subset, and is to be enforced

    @property
    def has_media(self) -> bool:
        return any(
            type(inner) is Media
            for turn in self.turns
            for part in turn.parts
            for inner in (part.content if type(part) is ToolResult else (part,))
        )


class UseStart(NamedTuple):
    """A tool call begins. Its arguments follow, and then the whole ToolUse, with nothing in between."""

    id: str
    name: str


class UseArguments(NamedTuple):
    text: str


Piece = Words | Thought | ToolUse
Delta = Piece | UseStart | UseArguments


def gather(deltas: Iterable[Delta]) -> list[Piece]:
    """The whole parts that a stream adds up to."""
    parts: list[Piece] = []
    for kind, group in groupby(deltas, type):
        run: list[Any] = list(group)
        if kind is Words:
            parts.append(Words("".join(words.text for words in run)))
        elif kind is ToolUse:
            parts += run
        elif kind is Thought:
            texts = []
            for number, thought in enumerate(run, 1):
                texts.append(thought.text)
                if thought.seal or number == len(run):
                    parts.append(Thought("".join(texts), thought.seal))
                    texts = []
    return parts


def text_of(parts: Iterable[Part], between: str = "\n\n") -> str:
    return between.join([part.text for part in parts if type(part) is Words])

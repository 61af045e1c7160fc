"""What is known about a model."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Wire = Literal["chat", "responses", "messages", "gemini"]
WIRE_LABELS: dict[str, str] = {
    "chat": "chat completions",
    "responses": "the Responses API",
    "messages": "the Messages API",
    "gemini": "the Gemini API",
}


# For a prompt of more than so many tokens: the prices of input, output, and reading and writing the cache.
PriceTier = tuple[int, float, float, float | None, float | None]


class Facts(NamedTuple):
    """None means unknown, and an unknown fact bars nothing."""

    name: str | None = None
    context: int | None = None  # tokens; for a local server, what it really serves
    max_output: int | None = None
    input_price: float | None = None  # US dollars per million tokens
    output_price: float | None = None
    tools: bool | None = None
    vision: bool | None = None
    levels: tuple[str, ...] | None = None  # empty for a model that does not think
    thinking_style: str | None = None  # "effort" takes a level by name, "budget" only a token count
    released: str | None = None  # ISO date, perhaps without the day
    deprecated: bool | None = None
    chat: bool | None = None  # False for embeddings, speech, images and reserved models
    local: bool | None = None
    wires: tuple[str, ...] | None = None  # when the model takes only some of its provider's
    cache_read_price: float | None = None
    cache_write_price: float | None = None
    min_budget: int | None = None  # the fewest thinking tokens that it takes
    max_input: int | None = None  # when a part of the context is kept for the answer
    unconfirmed: bool | None = None  # its provider has no list, so only others say that it is served
    price_tiers: tuple[PriceTier, ...] | None = None  # shortest first

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Facts":
        return cls(**{name: with_tuples(value) for name, value in fields.items()})

    def over(self, weaker: "Facts") -> "Facts":
        """These facts, with their gaps filled from a less trusted source."""
        return Facts._make(
            [theirs if ours is None else ours for ours, theirs in zip(self, weaker, strict=True)]
        )


UNKNOWN = Facts()


def with_tuples(value: Any) -> Any:
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value

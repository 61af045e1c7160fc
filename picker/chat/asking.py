"""Asking a chat's model once, and again where its provider only wants patience."""

import asyncio
import re
from collections.abc import Sequence

from picker.bridge.upstream import Rejection, Upstream
from picker.errors import PickerError, ProviderError
from picker.events import Activity, Notice, OnEvent, Text, Thinking
from picker.gate.plan import Plan
from picker.wires.ask import ChatAsk
from picker.wires.neutral import Conversation, Piece, Thought, ToolSpec, Turn, Words

RETRY_SECONDS = (0.5, 1, 2)
LONGEST_WAIT = 60


class Asker:
    def __init__(self, plan: Plan, upstream: Upstream, tools: Sequence[ToolSpec], emit: OnEvent) -> None:
        self._plan = plan
        self._upstream = upstream
        self._tools = tools
        self._emit = emit

    async def ask(self, turns: Sequence[Turn]) -> ChatAsk:
        plan, wire, waits = self._plan, self._plan.wire or "", iter(RETRY_SECONDS)
        target = self._upstream.target(plan, wire, forces_level=True)
        while True:
            self._emit(Activity("working"))
            asked = ChatAsk(Conversation(plan.system_prompt, turns, self._tools, wants_thoughts=True), target)
            if (rejection := await self._send(wire, asked)) is None:
                return asked
            # Most lists do not say whether a model calls tools, and a chat must work either way.
            if self._tools and rejection.status in (400, 404, 422, 500) and b"tool" in rejection.body.lower():
                self._tools = []
                continue
            failure = rejection.in_words(self._upstream.connection.provider.label)
            if (wait := _wait_for(rejection, next(waits, None))) is None:
                asked_wait = _asked_wait(rejection) or 0
                why = (
                    f"; it asks for a wait of {asked_wait / 60:,.0f} min" if asked_wait > LONGEST_WAIT else ""
                )
                raise PickerError(failure + why)
            self._emit(Notice(f"{failure}; trying again in {wait:g} s", is_lasting=False))
            await asyncio.sleep(wait)

    async def _send(self, wire: str, asked: ChatAsk) -> Rejection | None:
        try:
            return await self._upstream.send(self._plan, wire, asked, self._show)
        except ProviderError as error:
            raise PickerError(f"{self._upstream.connection.provider.label}: {error}") from None

    async def _show(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            if isinstance(piece, Words):
                self._emit(Text(self._upstream.connection.redact(piece.text)))
            elif isinstance(piece, Thought):
                self._emit(Thinking(self._upstream.connection.redact(piece.text)))


def _wait_for(rejection: Rejection, usual: float | None) -> float | None:
    """Seconds until the next try, or None if there is to be none."""
    is_passing = rejection.status == 429 or rejection.status >= 500
    if usual is None or not is_passing or rejection.headers.get("x-should-retry") == "false":
        return None
    if (asked := _asked_wait(rejection)) is None:
        return usual
    return asked if asked <= LONGEST_WAIT else None


def _asked_wait(rejection: Rejection) -> float | None:
    seconds = rejection.headers.get("retry-after", "")
    return float(seconds) if re.fullmatch(r"\d{1,9}(\.\d+)?", seconds) else None

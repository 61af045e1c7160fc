"""How a session's activity is shown. Each has a shape of its own, so that none rests on colour."""

from typing import TYPE_CHECKING, NamedTuple

from picker.catalog.abilities import CHAT

if TYPE_CHECKING:
    from picker.events import ActivityState
    from picker.store.sessions import Session


class Mark(NamedTuple):
    word: str
    icon: str
    colour: str  # of the icon
    is_news: bool = True  # worth saying where the icon is shown too

    @property
    def text_colour(self) -> str:
        return "dim" if self.colour == "faint" else self.colour


_LIVE = {
    "starting": Mark("starting", "ring-dashed", "dim"),
    "working": Mark("working", "ring-half", "accent"),
    "needs_you": Mark("needs you", "alert", "warning"),
    "done": Mark("done", "ring-check", "good"),
    "error": Mark("error", "ring-cross", "danger"),
    "unknown": Mark("running", "ring-dot", "accent"),
}


def mark_of(session: "Session", state: "ActivityState") -> Mark:
    if session.is_live:
        is_answering = session.agent == CHAT and state in ("working", "unknown")
        return _LIVE["working"]._replace(word="answering") if is_answering else _LIVE[state]
    if state == "error":
        return _LIVE["error"]._replace(
            word=session.state if session.state in ("failed", "interrupted") else "error"
        )
    if session.agent == CHAT:  # between turns, which is no end
        return Mark("stopped" if session.state == "stopped" else "", "chat", "faint", is_news=False)
    return Mark(session.state, "ring-stop" if session.state == "stopped" else "check", "faint", is_news=False)

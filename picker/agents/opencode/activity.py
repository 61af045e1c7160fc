"""What opencode does in its terminal, from the events that Picker's plugin passes on."""

from collections.abc import Iterator

from picker.agents.hooks import TELL_IN_JAVASCRIPT
from picker.agents.observer import Observer, Record, asking_leave
from picker.events import Observation, Stall, Usage
from picker.wires.stalls import stall_of

OBSERVING_PLUGIN = (
    TELL_IN_JAVASCRIPT
    + """
export const PickerActivity = async () => {
  tell({ type: "ready" })
  return {
    event: async ({ event }) => {
      const { info, part } = event.properties ?? {}
      const isWhole = info?.time?.completed || (part?.type === "text" && part.time?.end)
      if (isWhole || /^(session\\.(created|updated|status|error)$|permission\\.|question\\.)/.test(event.type))
        tell(event)
    },
  }
}
"""
)


class OpencodeObserver(Observer):
    may_ask_first = False

    def __init__(self) -> None:
        super().__init__()
        self._children: set[str] = set()  # the sessions of its sub-agents
        self._questions: dict[str, Observation] = {}
        self._answer: str | None = None
        self._stall: Stall | None = None
        self._is_busy = False

    def read_hook(self, event: Record) -> Iterator[Observation]:
        about = event.get("properties", {})
        is_own = (about.get("part") or about.get("info") or about).get("sessionID") not in self._children
        match event["type"], about:
            case "ready", _:
                yield Observation(is_ready=True)
            case "session.created" | "session.updated", {"info": {"id": str(id), "parentID": str()}}:
                self._children.add(id)
            case "permission.asked", {"id": str(id), "permission": str(tool), "patterns": list(patterns)}:
                subject = about.get("metadata", {}).get("command") or ", ".join(patterns)
                self._questions[id] = asking_leave(tool, {"path": subject})
                yield self._waiting()
            case "question.asked", {"id": str(id), "questions": [{"question": str(question)}, *_]}:
                self._questions[id] = Observation("needs_you", question)
                yield self._waiting()
            case "permission.replied" | "question.replied" | "question.rejected", {"requestID": str(id)}:
                if self._questions.pop(id, None):
                    yield self._waiting()
            case "message.updated", {"info": {"id": str(id), "tokens": dict(used)}}:
                usage = usage_of(used)
                context = usage.input_tokens + usage.output_tokens if is_own else None
                yield Observation(usage=self.uncounted(id, usage), context_tokens=context or None)
            case "message.part.updated", {"part": {"text": str(text)}} if is_own:
                self._answer = text.strip() or self._answer
            case "session.error", {"error": {"name": str(name)} as error} if is_own:
                if name != "MessageAbortedError":
                    said = error.get("data", {})
                    self._stall = stall_of(said.get("message") or name, said.get("statusCode"))
                    if not self._is_busy:
                        yield Observation("error", stall=self._stall)
            case "session.status", {"status": dict(status)} if is_own:
                yield from self._read_status(status)

    def _read_status(self, status: Record) -> Iterator[Observation]:
        """It repeats each. An error that is followed by `busy` is one that it has got over."""
        was_busy, self._is_busy = self._is_busy, status["type"] != "idle"
        if status["type"] == "retry":
            yield Observation("working", stall=stall_of(status["message"]))
        elif self._is_busy:
            self._stall = None
            yield self._waiting()
        elif was_busy:
            yield Observation("error" if self._stall else "done", answer=self._answer, stall=self._stall)
            self._questions, self._answer = {}, None

    def _waiting(self) -> Observation:
        return next(iter(self._questions.values()), Observation("working"))


def usage_of(used: Record) -> Usage:
    cache = used["cache"]
    return Usage(
        used["input"] + cache["read"] + cache["write"], cache["read"], used["output"] + used["reasoning"]
    )

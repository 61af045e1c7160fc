"""What pi does in its terminal, from the events that Picker's extension passes on."""

from collections.abc import Iterator

from picker.agents.hooks import TELL_IN_JAVASCRIPT
from picker.agents.observer import Observer, Record
from picker.events import Observation, Usage
from picker.wires.stalls import stall_of

OBSERVING_EXTENSION = (
    TELL_IN_JAVASCRIPT
    + """
export default (pi) => {
  for (const type of ["session_start", "agent_start", "ui_prompt_start", "ui_prompt_end"])
    pi.on(type, ({ title }, { ui }) => {
      tell({ type, title })
      // After it has set its own, by when this session may have been replaced.
      setTimeout(() => Promise.resolve(process.env.PICKER_PI_TITLE).then(ui.setTitle).catch(() => {}))
    })
  pi.on("message_end", ({ message }, { model }) => {
    if (message.role === "assistant") tell({ type: "message_end", message, window: model?.contextWindow })
  })
  // Only versions with MCP say when they have stopped trying again.
  pi.on(pi.registerMcpServer ? "agent_settled" : "agent_end", ({ aborted }) => tell({ type: "settled", aborted }))
}
"""
)


class PiObserver(Observer):
    def __init__(self) -> None:
        super().__init__()
        self._ending = Observation("done")  # of the turn, if its last message is all
        self._is_busy = False

    def read_hook(self, event: Record) -> Iterator[Observation]:
        match event:
            case {"type": "session_start"}:
                yield Observation(is_ready=True)
            case {"type": "agent_start"}:
                self._is_busy, self._ending = True, Observation("done")
                yield Observation("working")
            case {"type": "ui_prompt_start"}:  # pi itself never asks, but an extension may
                yield Observation("needs_you", event.get("title"))
            case {"type": "ui_prompt_end"}:
                yield Observation("working") if self._is_busy else self._ending
            case {"type": "message_end", "message": {"stopReason": "error", "errorMessage": str(cause)}}:
                self._ending = Observation("error", stall=stall_of(cause))
                yield Observation(stall=self._ending.stall)
            case {"type": "message_end", "message": {"content": list(parts), "usage": dict(used)} as message}:
                self._ending = Observation("done", answer=text_of(parts) or None)
                if any(usage := usage_of(used)):
                    yield Observation(
                        usage=usage,
                        model=message.get("responseModel"),
                        context_tokens=usage.input_tokens + usage.output_tokens,
                        context_window=event.get("window"),
                    )
            case {"type": "settled"}:
                self._is_busy = False
                yield Observation("done") if event.get("aborted") else self._ending


def text_of(parts: list[Record]) -> str:
    return "".join(part["text"] for part in parts if part["type"] == "text")


def usage_of(used: Record) -> Usage:
    return Usage(used["input"] + used["cacheRead"] + used["cacheWrite"], used["cacheRead"], used["output"])

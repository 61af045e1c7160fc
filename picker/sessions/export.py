"""A session as Markdown."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from picker.gate.plan import Plan
from picker.sessions.receipt import cost_in_words
from picker.store.attachment import Attachment
from picker.store.messages import Bill, Message
from picker.store.store import Store
from picker.text import dollars, fenced

_HEADINGS = {
    "user": "You",
    "unsent": "You (unanswered)",
    "old_prompt": "You (replaced)",
    "assistant": "{}",
    "old_answer": "{} (replaced)",
    "thinking": "Thinking",
    "tool": "Tool: {}",
    "error": "Error",
    "notice": "Notice",
}


def markdown_of(store: Store, session_id: str) -> str:
    """Answers stay the Markdown that they are. All else is quoted or fenced, and so cannot pass for one."""
    session, plan = store.sessions.require(session_id), Plan.from_json(store.sessions.plan(session_id))
    totals, messages = store.requests.totals(session_id), store.messages.of(session_id)
    facts = {
        "Started": session.started,
        "Agent": session.agent,
        "Model": session.model or "its own default",
        "Route": plan.provider,
        "Project": session.project,
        "Tokens": totals.requests and f"{totals.input_tokens:,} in, {totals.output_tokens:,} out",
        "Cost": totals.requests and cost_in_words(totals),
    }
    # An agent in a terminal keeps its own history, and Picker only its last answer.
    last = store.activities.of(session).answer
    if last and last != store.messages.last_answer(session_id):
        messages.append(Message(0, "assistant", last, "Last answer"))
    blocks = [
        f"# {_escaped(session.title)}",
        "\n".join(f"- {name}: {_escaped(value)}" for name, value in facts.items() if value),
        *(block for message in messages for block in _blocks(message)),
    ]
    return "\n\n".join(blocks) + "\n"


def bill_in_words(bill: Bill) -> str:
    about = "about " if bill.is_estimated else ""
    cost = "cost unknown" if bill.cost is None else dollars(bill.cost) if bill.cost else "free"
    return f"{about}{bill.input_tokens:,} in, {bill.output_tokens:,} out · {cost}"


def _blocks(message: Message) -> Iterator[str]:
    heading = _HEADINGS[message.role].format(_escaped(message.label or "Answer"))
    yield f"## {heading}{'' if message.whole else ' (cut short)'}"
    if message.role == "tool":
        yield fenced(message.text, "json")
    elif message.role in ("assistant", "old_answer") and _is_closed(message.text):
        yield message.text.strip("\n")
    else:
        yield "\n".join(f"> {line}" if line else ">" for line in re.split(r"\r\n?|\n", message.text.rstrip()))
    yield from map(_attached, message.attachments)
    if message.bill:
        yield f"*{bill_in_words(message.bill)}*"


def _attached(attachment: Attachment) -> str:
    if attachment.is_image:
        return f"Attached image: {_escaped(attachment.name)}"
    return f"Attached file: {_escaped(attachment.name)}\n\n{fenced(attachment.content.decode())}"


def _is_closed(markdown: str) -> bool:
    """A fence or a comment that is left open would swallow all that follows it."""
    return MarkdownIt().disable(["inline", "text_join"]).parse(f"{markdown}\n\n#")[-1].type == "heading_close"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>#&~|]", r"\\\g<0>", " ".join(text.split()))

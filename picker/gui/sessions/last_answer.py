"""What an agent has last said, and the question that it waits on."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFrame, QWidget

from picker.catalog.abilities import CHAT
from picker.gui.kit.banner import Banner
from picker.gui.kit.layouts import column, laid_out, readable, row
from picker.gui.kit.markdown import Markdown
from picker.gui.kit.text import TextBlock
from picker.gui.kit.theme import font, scaled
from picker.gui.kit.widgets import Action, Chip, ElidedLabel, button, label
from picker.gui.sessions.stored import StoredSession
from picker.store.messages import Message

_LONGEST_QUESTION, _MOST_LINES = 400, 6
_NO_ANSWER = {
    "starting": "Starting…",
    "working": "Working. Its answer appears here when it is done.",
    "retrying": "It gets no answer, and is trying again.",
    "needs_you": "It has not answered yet.",
    "unknown": "It has reported nothing so far.",
}


def has_limit_card(stored: StoredSession) -> bool:
    """Not for a task, which its caller would have to carry on, nor for an agent with no history to resume."""
    session, stall = stored.session, stored.activity.stall
    can_carry_on = session.parent_id is None and (session.agent == CHAT or session.native_id)
    return bool(can_carry_on and stall and stall.kind != "other")


class QuestionCard(QFrame):
    def __init__(self, show_terminal: Action) -> None:
        super().__init__()
        self.setObjectName("question")
        heading, self.text = ElidedLabel("Needs you", "warning", 13, 600), TextBlock()
        self.text.setFont(font(12, mono=True))
        self.text.setAccessibleName("The question")
        self.answer = button("Answer in the terminal", show_terminal, "primary")
        self.setLayout(column(row((heading, 1), self.answer), self.text, margins=(14, 10, 10, 12), spacing=6))
        self.setFocusProxy(self.answer)

    def show_stored(self, stored: StoredSession) -> None:
        whole = (stored.activity.question or "").strip()
        shown = "\n".join(whole[:_LONGEST_QUESTION].split("\n")[:_MOST_LINES])
        shown += "…" * (shown != whole)
        if shown != self.text.toPlainText():
            self.text.setPlainText(shown)
        self.text.setVisible(bool(shown))
        self.answer.setVisible(stored.has_terminal)
        self.setVisible(stored.activity.state == "needs_you")


class LastAnswer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.text = ""
        self._said: Message | None = None
        self._notices: dict[str, None] = {}
        self.problem, self.notices = Banner(), Banner()
        self.placeholder, self.caption = label("", "dim", wrap=True), ElidedLabel(size=11)
        self._copy = Chip("Copy the answer", "copy", lambda: QGuiApplication.clipboard().setText(self.text))
        self._holder = column()
        parts = (
            self.problem,
            self.notices,
            self.placeholder,
            self._holder,
            row((self.caption, 1), self._copy),
        )
        content = laid_out(QWidget(), column(*parts, None))
        content.setMaximumWidth(scaled(780))
        self._area = readable(
            "The last answer", row((content, 1000), None, margins=(20, 14, 20, 8), spacing=0)
        )
        self._markdown = Markdown(self._area)
        self._holder.addWidget(self._markdown)
        self.setLayout(column(self._area))

    def show_stored(self, stored: StoredSession) -> None:
        activity = stored.activity
        self._said = next((m for m in reversed(stored.messages) if m.role == "assistant"), self._said)
        for message in stored.messages:
            if message.role == "user":  # a resume, perhaps elsewhere; the earlier ones stay under Messages
                self._notices.clear()
            elif message.role == "notice":
                self._notices[message.text] = None
        # A headless run leaves messages, and one in a terminal only reports its last.
        answers = [activity.answer, self._said and self._said.text]
        self._show_text(next(filter(None, answers[::-1] if stored.plan.headless else answers), ""))
        cause = activity.stall.cause if activity.stall else ""
        self.problem.say("" if has_limit_card(stored) else cause, "danger")
        self.notices.say("\n".join(notice for notice in self._notices if notice != cause))
        doing = "retrying" if cause and activity.state == "working" else activity.state
        self.placeholder.setText(_NO_ANSWER.get(doing, "It has given no answer."))
        self.placeholder.setVisible(not self.text)
        answered_by = ", ".join(stored.receipt.answered_by)
        is_earlier = activity.state in ("working", "needs_you") and not stored.plan.headless
        notes = ("From an earlier turn" if is_earlier else "", answered_by and f"Answered by {answered_by}")
        self.caption.set_text(" · ".join(filter(None, notes)))
        for part in (self.caption, self._copy, self._markdown):
            part.setVisible(bool(self.text))

    def _show_text(self, text: str) -> None:
        if not text.startswith(self.text):  # a Markdown can only grow
            before, self._markdown = self._markdown, Markdown(self._area)
            self._holder.replaceWidget(before, self._markdown)
            before.hide()
            before.deleteLater()
            self._area.verticalScrollBar().setValue(0)
        self.text = text
        self._markdown.show_text(text)

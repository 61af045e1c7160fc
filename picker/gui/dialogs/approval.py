"""A proposal, put to the person. No key approves it by default: that takes a deliberate press."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QPlainTextEdit, QWidget

from picker.gui.kit.layouts import Item, column, laid_out, row
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import frame, label
from picker.gui.threads import in_background
from picker.state.context import Context
from picker.tasks import approvals
from picker.text import sentence


class ApprovalDialog(Sheet):
    def __init__(self, parent: QWidget, context: Context, review: approvals.Review) -> None:
        super().__init__(parent, review.title, 600)
        name_width = 64 if review.answers else 96
        facts = dict(review.fields)
        # In a box of its own, so that no long prompt can push what the answers mean out of sight.
        self.prompt = QPlainTextEdit(facts.pop("Prompt", ""))
        self.prompt.setReadOnly(True)
        self.prompt.setAccessibleName("The task's prompt")
        self.prompt.setFixedHeight(96)
        self.fields = Fields(facts.items(), name_width)
        self.access = QComboBox()
        self.access.setAccessibleName("The agent's access")
        for access in review.accesses or ("read",):
            self.access.addItem(sentence(access), access)

        self.body.addWidget(
            label("An agent asks for this. Nothing changes unless you agree.", "dim", wrap=True)
        )
        if "Prompt" in review.fields:
            self.body.addWidget(self.prompt)
        self._add_card(self.fields)
        if review.accesses:
            meanings = ((sentence(access), approvals.ACCESS_MEANINGS[access]) for access in review.accesses)
            self._add_card(
                row(label("The agent's access", "strong"), None, self.access), Fields(meanings, name_width)
            )
        if review.answers:
            effects = ((answer, f"{sentence(effect)}.") for answer, effect in review.answers.items())
            self.body.addLayout(column(Fields(effects, name_width), margins=(15, 0, 15, 0)))
        self.notice.say(f"It cannot be approved: {review.problem}" if review.problem else "", "danger")
        self.add_button(
            "Reject", lambda: self.attempt(partial(in_background, approvals.reject, context, review.proposal))
        )
        for text in reversed(list(review.answers) or ["Approve"]):
            approve = partial(self._approve, context, review, once=text == approvals.ONCE)
            self.add_button(text, approve).setEnabled(review.problem is None)
        self.present()
        self.setFocus()

    def _add_card(self, *items: Item) -> None:
        self.body.addWidget(laid_out(frame("card"), column(*items, margins=(14, 10, 14, 10))))

    def _approve(self, context: Context, review: approvals.Review, *, once: bool) -> None:
        approve = partial(approvals.approve, context, review, self.access.currentData(), once=once)
        self.attempt(partial(in_background, approve))

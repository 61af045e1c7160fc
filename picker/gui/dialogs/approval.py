"""A proposal, put to the person. No key approves it by default: that takes a deliberate press."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from picker.gui.kit.layouts import column, laid_out, row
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
        self.fields = Fields(review.fields.items(), 64 if review.offers_once else 96)
        self.body.addWidget(
            label("An agent asks for this. Nothing changes unless you agree.", "dim", wrap=True)
        )
        self.body.addWidget(laid_out(frame("card"), column(self.fields, margins=(14, 10, 14, 10))))
        self.notice.say(f"It cannot be approved: {review.problem}" if review.problem else "", "danger")
        self.access = QComboBox()
        self.access.setAccessibleName("The agent's access")
        for access in review.accesses or ("read",):
            self.access.addItem(sentence(access), access)
        if review.accesses:
            meanings = Fields(((sentence(a), approvals.ACCESS_MEANINGS[a]) for a in review.accesses), 64)
            choice = column(
                row(label("The agent's access", "strong"), None, self.access),
                meanings,
                margins=(14, 10, 14, 10),
            )
            # First, so that no long prompt can push it out of sight.
            self.body.insertWidget(1, laid_out(frame("card"), choice))
        self.add_button(
            "Reject", lambda: self.attempt(partial(in_background, approvals.reject, context, review.proposal))
        )
        for text in ("Allow", "Once") if review.offers_once else ("Approve",):
            approve = partial(self._approve, context, review, once=text == "Once")
            self.add_button(text, approve).setEnabled(review.problem is None)
        self.present()
        self.setFocus()

    def _approve(self, context: Context, review: approvals.Review, *, once: bool) -> None:
        approve = partial(approvals.approve, context, review, self.access.currentData(), once=once)
        self.attempt(partial(in_background, approve))

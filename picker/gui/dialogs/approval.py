"""A proposal, put to the person. No key approves it by default: that takes a deliberate press."""

from functools import partial

from PySide6.QtWidgets import QWidget

from picker.gui.kit.layouts import column, laid_out
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import frame, label
from picker.gui.threads import in_background
from picker.state.context import Context
from picker.tasks import approvals


class ApprovalDialog(Sheet):
    def __init__(self, parent: QWidget, context: Context, review: approvals.Review) -> None:
        super().__init__(parent, review.title, 600)
        self.fields = Fields(review.fields.items(), 96)
        self.body.addWidget(
            label("An agent asks for this. Nothing changes unless you agree.", "dim", wrap=True)
        )
        self.body.addWidget(laid_out(frame("card"), column(self.fields, margins=(14, 10, 14, 10))))
        self.notice.say(f"It cannot be approved: {review.problem}" if review.problem else "", "danger")
        self.add_button(
            "Reject", lambda: self.attempt(partial(in_background, approvals.reject, context, review.proposal))
        )
        grants: dict[approvals.Access, str] = (
            {"edit": "Allow edits", "read": "Allow reading"}
            if review.asks_for_access
            else {"read": "Approve"}
        )
        self.approving = {
            access: self.add_button(
                text,
                partial(self.attempt, partial(in_background, approvals.approve, context, review, access)),
                primary=access == "read",
            )
            for access, text in grants.items()
        }
        for approve in self.approving.values():
            approve.setEnabled(review.problem is None)
            approve.setDefault(False)
        self.present()
        self.setFocus()

"""A session's receipt in a line, which opens to the whole of it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from picker.gui.kit.layouts import column, row
from picker.gui.kit.text import Fields
from picker.gui.kit.widgets import Chip, ElidedLabel, button
from picker.sessions.receipt import Receipt, cost_in_words
from picker.text import counted, dollars


class ReceiptLine(QWidget):
    budget_asked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.summary, self.fields = ElidedLabel(), Fields(name_width=96)
        self.raising = button("Raise the budget", self.budget_asked.emit, "link")
        self._toggle = Chip("The whole receipt", "chevron-right", self._open_or_close)
        line = row((self.summary, 1), self.raising, self._toggle, spacing=2)
        self.setLayout(column(line, self.fields, margins=(20, 0, 12, 4), spacing=0))
        self.fields.hide()

    def show_receipt(self, receipt: Receipt, *, only_if_spent: bool = False) -> None:
        usage, budget = receipt.usage, receipt.budget
        is_spent = budget is not None and receipt.spent >= budget
        cost = cost_in_words(usage) if usage.known_cost or usage.cost is not None else "cost unknown"
        parts = [
            cost if budget is None else f"{dollars(receipt.spent)} of {dollars(budget)} spent",
            counted(usage.input_tokens + usage.output_tokens, "token"),
            counted(usage.requests, "request"),
            receipt.answered_by and f"answered by {', '.join(receipt.answered_by)}",
        ]
        self.summary.set_text(" · ".join(part for part in parts if part), "warning" if is_spent else "dim")
        self.fields.set_fields(receipt.fields().items())
        self.raising.setVisible(is_spent)
        self.setVisible(is_spent if only_if_spent else bool(usage.requests) or budget is not None)

    def _open_or_close(self) -> None:
        self.fields.setVisible(self.fields.isHidden())
        self._toggle.set_icon("chevron-right" if self.fields.isHidden() else "chevron-down")

"""Asking for a budget."""

import math
from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from picker.errors import PickerError
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.widgets import label
from picker.text import dollars


def budget_box(budget: float | None, placeholder: str) -> QLineEdit:
    box = QLineEdit("" if budget is None else str(budget).removesuffix(".0"), placeholderText=placeholder)
    box.setAccessibleName("Budget")
    return box


def budget_in(box: QLineEdit, above: float = 0) -> float | None:
    if not (text := box.text().strip()):
        return None
    try:
        budget = float(text.removeprefix("$"))
    except ValueError:
        budget = math.nan
    if not above < budget < math.inf:
        raise PickerError(
            f"A budget is a number of US dollars above {dollars(above)}, such as {above + 2.5:.2f}."
        )
    return budget


class BudgetDialog(Sheet):
    def __init__(
        self,
        parent: QWidget,
        budget: float | None,
        choose: Callable[[float | None], object],
        spent: float | None = None,
    ) -> None:
        """`spent` is for a session that has begun."""
        super().__init__(parent, "Budget", 420)
        self.amount = budget_box(budget, "As the project says" if spent is None else "As it is")
        so_far = (
            ""
            if spent is None
            else f" It has spent {dollars(spent)}. The new budget holds from its next message."
        )
        text = f"The most that the session and its tasks may spend, in US dollars.{so_far}"

        async def set_it() -> None:
            choose(budget_in(self.amount, spent or 0))

        self.body.addWidget(label(text, "dim", wrap=True))
        self.body.addWidget(self.amount)
        self.add_button("Cancel", self.reject)
        self.add_button("Set", lambda: self.attempt(set_it), primary=True)
        self.present()
        self.amount.setFocus()
        self.amount.selectAll()

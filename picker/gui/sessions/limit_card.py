"""The card that a session shows when it has hit a limit, with where it can carry on."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame

from picker.gate.request import Request
from picker.gui.dialogs.launch import Option, Options
from picker.gui.home.budget import BudgetDialog
from picker.gui.home.row_painter import RowContent, row_content
from picker.gui.kit.layouts import Flow, column, row
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, button, label
from picker.sessions.limits import Detour, Limit
from picker.state.snapshot import Snapshot
from picker.text import dollars, sentence

_MOST_ROWS = 3
_AROUND_THE_ROWS = 150  # pixels


class LimitCard(QFrame):
    chosen = Signal(Request, object)  # and the Plan that its row showed
    models_asked = Signal()

    def __init__(self, snapshot: Snapshot, limit: Limit, spent: float, *, names_cause: bool) -> None:
        super().__init__()
        self.setObjectName("card")
        self.setAccessibleName(limit.headline)
        self.limit, self._spent = limit, spent
        self.options = Options([_option(snapshot, detour) for detour in limit.detours[:_MOST_ROWS]])
        for signal in (self.options.picked, self.options.entered):
            signal.connect(self._choose)
        title = row((ElidedLabel(limit.headline, "warning", 13, 600), 1), Chip("Dismiss", "close", self.hide))
        words = column(title, margins=(16, 0, 6, 0), spacing=0)
        if names_cause:
            words.addWidget(ElidedLabel(sentence(limit.stall.cause)))
        self._explanation, self._actions = label(self._hint(), "small", wrap=True), self._buttons()
        words.addWidget(self._explanation)
        buttons = row(self._actions, margins=(16, 0, 12, 0))
        self.setLayout(column(words, self.options, buttons, margins=(1, 8, 1, 12), spacing=6))
        self.options.setVisible(bool(limit.detours))

    def offers(self, limit: Limit | None) -> bool:
        """Whatever the cause's words, which may differ with each of an agent's retries."""
        return limit is not None and limit._replace(stall=self.limit.stall) == self.limit

    def fit(self, room: int) -> None:
        """In a low window only the headline and the list stay, and half a row shows that the list goes on."""
        count, height = len(self.options.options), self.options.row_height
        is_low = count > 0 and room < scaled(_AROUND_THE_ROWS) + count * height
        self.options.setFixedHeight(int(height * (min(count, 1.5) if is_low else count)))
        self._actions.setHidden(is_low)
        self._explanation.setHidden(is_low and not self.limit.again.stop_first)

    def _hint(self) -> str:
        again = self.limit.again
        history = (
            "its agent is stopped and resumed with its history"
            if again.stop_first
            else "the history goes along"
        )
        if again.budget:
            return f"When you raise it, {history}." if again.stop_first else "Raise it to carry on."
        if self.limit.detours:
            return f"Nothing moves until you choose one; {history}."
        return "No other route or model can take this session now."

    def _buttons(self) -> Flow:
        again = self.limit.again
        if again.budget:
            raising = button(
                f"Raise to {dollars(again.budget)}", lambda: self.chosen.emit(again, None), "primary"
            )
            return Flow(raising, button("Another amount…", self._ask_for_budget))
        other = button("Another model…", self.models_asked.emit)
        # An agent that still runs is trying again by itself.
        return (
            Flow(other)
            if again.stop_first
            else Flow(button("Try again", lambda: self.chosen.emit(again, None)), other)
        )

    def _choose(self, position: int) -> None:
        option = self.options.options[position]
        self.chosen.emit(option.request, option.shown)

    def _ask_for_budget(self) -> None:
        again = self.limit.again
        BudgetDialog(
            self,
            again.budget,
            lambda budget: self.chosen.emit(replace(again, budget=budget), None),
            self._spent,
        )


def _option(snapshot: Snapshot, detour: Detour) -> Option:
    model, plan = row_content(snapshot, detour.entry), detour.plan
    route = plan.paid_by if plan.payer == "login" else snapshot.label(plan.provider)
    where = " · ".join(filter(None, [route, None if plan.payer == "login" else model.price]))
    content = RowContent(
        model.title,
        where,
        model.maker,
        badge="same model" if detour.is_same_model else "",
        problem=f"Leaves this computer: {where}" if detour.leaves_computer else "",
        is_alarming=detour.leaves_computer,
        cure="Carry on",
    )
    return Option(content, detour.request, plan)

"""Setting a comparison up: the prompt, each choice's agent and level, and one budget."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QFrame, QPlainTextEdit, QWidget

from picker.agents.registry import AGENT_NAMES
from picker.catalog.abilities import CHAT
from picker.gate.plan import Plan, summary_lines
from picker.gate.preview import Preview, preview
from picker.gate.request import Request
from picker.gui.data.choice import Choice
from picker.gui.home.budget import budget_box, budget_in
from picker.gui.home.row_painter import model_name
from picker.gui.kit.layouts import Flow, column, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, label, on_click
from picker.sessions.compare import FEWEST, MOST
from picker.state.snapshot import ALL_ABILITIES
from picker.text import sentence

Start = Callable[[list[Request], list[Plan | None]], Awaitable[object]]


class ChoiceCard(QFrame):
    """One model, with an agent and a level of its own."""

    def __init__(self, choice: Choice, request: Request, changed: Callable[[], object]) -> None:
        super().__init__()
        self.setObjectName("card")
        self._choice, self._changed = choice, changed
        self._name, self.about = ElidedLabel(colour="text", size=13, weight=600), ElidedLabel()
        self.agent, self.level = (
            Chip("Agent", "terminal", self._open_agents),
            Chip("Thinking", "gauge", self._open_levels),
        )
        self.copy, self.remove = Chip("Try this model once more", "plus"), Chip("Leave this one out", "close")
        self._chips = Flow(self.agent, self.level)
        names = column(self._name, self.about, spacing=0)
        top = row((names, 1), self.copy, self.remove, spacing=0)
        self.setLayout(column(top, self._chips, margins=(14, 8, 8, 10), spacing=6))
        # The composer's agent may not be able to run every model that is pinned.
        self._show(request if self._preview(request).plan else replace(request, agent=None))

    def _preview(self, request: Request) -> Preview:
        return preview(self._choice.live.snapshot, self._choice.project, request)

    def _show(self, request: Request) -> None:
        self.shown = shown = self._preview(request)
        level = shown.plan.thinking if shown.plan else None
        self.request = replace(request, agent=shown.agent, thinking=level or "default")
        self._name.set_text(model_name(shown.entry) if shown.entry else request.model or "")
        if shown.plan:
            snapshot = self._choice.live.snapshot
            bill = summary_lines(snapshot, replace(shown.plan, budget=None), narrow=True)[1]
            self.about.set_text(f"{snapshot.label(shown.plan.provider)} · {bill}", "dim")
        else:
            self.about.set_text(sentence(shown.obstacle.why) if shown.obstacle else "", "warning")
        self.agent.set_value(ALL_ABILITIES[shown.agent].label)
        self.level.set_value(level or "default")
        self.level.setVisible(bool(shown.levels))
        self._chips.arrange()

    def _choose(self, request: Request) -> None:
        self._show(request)
        self._changed()

    def _open_agents(self) -> None:
        requests = [replace(self.request, agent=name) for name in AGENT_NAMES]
        items = [
            Item(
                ALL_ABILITIES[name].label,
                partial(self._choose, request) if self._preview(request).plan else None,
                name == self.request.agent,
            )
            for name, request in zip(AGENT_NAMES, requests, strict=True)
        ]
        open_menu(self.agent, items)

    def _open_levels(self) -> None:
        request = self.request
        items = [
            Item(
                sentence(level),
                partial(self._choose, replace(request, thinking=level)),
                level == request.thinking,
            )
            for level in ("default", *self.shown.levels)
        ]
        open_menu(self.level, items)


class CompareDialog(Sheet):
    def __init__(
        self, parent: QWidget, choice: Choice, models: Sequence[str], prompt: str, start: Start
    ) -> None:
        """It begins with what the composer shows. One model alone is tried twice."""
        super().__init__(parent, "Try side by side", 560)
        self._choice, self._start = choice, start
        self.prompt = QPlainTextEdit(
            prompt, placeholderText="What should each of them do?", tabChangesFocus=True
        )
        self.prompt.setAccessibleName("Prompt")
        self.prompt.setFixedHeight(scaled(72))
        self.cards: list[ChoiceCard] = []
        self._column = column()
        self.budget = budget_box(choice.request.budget, "As the project says")
        self.budget.setFixedWidth(scaled(150))
        self._note = label("", "small", wrap=True)
        self.body.addWidget(self.prompt)
        self.body.addLayout(self._column)
        self.body.addLayout(row((label("One budget for all, $", "dim", wrap=True), 1), self.budget))
        self.body.addWidget(self._note)
        self.add_button("Cancel", self.reject)
        self.add_button("Start all", lambda: self.attempt(self._begin), primary=True)
        given = choice.request
        shared = Request(
            agent=given.agent, thinking=choice.thinking, payer=choice.payer, read_only=given.read_only
        )
        for model in models if len(models) >= FEWEST else [*models] * FEWEST:
            self._add(replace(shared, model=model))
        self._refresh()
        self.prompt.setFocus()

    def _add(self, request: Request, position: int = MOST) -> None:
        card = ChoiceCard(self._choice, request, self._refresh)
        on_click(card.copy, partial(self._copy, card))
        on_click(card.remove, partial(self._remove, card))
        self.cards.insert(position, card)
        self._column.insertWidget(self.cards.index(card), card)

    def _copy(self, card: ChoiceCard) -> None:
        self._add(card.request, self.cards.index(card) + 1)
        self._refresh()

    def _remove(self, card: ChoiceCard) -> None:
        self.cards.remove(card)
        card.hide()
        card.deleteLater()
        self._refresh()

    def _refresh(self) -> None:
        for card in self.cards:
            card.copy.setVisible(len(self.cards) < MOST)
            card.remove.setVisible(len(self.cards) > FEWEST)
            card.show()
        self._note.setText(
            "Each coding agent works in a worktree of the last commit, without your uncommitted changes, "
            "and asks for permission in a terminal of its own."
        )
        self._note.setVisible(any(card.request.agent != CHAT for card in self.cards))
        self.present()

    async def _begin(self) -> None:
        shared = partial(replace, prompt=self.prompt.toPlainText(), budget=budget_in(self.budget))
        await self._start(
            [shared(card.request) for card in self.cards], [card.shown.plan for card in self.cards]
        )

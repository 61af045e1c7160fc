"""The launch dialog: why a start was refused and what to start instead, or the plan for review."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QWidget

from picker.agents.registry import READ_ONLY_AGENTS
from picker.catalog.abilities import CHAT
from picker.catalog.enrichment import Entry
from picker.errors import Cure, Refusal
from picker.gate.choices import whereabouts
from picker.gate.plan import Plan
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.gui.dialogs.refusal_words import refusal_words
from picker.gui.home.budget import BudgetDialog
from picker.gui.home.cures import CURE_LABELS, subject_of
from picker.gui.home.row_painter import ROW_HEIGHT, RowContent, columns, paint_content, row_content
from picker.gui.kit.layouts import column, laid_out
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import text_painter
from picker.gui.kit.sheet import Sheet
from picker.gui.kit.text import Fields, TextBlock
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import frame, label
from picker.state.projects import Project
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import truncate_name

_TITLES = {
    "invalid_request": "This cannot be launched",
    "project_not_available": "That folder is not there",
    "entry_not_found": "There is no such preset",
    "model_required": "Choose a model",
    "model_system_only": "That is not a model to launch",
    "model_not_allowed": "This project does not allow that model",
    "read_only_needs_claude": f"Read-only needs {READ_ONLY_AGENTS}",
    "agent_not_installed": "That agent is not installed",
    "agent_cannot_start": "That agent does not start",
    "policy_denied": "The policy does not allow that",
    "provider_disabled": "That provider is turned off",
    "api_key_not_found": "That provider needs a key",
    "models_unavailable": "The provider is not answering",
    "model_not_offered": "That model cannot run",
    "thinking_not_offered": "The model does not take that thinking level",
    "budget_exceeded": "The budget is spent",
    "route_changed": "The route has changed",
}
# Where the likeliest cure says more than the code does.
_TITLES_BY_CURE: dict[Cure, str] = {
    "add_provider": "No provider is set up for it",
    "add_key": "The provider needs a working key",
    "declare": "That model must be declared",
    "unroute": "An override is in the way",
    "use_chat": "This agent cannot use that model",
}
_CURE_BUTTONS = CURE_LABELS | {
    "declare": "Declare models",
    "allow": "Allow it in this project",
    "unroute": "Remove the override",
}
# Enter never loosens a project's rules, swaps the agent, or changes who is paid.
_NEVER_FILLED = ("allow", "use_chat", "unroute")
_MOST_ROWS_SHOWN = 4
_STAKES_HEIGHT = 17


class Stakes(NamedTuple):
    """What choosing a row would mean, beyond its model."""

    payer: str
    place: str
    colour: str


class Option(NamedTuple):
    content: RowContent
    request: Request
    shown: Plan | None = None
    stakes: Stakes | None = None


class Options(PaintedList):
    def __init__(self, options: list[Option]) -> None:
        super().__init__("Choices", ROW_HEIGHT + (_STAKES_HEIGHT if options and options[0].stakes else 0))
        self.options = options
        self.set_count(len(options))  # with no current row, so that Enter launches nothing that nobody chose
        # Half a row more shows that the list goes on.
        self.setFixedHeight(int(self.row_height * min(len(options), _MOST_ROWS_SHOWN + 0.5)))

    def row_text(self, row: int) -> str:
        option = self.options[row]
        return ", ".join([option.content.spoken(), *(option.stakes[:2] if option.stakes else ())])

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        paint_content(painter, rect, self.options[row].content)
        if stakes := self.options[row].stakes:
            text, y, right = text_painter(12), rect.top() + scaled(ROW_HEIGHT + 3), rect.width() - 16
            left = columns(rect.width()).name
            x = text.draw(painter, stakes.place, left, y, right - left, stakes.colour)
            text.draw(painter, f" · {stakes.payer}", x, y, right - x, "dim")


class RefusalDialog(Sheet):
    chosen = Signal(Request, object)  # and the Plan that its row showed
    budget_raised = Signal(object)
    cure_asked = Signal(str, str)  # the cure, and the provider or model that it is for

    def __init__(
        self,
        parent: QWidget,
        snapshot: Snapshot,
        project: Project,
        request: Request,
        refusal: Refusal,
        resumed: Plan | None = None,
    ) -> None:
        title = _TITLES_BY_CURE.get(refusal.cures[0]) if refusal.cures else None
        super().__init__(parent, title or _TITLES.get(refusal.code, _TITLES["invalid_request"]), 620)
        self._request = request
        shown = preview(snapshot, project, request, resumed)
        self._model_id = shown.entry.id if shown.entry else ""
        self.refusal = refusal
        agent = ALL_ABILITIES.get(refusal.agent or request.agent or "")
        asked = (
            truncate_name(request.model or refusal.model or ""),
            request.thinking and f"{request.thinking} thinking",
            agent and agent.label,
            project.name,
        )
        self.reason = TextBlock(refusal_words(snapshot, request, refusal, shown))
        self.body.addWidget(self.reason)
        if any(asked[:2]):
            self.body.addWidget(label(f"Asked for {' · '.join(filter(None, asked))}", "small", wrap=True))
        self.options = Options(_options(snapshot, project, request, refusal, resumed, self._model_id))
        if self.options.options:
            self.body.addWidget(label("LAUNCH INSTEAD", "heading"))
            self.body.addWidget(laid_out(frame("card"), column(self.options, margins=(0, 5, 0, 5))))
            self.options.picked.connect(self._choose)
            self.options.entered.connect(self._choose)
            self.options.moved.connect(self._offer_launch)
        self.add_button("Cancel", self.reject)
        self.cures = {
            cure: self.add_button(
                _CURE_BUTTONS[cure], self._curing(cure), primary=n == 0 and cure not in _NEVER_FILLED
            )
            for n, cure in reversed(list(enumerate(refusal.cures)))
            if not (resumed and cure == "use_chat")
        }
        if refusal.code == "budget_exceeded" and resumed:
            self.add_button(
                "Raise the budget",
                lambda: self._ask_for_budget(request.budget or resumed.budget),
                primary=True,
            )
        self.launch = self.add_button("Launch", lambda: self._choose(self.options.current()))
        self.launch.hide()
        self.present()
        (self.options if self.options.options else self).setFocus()

    def _ask_for_budget(self, budget: float | None) -> None:
        BudgetDialog(self, budget, self.budget_raised.emit).accepted.connect(self.accept)

    def _offer_launch(self) -> None:
        self.fill_button(self.launch)
        self.launch.show()

    def _curing(self, cure: Cure) -> Callable[[], None]:
        def ask() -> None:
            self.accept()
            if cure == "use_chat":
                self.chosen.emit(
                    replace(self._request, agent=CHAT, model=self._model_id, preset=None, worktree=False),
                    None,
                )
            else:
                provider = self.refusal.provider or ""
                # A name that no list has can still be declared.
                model_id = self._model_id or f"{provider}:{self._request.model or ''}"
                self.cure_asked.emit(cure, subject_of(cure, model_id, provider))

        return ask

    def _choose(self, row: int) -> None:
        if self.is_open:
            self.accept()
            option = self.options.options[row]
            self.chosen.emit(option.request, option.shown)


def _options(
    snapshot: Snapshot,
    project: Project,
    request: Request,
    refusal: Refusal,
    resumed: Plan | None,
    model_id: str,
) -> list[Option]:
    if refusal.code == "thinking_not_offered":
        levels = ("default", *refusal.choices)
        return [
            Option(RowContent(level, "thinking level"), replace(request, thinking=level)) for level in levels
        ]
    if refusal.code == "entry_not_found":
        return [Option(RowContent(name, "preset"), replace(request, preset=name)) for name in refusal.choices]
    if preset := project.rules.presets.get(request.preset or ""):
        # A model takes the preset's place, but never with more rights than it had.
        request = replace(request, thinking=preset.thinking, read_only=request.read_only or preset.read_only)
    choices = [(refusal.agent or request.agent, choice) for choice in refusal.choices]
    if refusal.code == "read_only_needs_claude" and model_id and not resumed:
        choices = [(name, model_id) for name, able in ALL_ABILITIES.items() if able.offers_read_only]
    options = []
    for agent, choice in choices:
        asked = replace(request, model=choice, agent=agent, preset=None, route=None)
        shown = preview(snapshot, project, asked, resumed)
        entry, plan = shown.entry, shown.plan
        if entry and plan:
            content = row_content(snapshot, entry)
            content = (
                content._replace(badge="default thinking")
                if plan.thinking != request.thinking != "default"
                else content
            )
            if refusal.code == "read_only_needs_claude":
                content = content._replace(badge=f"in {ALL_ABILITIES[plan.agent].label}")
            options.append(
                Option(
                    content,
                    replace(asked, thinking=plan.thinking or "default"),
                    plan,
                    _stakes(snapshot, entry, plan),
                )
            )
    return options


def _stakes(snapshot: Snapshot, entry: Entry, plan: Plan) -> Stakes:
    where, provider = whereabouts(snapshot, entry), snapshot.label(plan.provider)
    payers = {
        "login": f"uses your {plan.paid_by}",
        "key": f"paid to {provider}",
        "none": "nobody is paid" if entry.facts.local else "no key",
    }
    if not where or where.machine:
        return Stakes(payers[plan.payer], "Leaves this computer", "warning")
    if entry.facts.local:
        return Stakes(payers[plan.payer], "Stays on this computer", "good")
    return Stakes(payers[plan.payer], "To a local server", "dim")  # which may be a gateway


class PlanDialog(Sheet):
    def __init__(self, parent: QWidget, fields: Mapping[str, str], *, has_changed: bool = False) -> None:
        super().__init__(parent, _TITLES["route_changed"] if has_changed else "Ready to launch", 620)
        if has_changed:
            self.body.addWidget(
                TextBlock("It would no longer go where the window said. This is the plan now.")
            )
        self.fields = Fields(fields.items())
        self.body.addWidget(laid_out(frame("card"), column(self.fields, margins=(14, 10, 14, 10))))
        self.add_button("Cancel", self.reject)
        self.launch = self.add_button("Launch", self.accept, primary=True)
        self.present()
        self.launch.setFocus()

"""The chosen model: its facts and where each is from, its routes, and who can run it."""

from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from picker.agents.registry import AGENT_NAMES
from picker.catalog.enrichment import Entry
from picker.catalog.facts import Facts
from picker.gui.data.choice import Choice
from picker.gui.kit.layouts import column, scrolling
from picker.gui.kit.text import Field, Fields, TextBlock
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import ElidedLabel, label
from picker.state.explanations import prices, route_label
from picker.state.snapshot import ALL_ABILITIES, Snapshot

# Laying out text is slower than a keystroke, so the pane follows the list a moment behind.
_SETTLE_MILLISECONDS = 40


def _yes_or_no(value: bool | None) -> str | None:
    return None if value is None else "yes" if value else "no"


_FACTS: dict[str, Callable[[Facts], str | None]] = {
    "Context": lambda facts: f"{facts.context:,} tokens" if facts.context else None,
    "Output": lambda facts: f"{facts.max_output:,} tokens" if facts.max_output else None,
    "Price / 1M": prices,
    "Tool calling": lambda facts: _yes_or_no(facts.tools),
    "Images": lambda facts: _yes_or_no(facts.vision),
    "Thinking": lambda facts: None if facts.levels is None else ", ".join(facts.levels) or "no levels",
    "Released": lambda facts: facts.released,
}


class Details(QWidget):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._choice = choice
        self.name, self._id = TextBlock(), ElidedLabel()
        self.name.setFont(font(16, 600))
        self.facts, self.routes, self.agents = (
            Fields(name_width=92),
            Fields(name_width=92),
            Fields(name_width=92),
        )
        self._sections = QWidget()
        parts = [
            part
            for title, fields in (
                ("FACTS", self.facts),
                ("ROUTES", self.routes),
                ("WHO CAN RUN IT", self.agents),
            )
            for part in (label(title, "heading"), fields)
        ]
        for heading in parts[::2]:
            heading.setContentsMargins(0, 14, 0, 0)
        self._sections.setLayout(column(*parts, spacing=4))
        self.setLayout(
            column(
                scrolling(
                    column(self.name, self._id, self._sections, None, margins=(16, 14, 14, 14), spacing=2)
                )
            )
        )
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settling.timeout.connect(self._refresh)
        self.follow(choice)

    def follow(self, choice: Choice) -> None:
        self._choice = choice
        choice.changed.connect(self._refresh_soon, Qt.ConnectionType.UniqueConnection)
        self._refresh_soon()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh_soon(self) -> None:
        self._settling.start()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        choice = self._choice
        entry, snapshot = choice.preview.entry, choice.live.snapshot
        self._sections.setVisible(entry is not None)
        self.name.setPlainText(
            (entry.facts.name or entry.id.partition(":")[2]) if entry else "No model chosen"
        )
        self._id.set_text(
            " · ".join((entry.id, *entry.aliases)) if entry else "Its facts and routes appear here."
        )
        if entry:
            self.facts.set_fields(_fact_fields(snapshot, entry))
            self.routes.set_fields(_route_fields(snapshot, entry, choice.preview.plan is not None))
            self.agents.set_fields(self._agent_fields())

    def _agent_fields(self) -> Iterator[Field]:
        for agent in AGENT_NAMES:
            shown = self._choice.preview_with(agent)
            plan, obstacle = shown.plan, shown.obstacle
            name = ALL_ABILITIES[agent].label
            if plan:
                yield name, "yes", f"  over {plan.wire}" if plan.wire else f"  on {plan.paid_by}"
            elif obstacle:
                yield name, "no", f"  {obstacle.of_agent or obstacle.why}"


def _fact_fields(snapshot: Snapshot, entry: Entry) -> Iterator[Field]:
    sources = snapshot.inventory.sources(entry)
    for name, word in _FACTS.items():
        value = word(entry.facts)
        source = next((source for source, facts in sources if word(facts) is not None), "")
        yield (name, value, f"  {source}") if value else (name, "", "unknown")
    if entry.facts.deprecated:
        yield "Status", "deprecated", f"  {next(source for source, facts in sources if facts.deprecated)}"


def _route_fields(snapshot: Snapshot, entry: Entry, can_run: bool) -> Iterator[Field]:
    routes = snapshot.inventory.routes(entry.id)
    for other in routes:
        is_used = can_run and (other.route.provider, other.login) == (entry.route.provider, entry.login)
        yield "In use" if is_used else "Possible", route_label(snapshot, other), f"  as {other.route.model}"
    if not routes:
        yield "None", "", "nothing that is set up serves it"

"""The chosen model: its routes, its facts, how it has done here, and who can run it."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from picker.agents.registry import AGENT_NAMES
from picker.catalog.enrichment import BUILT_IN, DECLARED, LISTED, Entry
from picker.catalog.facts import Facts
from picker.catalog.makers import maker_of
from picker.gui.data.choice import Choice
from picker.gui.dialogs.keep_route import keep_route
from picker.gui.home.maker_marks import MakerMark
from picker.gui.home.row_painter import model_name
from picker.gui.kit.layouts import column, laid_out, row, scrolling
from picker.gui.kit.text import Field, Fields, TextBlock
from picker.gui.kit.theme import font
from picker.gui.kit.widgets import ElidedLabel, button, label, tip
from picker.gui.panel.routes import RouteList
from picker.gui.threads import CoalescedJob, in_background, spawn
from picker.state.context import Context
from picker.state.explanations import prices
from picker.state.model_list import trouble_of
from picker.state.snapshot import ALL_ABILITIES, Snapshot
from picker.text import counted, dollars, sentence, tokens

if TYPE_CHECKING:
    from picker.store.requests import TrackRecord

# Laying out text is slower than a keystroke, so the pane follows the list a moment behind.
_SETTLE_MILLISECONDS = 40
_NAME_WIDTH = 100


def _either(value: bool | None, yes: str, no: str) -> str | None:
    return None if value is None else yes if value else no


def _price(facts: Facts) -> str | None:
    words = prices(facts)
    if words is None or words == "free":
        return words and "Free"
    return "{} in, {} out per 1M".format(*words.split(" / "))


def _long_prompts(facts: Facts) -> str:
    return "\n".join(
        f"Over {tokens(size)}: {_price(Facts(input_price=read, output_price=written))}"
        for size, read, written, _, _ in facts.price_tiers or ()
    )


_FACTS: dict[str, Callable[[Facts], str | None]] = {
    "Context": lambda facts: f"{facts.context:,} tokens" if facts.context else None,
    "Answer limit": lambda facts: f"{facts.max_output:,} tokens" if facts.max_output else None,
    "Price": _price,
    "Long prompts": lambda facts: _long_prompts(facts) or None,
    "Tools": lambda facts: _either(facts.tools, "Calls tools", "Cannot call tools"),
    "Images": lambda facts: _either(facts.vision, "Reads images", "Text only"),
    "Thinking": lambda facts: None if facts.levels is None else sentence(", ".join(facts.levels) or "none"),
    "Release date": lambda facts: facts.released,
    "Status": lambda facts: "Deprecated" if facts.deprecated else None,
}


class Details(QWidget):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._choice = choice
        self._mark, self.name, self._id = MakerMark(), TextBlock(), ElidedLabel()
        self.name.setFont(font(16, 600))
        self.routes = RouteList(choice)
        self.always = button("", lambda: spawn(keep_route(self, self._choice)), "link")
        self.facts, self.use, self.agents = (Fields(name_width=_NAME_WIDTH) for _ in range(3))
        self.sources, self._no_route = (label("", "small", wrap=True) for _ in range(2))
        self.unused = label("Not used on this route yet.", "small", wrap=True)
        routes = column(self.routes, row(self.always, None, margins=(9, 0, 0, 0)), spacing=2)
        self._sections = laid_out(
            QWidget(),
            column(
                _section("RUNS ON", self._no_route),
                routes,
                _section("FACTS", self.facts, self.sources),
                _section("YOUR USE", self.use, self.unused),
                _section("WHO CAN RUN IT", self.agents),
                spacing=4,
            ),
        )
        head = row(
            self._mark, (column(self.name, self._id, spacing=0), 1), margins=(16, 14, 14, 0), spacing=10
        )
        self.setLayout(
            column(scrolling(column(head, self._sections, None, margins=(0, 0, 0, 14), spacing=2)))
        )
        self._refresh = CoalescedJob(self._read)
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MILLISECONDS)
        self._settling.timeout.connect(self._refresh)
        choice.live.store_changed.connect(self._refresh_soon)
        self.follow(choice)

    def follow(self, choice: Choice) -> None:
        self._choice = self.routes.choice = choice
        self.routes.show_options([])
        choice.changed.connect(self._refresh_soon, Qt.ConnectionType.UniqueConnection)
        self._refresh_soon()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh_soon(self) -> None:
        self._settling.start()

    async def _read(self) -> None:
        if not (isValid(self) and self.isVisible()):
            return
        choice = self._choice
        entry, context = choice.preview.entry, choice.live.context
        options = await choice.routes()
        figures = await in_background(_track_record, context, entry) if entry else None
        if not isValid(self) or choice is not self._choice or choice.preview.entry != entry:
            return  # the change has asked for another reading
        self._sections.setVisible(entry is not None)
        self._mark.set_maker(maker_of(entry.id) if entry else "")
        self.name.setPlainText(model_name(entry) if entry else "No model chosen")
        self._id.set_text(
            " · ".join((entry.id, *entry.aliases)) if entry else "Its facts and routes appear here."
        )
        self.routes.show_options(options)
        if entry and figures:
            self._show_routes()
            self._show_facts(choice.live.snapshot, entry)
            self.use.set_fields(_use_fields(figures, on_login=bool(entry.login)))
            self.use.setVisible(figures.requests > 0)
            self.unused.setVisible(not figures.requests)
            self.agents.set_fields(self._agent_fields())

    def _show_routes(self) -> None:
        choice, options = self._choice, self.routes.options
        obstacle = choice.preview.obstacle
        self._no_route.setText(f"{sentence(obstacle.why)}." if obstacle else "It is not in the list.")
        self._no_route.setVisible(not options)
        used = next(filter(choice.is_on, options), None)
        self.always.setVisible(bool(used and used.always and not used.is_default))
        if used and used.always:
            provider = choice.live.snapshot.label(used.entry.route.provider)
            whose = f"all {provider} models" if used.moves_provider else "it"
            self.always.setText("Always use this route" + " for its provider" * used.moves_provider)
            self.always.setToolTip(tip(f"Run {whose} this way from now on"))

    def _show_facts(self, snapshot: Snapshot, entry: Entry) -> None:
        known = {name: words for name, word in _FACTS.items() if (words := word(entry.facts))}
        self.facts.set_fields(known.items())
        self.facts.setVisible(bool(known))
        stated = snapshot.inventory.sources(entry)
        by_source: dict[str, list[str]] = {}
        for name in known:
            source = next((source for source, facts in stated if _FACTS[name](facts)), BUILT_IN)
            by_source.setdefault(source, []).append(name.lower())
        names = {
            DECLARED: "your settings",
            LISTED: f"{snapshot.label(entry.route.provider)}’s list",
            BUILT_IN: "Picker’s own table",
        }
        most = max(by_source, key=lambda source: len(by_source[source]), default=None)
        sentences = [
            f"{'' if source == most else ', '.join(facts) + ' '}from {names.get(source, source)}"
            for source, facts in sorted(by_source.items(), key=lambda said: said[0] != most)
        ]
        if unknown := [name.lower() for name in _FACTS if name not in (*known, "Status", "Long prompts")]:
            sentences.append(f"not known: {', '.join(unknown)}")
        if entry.facts.unconfirmed:
            sentences.append(
                f"{snapshot.label(entry.route.provider)} has no list, so this model is not confirmed"
            )
        self.sources.setText(" ".join(f"{sentence(words)}." for words in sentences))

    def _agent_fields(self) -> Iterator[Field]:
        snapshot, able, absent = self._choice.live.snapshot, [], []
        unable: dict[str, list[str]] = {}
        for agent in AGENT_NAMES:
            shown, name = self._choice.preview_with(agent), ALL_ABILITIES[agent].label
            if shown.plan and shown.entry and (trouble := trouble_of(snapshot, shown.entry)):
                unable.setdefault(f"{snapshot.label(shown.plan.provider)}: {trouble}", []).append(name)
            elif shown.plan:
                able.append(name)
            elif agent not in snapshot.inventory.installed:
                absent.append(name)
            elif shown.obstacle:
                unable.setdefault(shown.obstacle.of_agent or shown.obstacle.why, []).append(name)
        if able:
            yield "Ready", ", ".join(able)
        for why, names in unable.items():
            yield "Cannot", ", ".join(names), f"\n{sentence(why)}"
        if absent:
            yield "Not installed", "", ", ".join(absent)


def _track_record(context: Context, entry: Entry) -> "TrackRecord":
    return context.store.requests.track_record(*entry.route[:2], on_login=bool(entry.login))


def _section(title: str, *parts: QWidget) -> QWidget:
    return laid_out(QWidget(), column(label(title, "heading"), *parts, margins=(16, 14, 14, 0), spacing=4))


def _use_fields(figures: "TrackRecord", *, on_login: bool) -> Iterator[Field]:
    if on_login:  # its requests do not pass through Picker
        yield "Used in", counted(figures.sessions, "session")
        return
    yield "Used in", f"{counted(figures.sessions, 'session')}, {counted(figures.requests, 'request')}"
    if figures.first_token_seconds is not None:
        yield "First token", f"After {figures.first_token_seconds:.1f} s, typically"
    if figures.tokens_per_second is not None:
        yield "Speed", f"{figures.tokens_per_second:,.0f} tokens a second"
    yield "Failures", f"{figures.failures:,} of {figures.requests:,}" if figures.failures else "None"
    if figures.unpriced_requests and not figures.known_cost:
        yield "Spent", "", "Not known"
    else:
        yield "Spent", f"{'At least ' if figures.unpriced_requests else ''}{dollars(figures.known_cost)}"

"""The page of a comparison: a card for each choice, filled as its answer, diff, time and cost arrive."""

from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget
from shiboken6 import isValid

from picker.errors import UnknownSessionError
from picker.gui.changes.finishing import ask_to_discard
from picker.gui.compare.card import ContenderCard
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.banner import Banner
from picker.gui.kit.layouts import column, row
from picker.gui.kit.tabs import tab_bar
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import ElidedLabel, button, no_mnemonics, rule
from picker.gui.sessions.stored import StoredSession, load_session
from picker.gui.threads import CoalescedJob, in_background, next_frame, spawn
from picker.sessions.compare import Contender, contenders_of, spending_of
from picker.sessions.stop import stop_session

_NARROWEST_CARD = 260


class ComparePage(QWidget):
    session_opened = Signal(str)
    gone = Signal()

    def __init__(self, live: LiveSnapshot, session_ids: Sequence[str]) -> None:
        super().__init__()
        self._live, self._ids = live, session_ids
        self.cards: dict[str, ContenderCard] = {}
        self._title, self.about = ElidedLabel(colour="text", size=14, weight=600), ElidedLabel()
        self.stop_button, self.notice = button("Stop all", self._ask_to_stop), Banner()
        self.tabs = tab_bar([])
        self.tabs.setAccessibleName("Choices")
        self._grid = QGridLayout()
        self._grid.setSpacing(12)
        header = row(
            (column(self._title, self.about, spacing=0), 1), self.stop_button, margins=(20, 8, 16, 8)
        )
        body = column(self.notice, self.tabs, (self._grid, 1), margins=(16, 12, 16, 14), spacing=10)
        self.setLayout(column(header, rule(), (body, 1), spacing=0))
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._tick)
        self.tabs.currentChanged.connect(self._arrange)
        self._reload = CoalescedJob(self._read)
        live.store_changed.connect(self._store_changed)
        self._reload()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def showEvent(self, event: QShowEvent) -> None:
        self._show_whole()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _store_changed(self) -> None:
        self._reload()

    def _load(self) -> list[tuple[Contender, StoredSession]]:
        found = []
        for contender in contenders_of(self._live.context, self._ids):
            with suppress(UnknownSessionError):
                found.append((contender, load_session(self._live.context, contender.session.id)))
        return found

    async def _read(self) -> None:
        found = {
            contender.session.id: (contender, stored) for contender, stored in await in_background(self._load)
        }
        for session_id, state in found.items():
            if not isValid(self):
                return
            if session_id in self.cards:
                self.cards[session_id].show_contender(*state)
            else:
                self._add(ContenderCard(self._live, *state))
                await next_frame()
        if isValid(self):
            for session_id in self.cards.keys() - found.keys():
                self.tabs.removeTab(list(self.cards).index(session_id))
                self.cards.pop(session_id).deleteLater()
                self._arrange()
            if self.cards:
                self._show_whole()
            else:
                self.gone.emit()

    def _add(self, card: ContenderCard) -> None:
        card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        card.opened.connect(self.session_opened)
        if card.changes:
            card.changes.changed.connect(self._show_whole)
        self.cards[card.contender.session.id] = card
        self.tabs.addTab("")
        names = [each.name.text() for each in self.cards.values()]
        for position, name in enumerate(names):  # one model may run on several agents or levels
            self.tabs.setTabText(
                position, no_mnemonics(f"{position + 1}. {name}" if names.count(name) > 1 else name)
            )
        self._arrange()

    def _arrange(self) -> None:
        """All in a row, or two by two, or else one at a time."""
        room, count = self.width() // scaled(_NARROWEST_CARD), len(self._ids)
        across = count if room >= count else min(room, 2)
        self.tabs.setVisible(across < 2)
        for position, card in enumerate(self.cards.values()):
            self._grid.addWidget(card, *divmod(position, across) if across > 1 else (0, 0))
            card.setVisible(across > 1 or position == self.tabs.currentIndex())

    def _show_whole(self) -> None:
        contenders = [card.contender for card in self.cards.values()]
        if not contenders:
            return
        waiting = sum(not contender.finished for contender in contenders)
        progress = f"{len(contenders) - waiting} of {len(contenders)} finished" if waiting else "All finished"
        self._title.set_text(contenders[0].session.title)
        self.about.set_text(" · ".join(filter(None, [progress, spending_of(contenders)])))
        self.stop_button.setVisible(any(contender.session.is_live for contender in contenders))
        kept = next((card for card in self.cards.values() if card.is_merged), None)
        said = f"{kept.name.text()} has been merged." if kept and self._others() else ""
        self.notice.say(said, "", "Discard the others…", self._discard_others)
        if not (waiting and self.isVisible()):
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def _tick(self) -> None:
        for card in self.cards.values():
            card.show_figures()

    def _others(self) -> list[str]:
        return [
            session_id for session_id, card in self.cards.items() if card.has_worktree and not card.is_merged
        ]

    def _discard_others(self) -> None:
        def read_all() -> None:
            for card in self.cards.values():
                if card.changes:
                    card.changes.reader.read_now()

        spawn(ask_to_discard(self, self._live.context, self._others(), read_all))

    def _ask_to_stop(self) -> None:
        async def stop_all() -> None:
            for session_id in list(self.cards):
                await in_background(stop_session, self._live.context, session_id)

        text = "What they are doing is cut short. Their answers and the files that they have changed stay."
        if all(card.contender.finished for card in self.cards.values()):
            spawn(stop_all())
        else:
            confirm(self, "Stop all of them?", text, "Stop all", stop_all)

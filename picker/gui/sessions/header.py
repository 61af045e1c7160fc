"""The top of a session's page: its title, state and receipt, Stop, and the menu of actions."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from picker.catalog.abilities import CHAT
from picker.gate.request import Request
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.data.running_chats import RunningChats
from picker.gui.dialogs.confirm import confirm
from picker.gui.kit.layouts import column, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, button
from picker.gui.sessions.marks import mark_of
from picker.gui.sessions.receipt_line import ReceiptLine
from picker.gui.sessions.session_actions import RenameDialog, raise_terminal, session_items
from picker.gui.sessions.stored import StoredSession
from picker.gui.threads import in_background, spawn
from picker.sessions.resume import request_like
from picker.sessions.stop import stop_session
from picker.state.snapshot import ALL_ABILITIES

_ROOM_FOR_WORDS = 520


class SessionHeader(QWidget):
    launched_again = Signal(Request)
    budget_asked = Signal()
    comparison_asked = Signal(list)  # the ids of the sessions that it runs beside, and its own

    def __init__(self, live: LiveSnapshot, chats: RunningChats, stored: StoredSession) -> None:
        super().__init__()
        self._live, self._chats = live, chats
        self._session, self._plan = stored.session, stored.plan
        self._first = next((m for m in stored.messages if m.role in ("user", "unsent")), None)
        self._state, self._has_terminal = stored.activity.state, stored.has_terminal
        self._title = ElidedLabel(colour="text", size=14, weight=600)
        self.state, self.about = ElidedLabel(weight=600, fits_text=True), ElidedLabel()
        self.terminal = Chip("Show terminal", "terminal", self.show_terminal, plain=True)
        # Up here, a second click that was meant for Send cannot land on it.
        self.stop_button = button("Stop", self.stop)
        self.more = Chip("Session actions", "more", self._open_actions)
        self.receipt = ReceiptLine()
        self.receipt.budget_asked.connect(self.budget_asked)
        names = column(self._title, row(self.state, (self.about, 1), spacing=4), spacing=0)
        compared = list(stored.plan.compared)
        self.comparison = Chip(
            "Side by side", "columns", lambda: self.comparison_asked.emit(compared), plain=True
        )
        line = row(
            (names, 1), self.comparison, self.terminal, self.stop_button, self.more, margins=(20, 8, 12, 8)
        )
        self.setLayout(column(line, self.receipt, spacing=0))

    @property
    def is_busy(self) -> bool:
        return self._session.is_live or self._session.id in self._chats.running

    @property
    def _keeps_its_budget(self) -> bool:
        """An agent takes a new budget only when it is resumed, as the card of a spent one offers."""
        return self._plan.agent != CHAT and self._session.is_live

    def show_stored(self, stored: StoredSession) -> None:
        self._session, self._plan = session, plan = stored.session, stored.plan
        self._state, self._has_terminal = stored.activity.state, stored.has_terminal
        mark = mark_of(session, self._state)
        self._title.set_text(session.title)
        self.state.set_text(mark.word, mark.text_colour)
        self.state.setVisible(bool(mark.word))
        about = [ALL_ABILITIES[plan.agent].label, stored.place]
        if plan.agent != CHAT:
            about.append(plan.model or "its own model")
        self.about.set_text(" · " * bool(mark.word) + " · ".join(about))
        self.receipt.show_receipt(stored.receipt, only_if_spent=plan.agent != CHAT)
        if self._keeps_its_budget:
            self.receipt.hide()  # with its link to a larger one
        self.stop_button.setVisible(self.is_busy)
        self._show_terminal_chip()

    def rename(self) -> None:
        RenameDialog(self, self._live.context, self._session)

    def show_terminal(self) -> None:
        if self._has_terminal:
            raise_terminal(self._live.context, self._session)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_terminal_chip()

    def _show_terminal_chip(self) -> None:
        self.terminal.set_value("Show terminal" if self.width() >= scaled(_ROOM_FOR_WORDS) else "")
        self.terminal.setVisible(self._has_terminal)
        self.comparison.set_value("Side by side" if self.terminal.value() else "")
        self.comparison.setVisible(bool(self._plan.compared))

    def stop(self) -> None:
        """A chat stops at once, and keeps what it has said. An agent may be halfway through an edit."""
        if answering := self._chats.running.get(self._session.id):
            answering.cancel()
        elif self._session.is_live and (self._plan.agent == CHAT or self._state in ("done", "error")):
            spawn(self._end_its_process())
        elif self._session.is_live:
            confirm(
                self,
                f"Stop {ALL_ABILITIES[self._plan.agent].label}?",
                "What it is doing is cut short. The files that it has changed stay, and you can resume it.",
                "Stop",
                self._end_its_process,
            )

    async def _end_its_process(self) -> None:
        await in_background(stop_session, self._live.context, self._session.id)

    def _open_actions(self) -> None:
        first = self._first
        again = (
            request_like(self._plan, first.text, first.attachments)
            if first
            else request_like(self._plan, None)
        )
        items = [
            Item("Stop", self.stop if self.is_busy else None),
            Item("Launch again", lambda: self.launched_again.emit(again)),
            Item("Budget…", None if self._keeps_its_budget else self.budget_asked.emit),
            *session_items(self, self._live.context, self._session),
        ]
        open_menu(self.more, items)

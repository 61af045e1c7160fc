"""The middle of the window: the home page, one session's, or another such as usage."""

from collections.abc import Container
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from picker.catalog.abilities import CHAT
from picker.gui.data.choice import Choice
from picker.gui.data.history import History
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.data.running_chats import RunningChats
from picker.gui.data.saved_state import SavedState
from picker.gui.home.page import Home
from picker.gui.kit.layouts import column
from picker.gui.threads import in_background, next_frame, spawn

if TYPE_CHECKING:
    from picker.gui.sessions.page import SessionPage

_USAGE, _COMPARISON = "usage", "comparison"  # in place of a session's id


class Pages(QWidget):
    page_changed = Signal()

    def __init__(
        self,
        live: LiveSnapshot,
        saved_state: SavedState,
        chats: RunningChats,
        home: Home,
        banners: list[QWidget],
    ) -> None:
        super().__init__()
        self._live, self._saved_state, self._chats, self.home = live, saved_state, chats, home
        self._wanted: str | None = None
        self.page: SessionPage | None = None
        self.other: QWidget | None = None  # a page that is neither home nor one session's
        for banner in banners:
            banner.setProperty("inset", True)
        self._column = column(*banners, (home, 1), spacing=0)
        self.setLayout(self._column)

    @property
    def choice(self) -> Choice:
        """That of the page on screen."""
        return (self.page or self.home).choice

    def show_home(self) -> None:
        self._wanted = None
        self._show(None)

    def show_other(self, other: QWidget) -> None:
        self._wanted = None
        self._show(None, other)

    def open_usage(self, history: History) -> None:
        self._wanted = _USAGE
        spawn(self._open_usage(history))

    def open_comparison(self, session_ids: list[str]) -> None:
        self._wanted = _COMPARISON
        spawn(self._open_comparison(session_ids))

    def focus_page(self) -> None:
        (self.other or (self.page or self.home).composer.prompt).setFocus()
        if self.page and self.page.agent_view and self.page.composer.isHidden():
            self.page.agent_view.setFocus()

    def open_session(self, session_id: str, *, answer_waiting: bool = False) -> None:
        """`answer_waiting` is for a chat whose last message has been left to the window to answer."""
        if answer_waiting and self.page and self.page.session.id == session_id and self._wanted == session_id:
            spawn(self._chats.pick_up(session_id))
        elif session_id != self._wanted or answer_waiting:
            self._wanted = session_id
            spawn(self._open(session_id, answer_waiting))

    def note_unsent(self) -> None:
        saved_state = self._saved_state
        saved_state.prompt = self.home.composer.prompt.text()
        if self.page:
            saved_state.drafts.pop(self.page.session.id, None)
            if text := self.page.composer.prompt.text():
                saved_state.drafts[self.page.session.id] = text

    async def forget_deleted(self, listed: Container[str]) -> bool:
        """Drops the drafts of sessions that are gone, and says whether there were any."""
        kept = (self._saved_state.drafts, self._chats.draft_files, self._chats.draft_edits)
        if not (unlisted := {key for drafts in kept for key in drafts if key not in listed}):
            return False
        # The list may be older than a session, or of another home than the login shell names.
        await self._live.environment_read()
        sessions = self._live.context.store.sessions
        gone = await in_background(lambda: [key for key in unlisted if not sessions.get(key)])
        for drafts in kept:
            for key in gone:
                drafts.pop(key, None)
        return bool(gone)

    async def _open(self, session_id: str, answer_waiting: bool) -> None:
        pages = await in_background(import_module, "picker.gui.sessions.page")
        stored = await in_background(pages.load_session, self._live.context, session_id)
        if self._wanted == session_id:
            page = pages.SessionPage(self._live, self._saved_state, self._chats, stored)
            page.gone.connect(self.show_home)
            page.header.comparison_asked.connect(self.open_comparison)
            # Building it, styling it under its parent and showing it each get a turn of their own.
            await next_frame()  # which an agent's answer takes up
            await next_frame()
            page.setParent(self)
            page.ensurePolished()
            await next_frame()
            self.style()  # PySide takes 15 ms over the first, which a change of focus would add to the showing
            await next_frame()
            if self._wanted == session_id:
                self._show(page)
            else:
                page.deleteLater()
        # Only now, so that building the page does not compete with it for the interpreter.
        if answer_waiting and stored.plan.agent == CHAT:
            await self._chats.pick_up(session_id)

    async def _open_usage(self, history: History) -> None:
        usage = (await in_background(import_module, "picker.gui.usage.page")).UsagePage(history)
        try:
            await usage.read()
        finally:
            if self._wanted == _USAGE:
                self.show_other(usage)
            else:
                usage.deleteLater()

    async def _open_comparison(self, session_ids: list[str]) -> None:
        pages = await in_background(import_module, "picker.gui.compare.page")
        if self._wanted == _COMPARISON:
            page = pages.ComparePage(self._live, session_ids)
            page.session_opened.connect(self.open_session)
            page.gone.connect(self.show_home)
            self.show_other(page)

    def _show(self, page: "SessionPage | None", other: QWidget | None = None) -> None:
        self.note_unsent()
        before, shown = self.page or self.other, page or other
        self.page, self.other = page, other
        if before:
            before.hide()
            before.deleteLater()
        self.home.setVisible(shown is None)
        if shown:
            self._column.addWidget(shown, 1)
        self.page_changed.emit()

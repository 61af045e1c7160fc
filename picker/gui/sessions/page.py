"""One session: its transcript, and a composer to carry it on, on the same model or another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QFrame, QWidget
from shiboken6 import isValid

from picker.catalog.abilities import CHAT
from picker.errors import UnknownSessionError
from picker.gate.request import Request
from picker.gui.data.choice import Choice, session_request
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.data.running_chats import RunningChats
from picker.gui.data.saved_state import SavedState
from picker.gui.dialogs.confirm import confirm
from picker.gui.home.budget import BudgetDialog
from picker.gui.home.composer import Composer
from picker.gui.home.model_list import ModelList
from picker.gui.home.model_rows import Rows
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.widgets import on_click, rule
from picker.gui.sessions.agent_view import AgentView
from picker.gui.sessions.header import SessionHeader
from picker.gui.sessions.stored import StoredSession, load_session
from picker.gui.sessions.transcript import Transcript
from picker.gui.threads import CoalescedJob, in_background, spawn
from picker.state.model_list import ListView
from picker.store.messages import Message


class SessionPage(QWidget):
    resumed = Signal(Request, object, object)  # the Plan that is shown, and what to call with the sent prompt
    launched_again = Signal(Request)
    acted = Signal(str, str)  # on a row of the model list
    gone = Signal()

    def __init__(
        self, live: LiveSnapshot, saved_state: SavedState, chats: RunningChats, stored: StoredSession
    ) -> None:
        super().__init__()
        self._live, self._saved_state, self._chats = live, saved_state, chats
        self.session, self.plan, self._receipt = stored.session, stored.plan, stored.receipt
        self._settled = 0  # no message up to this id can change any more
        self._edited: Message | None = None  # an unsent one, kept until its new wording is sent
        self.popover: QFrame | None = None
        self.choice = Choice(live, self, Path(self.plan.folder), session_request(self.plan), self.plan)

        self.header = SessionHeader(live, chats, stored)
        self.agent_view = None if self.plan.agent == CHAT else AgentView(live)
        self.transcript = self.agent_view.transcript if self.agent_view else Transcript(None)
        placeholder = "Reply" if self.plan.agent == CHAT else "A message to resume with (optional)"
        self.composer = Composer(self.choice, placeholder, [], [])
        self.composer.prompt.setPlainText(saved_state.drafts.get(self.session.id, ""))
        self.composer.setMaximumWidth(788)
        foot = row(None, (self.composer, 1000), None, margins=(16, 4, 16, 8), spacing=0)
        self.setLayout(column(self.header, rule(), (self.agent_view or self.transcript, 1), foot, spacing=0))

        self._reload = CoalescedJob(self._read)
        live.store_changed.connect(self._store_changed)
        chats.grew.connect(self._grew)
        chats.noticed.connect(self._noticed)
        self.header.budget_asked.connect(self._ask_for_budget)
        self.header.launched_again.connect(self.launched_again)
        chats.state_changed.connect(self._store_changed)
        self.composer.prompt.document().contentsChange.connect(self._end_edit_if_wiped)
        self.composer.sent.connect(self._send)
        self.transcript.unsent_acted.connect(self._act_on_unsent)
        on_click(self.composer.model, self.open_models)
        self._show(stored)
        if self.session.is_live:
            self._reload()  # it may have ended since it was read

    @property
    def is_busy(self) -> bool:
        return self.header.is_busy

    def stop(self) -> None:
        self.header.stop()

    def open_models(self) -> None:
        spawn(self._open_models())

    async def _open_models(self) -> None:
        view = ListView(self.choice.project, self.plan.agent)
        models = ModelList(
            self.choice, self._saved_state, await in_background(Rows, self._live.snapshot, view)
        )
        models.start()
        self.popover = popover = laid_out(QFrame(self, Qt.WindowType.Popup), column(models, margins=1))
        popover.setObjectName("popover")
        popover.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        popover.resize(min(600, self.width() - 32), min(380, max(200, self.transcript.height())))
        popover.move(self.composer.mapToGlobal(QPoint(0, -popover.height() - 6)))
        for signal in (models.entered, models.table.picked):
            signal.connect(popover.close)
        models.table.acted.connect(self.acted)
        popover.show()
        models.search.setFocus()

    def _store_changed(self) -> None:
        self._reload()

    async def _read(self) -> None:
        context, session_id = self._live.context, self.session.id
        after = self._settled
        try:
            stored = await in_background(load_session, context, session_id, after)
        except UnknownSessionError:
            stored = None
        if isValid(self) and after == self._settled:  # or else a removal has asked for another reading
            if stored:
                self._show(stored)
            else:
                self.gone.emit()

    def _show(self, stored: StoredSession) -> None:
        before = self.plan
        self.session, self.plan, self._receipt = stored.session, stored.plan, stored.receipt
        session, plan, messages = self.session, self.plan, stored.messages
        if before != plan:
            self.choice.follow_session(plan)
        self.header.show_stored(stored)
        self._noticed()
        if self.agent_view:
            self.agent_view.show_stored(stored)
        is_answering = self.is_busy and (plan.agent == CHAT or plan.headless)
        self.transcript.show_stored(messages, self._settled, is_answering)
        # An answer that this window is streaming comes by `_grew`, and is not read again as well.
        is_streamed = session.id in self._chats.running
        answers = (m.id for m in messages if m.role == "assistant" and (is_streamed or m.whole))
        self._settled = max(answers, default=self._settled)
        self.composer.set_button("Send" if plan.agent == CHAT else "Resume", enabled=not self.is_busy)

    def _grew(self, session_id: str, messages: list[Message]) -> None:
        if session_id == self.session.id:
            self.transcript.show_messages(messages, True)

    def _noticed(self) -> None:
        self.transcript.say_while_waiting(self._chats.passing_notices.get(self.session.id))

    def _ask_for_budget(self) -> None:
        budget = self.choice.request.budget or self.plan.budget
        BudgetDialog(self, budget, lambda chosen: self.choice.update(budget=chosen), self._receipt.spent)

    def _send(self) -> None:
        self._resume(self.composer.prompt.text(), self._edited, self.composer.prompt.clear_if_sent)

    def _resume(
        self, text: str, replaced: Message | None, then: Callable[[str | None], object] = lambda sent: None
    ) -> None:
        def on_sent(sent: str | None) -> None:
            then(sent)
            if replaced:
                spawn(self._remove(replaced))

        choice = self.choice
        if self.is_busy or (self.plan.agent == CHAT and not text.strip()):
            return
        request = replace(
            choice.request, thinking=choice.thinking or "default", prompt=text if text.strip() else None
        )
        self.transcript.scroll_to_end()
        self.resumed.emit(request, choice.preview.plan, on_sent)

    def _act_on_unsent(self, action: str, message: Message) -> None:
        prompt = self.composer.prompt
        if action == "retry":
            self._resume(message.text, message)
        elif action == "remove":
            confirm(
                self,
                "Remove this message?",
                "Its text goes for good.",
                "Remove",
                partial(self._remove, message),
            )
        else:
            if message.text not in prompt.text():
                prompt.setPlainText("\n\n".join(filter(None, [message.text, prompt.text()])))
            self._edited = message
            prompt.setFocus()

    def _end_edit_if_wiped(self, position: int, removed: int, added: int) -> None:
        """What follows an emptied or overwritten composer is a new message, and replaces none."""
        if position == 0 and added >= self.composer.prompt.document().characterCount() - 1:
            self._edited = None

    async def _remove(self, message: Message) -> None:
        await in_background(self._live.context.store.messages.remove_unsent, self.session.id, message.id)
        self._edited = None if self._edited == message else self._edited
        self._settled = min(self._settled, message.id - 1)
        self._reload()

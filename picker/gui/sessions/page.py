"""One session: its transcript, and a composer to carry it on, on the same model or another."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from picker.catalog.abilities import CHAT
from picker.errors import UnknownSessionError
from picker.gate.plan import Plan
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
from picker.gui.home.row_painter import model_name
from picker.gui.kit.banner import Banner
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.widgets import on_click, rule
from picker.gui.sessions.agent_view import AgentView
from picker.gui.sessions.find_bar import FindBar
from picker.gui.sessions.header import SessionHeader
from picker.gui.sessions.limit_card import LimitCard
from picker.gui.sessions.model_popover import ModelPopover
from picker.gui.sessions.stored import StoredSession, load_session
from picker.gui.sessions.transcript import Transcript
from picker.gui.threads import CoalescedJob, in_background, spawn
from picker.sessions.limits import limit_of
from picker.sessions.resume import sending_again
from picker.sessions.unsent import withdraw_message
from picker.state.model_list import ListView
from picker.store.messages import Message

_LEAST_BODY = 100  # pixels that a limit's card leaves to the transcript, if it can
OnSent = Callable[[str | None], object]


class SessionPage(QWidget):
    resumed = Signal(Request, object, object)  # the Plan that is shown, and what to call with the sent prompt
    launched_again = Signal(Request)
    acted = Signal(str, str)  # on a row of the model list, or a cure
    gone = Signal()

    def __init__(
        self, live: LiveSnapshot, saved_state: SavedState, chats: RunningChats, stored: StoredSession
    ) -> None:
        super().__init__()
        self._live, self._saved_state, self._chats = live, saved_state, chats
        self.session, self.plan, self._receipt = stored.session, stored.plan, stored.receipt
        self._settled = 0  # no message up to this id grows any more
        self._left_out = stored.left_out
        self._edited: Message | None = None  # it stays until its new wording is sent
        self.popover: ModelPopover | None = None
        self.find_bar: FindBar | None = None
        self.limit_card: LimitCard | None = None
        self.choice = Choice(live, self, Path(self.plan.folder), session_request(self.plan), self.plan)

        self.header = SessionHeader(live, chats, stored)
        self.agent_view = None if self.plan.agent == CHAT else AgentView(live)
        self.transcript = self.agent_view.transcript if self.agent_view else Transcript(None)
        self.transcript.is_chat = self.plan.agent == CHAT
        placeholder = "Reply" if self.plan.agent == CHAT else "A message to resume with (optional)"
        self.composer = Composer(self.choice, placeholder, [], [])
        self.composer.prompt.setPlainText(saved_state.drafts.get(self.session.id, ""))
        if files := chats.draft_files.get(self.session.id):
            self.composer.tray.set_attachments(files)
        self.editing = Banner()
        if (edited := chats.draft_edits.pop(self.session.id, None)) and edited in stored.messages:
            self._begin_edit(edited)
        self._foot = column(self.editing, self.composer)
        foot = laid_out(QWidget(), self._foot)
        if self.plan.agent == CHAT:
            foot.setMaximumWidth(788)
        centred = row(None, (foot, 1000), None, margins=(16, 4, 16, 8), spacing=0)
        self._column = column(
            self.header, rule(), (self.agent_view or self.transcript, 1), centred, spacing=0
        )
        self.setLayout(self._column)
        self.setAcceptDrops(True)

        self._reload, self._reload_limit = CoalescedJob(self._read), CoalescedJob(self._read_limit)
        live.changed.connect(self._lists_changed)
        live.store_changed.connect(self._store_changed)
        chats.grew.connect(self._grew)
        chats.noticed.connect(self._noticed)
        self.header.budget_asked.connect(self._ask_for_budget)
        self.header.launched_again.connect(self.launched_again)
        chats.state_changed.connect(self._store_changed)
        chats.state_changed.connect(self._fit_composer)  # at once, so that the next Enter is not lost
        self.composer.prompt.document().contentsChange.connect(self._end_edit_if_wiped)
        self.composer.sent.connect(self._send)
        self.composer.cure_asked.connect(self.acted)
        self.composer.prompt.recalled.connect(self._edit_last)
        self.composer.files_changed.connect(self._keep_draft_files)
        self.transcript.acted.connect(self._act_on)
        self.transcript.retry_asked.connect(self._open_retries)
        on_click(self.composer.model, self.open_models)
        self._show(stored)
        if self.session.is_live:
            self._reload()  # it may have ended since it was read

    @property
    def is_busy(self) -> bool:
        return self.header.is_busy

    def stop(self) -> None:
        self.header.stop()

    def find_words(self, words: str = "") -> None:
        if self.find_bar is None:
            self.find_bar = FindBar(self.transcript, self.composer.prompt.setFocus)
            self._column.insertWidget(2, self.find_bar)
        self.find_bar.open(words)

    def open_models(self, then: Callable[[], object] | None = None) -> None:
        """`then` is for when one has been picked."""
        spawn(self._open_models(then))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.composer.dragEnterEvent(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self.composer.dropEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._edited:
            self._cancel_edit(self._edited)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_limit_card()

    def _fit_limit_card(self) -> None:
        if self.limit_card:
            composer = 0 if self.composer.isHidden() else self.composer.sizeHint().height()
            self.limit_card.fit(self.height() - self.header.height() - composer - _LEAST_BODY)

    async def _open_models(self, then: Callable[[], object] | None) -> None:
        view = ListView(self.choice.project, self.plan.agent)
        models = ModelList(
            self.choice, self._saved_state, await in_background(Rows, self._live.snapshot, view)
        )
        models.start()
        self.popover = popover = ModelPopover(self, self.choice, models)
        # Above the composer, or the card that stands in for it.
        anchor = self.limit_card if self.limit_card and self.composer.isHidden() else self.composer
        popover.resize(min(600, self.width() - 32), min(380, max(200, self.height() // 2)))
        popover.move(anchor.mapToGlobal(QPoint(0, -popover.height() - 6)))
        popover.picked.connect(lambda: then and then())
        models.table.acted.connect(self.acted)
        popover.show()
        models.search.setFocus()

    def _store_changed(self) -> None:
        self._reload()

    def _lists_changed(self) -> None:
        self._reload_limit()

    async def _read_limit(self) -> None:
        session, snapshot = self.session, self._live.snapshot
        with suppress(UnknownSessionError):
            limit = await in_background(limit_of, self._live.context, session, snapshot)
            if not isValid(self) or (self.limit_card and self.limit_card.offers(limit)):
                return
            if self.limit_card:
                self.limit_card.hide()
                self.limit_card.deleteLater()
            # A chat's transcript ends on the cause.
            card = limit and LimitCard(
                snapshot, limit, self._receipt.spent, names_cause=session.agent != CHAT
            )
            self.limit_card = card
            if card:
                card.chosen.connect(self._carry_on)
                card.models_asked.connect(
                    lambda: self.open_models(partial(self._carry_on_as_chosen, card.limit.again))
                )
                self._foot.insertWidget(0, card)
                self._fit_limit_card()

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
        self._reload_limit()
        if self.agent_view:
            self.agent_view.show_stored(stored)
        is_answering = self.is_busy and (plan.agent == CHAT or plan.headless)
        self.transcript.show_stored(messages, self._settled, is_answering)
        # An answer that this window is streaming comes by `_grew`, and is not read again as well.
        is_streamed = session.id in self._chats.running
        answers = (m.id for m in messages if m.role == "assistant" and (is_streamed or m.whole))
        self._settled = max(answers, default=self._settled)
        # A retry or an edit, here or through another door, changes messages that had settled.
        moved, self._left_out = stored.left_out ^ self._left_out, stored.left_out
        if moved and min(moved) <= self._settled:
            self._read_again_from(min(moved))
        self._fit_composer()

    def _fit_composer(self) -> None:
        is_chat = self.plan.agent == CHAT
        self.composer.setVisible(is_chat or not self.is_busy)  # a live agent is typed to in its terminal
        self.composer.set_button("Send" if is_chat else "Resume", enabled=not self.is_busy)

    def _grew(self, session_id: str, messages: list[Message]) -> None:
        if session_id == self.session.id:
            self.transcript.show_messages(messages, True)

    def _noticed(self) -> None:
        self.transcript.say_while_waiting(self._chats.passing_notices.get(self.session.id))

    def _ask_for_budget(self) -> None:
        budget = self.choice.request.budget or self.plan.budget
        BudgetDialog(self, budget, lambda chosen: self.choice.update(budget=chosen), self._receipt.spent)

    def _keep_draft_files(self) -> None:
        self._chats.draft_files[self.session.id] = self.composer.attachments

    def _send(self) -> None:
        text = self.composer.prompt.text()
        if self.is_busy or (self.plan.agent == CHAT and not (text.strip() or self.composer.attachments)):
            return
        said = Request(prompt=text if text.strip() else None, replaces=self._edited and self._edited.id)
        self._carry_on_as_chosen(self.composer.with_files(said), self.composer.clear_if_sent)

    def _carry_on_as_chosen(self, said: Request, then: OnSent = lambda sent: None) -> None:
        """On the composer's model, level and budget."""
        request = replace(
            self.choice.request,
            thinking=self.choice.thinking or "default",
            prompt=said.prompt,
            attachments=said.attachments,
            replaces=said.replaces,
            stop_first=said.stop_first,
        )
        self._carry_on(request, self.choice.preview.plan, then)

    def _carry_on(self, request: Request, shown: Plan | None, then: OnSent = lambda sent: None) -> None:
        def on_sent(sent: str | None) -> None:
            then(sent)
            if request.budget and isValid(self):
                self.choice.update(budget=request.budget)
            if request.replaces and isValid(self):
                self._read_again_from(request.replaces)

        self.transcript.scroll_to_end()
        self.resumed.emit(request, shown, on_sent)

    def _open_retries(self, anchor: QWidget) -> None:
        if prompt := self.transcript.last_prompt:
            entry, retry = self.choice.preview.entry, partial(self._act_on, "retry", prompt)
            here = f"Retry on {model_name(entry)}" if entry else "Retry"
            open_menu(
                anchor, [Item(here, retry), Item("Retry on another model…", partial(self.open_models, retry))]
            )

    def _act_on(self, action: str, message: Message) -> None:
        if action == "retry":
            self._carry_on_as_chosen(sending_again(message))
        elif action == "remove":
            remove = partial(self._remove, message)
            confirm(self, "Remove this message?", "It goes for good.", "Remove", remove)
        else:
            self._edit(message)

    def _edit_last(self) -> None:
        if self.plan.agent == CHAT and not self.is_busy and (prompt := self.transcript.last_prompt):
            self._edit(prompt)

    def _edit(self, message: Message) -> None:
        """What was being written stays, after it."""
        prompt = self.composer.prompt
        if message.text not in prompt.text():
            prompt.setPlainText("\n\n".join(filter(None, [message.text, prompt.text()])))
        if message.attachments:
            self.composer.tray.set_attachments([*message.attachments, *self.composer.attachments])
        self._begin_edit(message)
        prompt.setFocus()

    def _begin_edit(self, message: Message) -> None:
        self._edited = self._chats.draft_edits[self.session.id] = message
        what = "an unanswered message" if message.role == "unsent" else "your last message"
        self.editing.say(f"Editing {what}", "", "Cancel", partial(self._cancel_edit, message))

    def _cancel_edit(self, message: Message) -> None:
        """Only what the edit has put in the composer goes."""
        self.composer.prompt.clear_if_sent(message.text)
        if message.attachments:
            self.composer.tray.remove(message.attachments)
        self._end_edit()

    def _end_edit(self) -> None:
        self._edited = None
        self._chats.draft_edits.pop(self.session.id, None)
        self.editing.say("")

    def _end_edit_if_wiped(self, position: int, removed: int, added: int) -> None:
        """What follows an emptied or overwritten composer is a new message, and replaces no unanswered one.

        An answered one is only set aside, so its edit may start from nothing.
        """
        is_wiped = position == 0 and added >= self.composer.prompt.document().characterCount() - 1
        if is_wiped and self._edited and self._edited.role == "unsent":
            self._end_edit()

    async def _remove(self, message: Message) -> None:
        await in_background(withdraw_message, self._live.context.store, self.session.id, message.id)
        if isValid(self):
            self._read_again_from(message.id)

    def _read_again_from(self, message_id: int) -> None:
        """That message has been replaced or removed."""
        if self._edited and self._edited.id == message_id:
            self._end_edit()
        self._settled = min(self._settled, message_id - 1)
        self._reload()

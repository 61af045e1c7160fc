"""One choice of a comparison: how far it is, what it has cost, said and changed, and Keep this one."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from picker.catalog.abilities import CHAT
from picker.gui.changes.view import ChangesView, fate_of, total_of
from picker.gui.data.live_snapshot import LiveSnapshot
from picker.gui.kit.figures import short_count
from picker.gui.kit.layouts import column, laid_out, row
from picker.gui.kit.menus import Item, open_menu
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, ElidedLabel, button, restyle, rule
from picker.gui.sessions.last_answer import LastAnswer, QuestionCard, has_limit_card
from picker.gui.sessions.marks import mark_of
from picker.gui.sessions.session_actions import raise_terminal
from picker.gui.sessions.stored import StoredSession
from picker.sessions.compare import Contender
from picker.state.snapshot import ALL_ABILITIES

_SHORT_ANSWER, _SHORT_DIFF = 200, 12  # characters and rows; each leaves more of the room to the other


class ContenderCard(QFrame):
    opened = Signal(str)  # its session's id

    _stored: StoredSession
    contender: Contender

    def __init__(self, live: LiveSnapshot, contender: Contender, stored: StoredSession) -> None:
        super().__init__()
        self.setObjectName("card")
        self._context, plan = live.context, contender.plan
        self.name, self.about = ElidedLabel(colour="text", size=13, weight=600), ElidedLabel()
        self.state = ElidedLabel(weight=600, fits_text=True)
        self.figures = ElidedLabel(colour="text")
        self.question, self.answer = QuestionCard(self._show_terminal), LastAnswer()
        self.changes = None if plan.agent == CHAT else ChangesView(live, contender.session.id, has_bar=False)
        self.summary = ElidedLabel()
        self.summary.setFixedHeight(scaled(30))  # as the button, which may go
        self.keep = button("Keep this one", self._keep)
        self.more = Chip("More", "more", self._open_actions)
        head = column(
            row((self.name, 1), self.state, self.more, spacing=4),
            self.about,
            self.figures,
            margins=(16, 6, 6, 10),
            spacing=2,
        )
        self._asking = laid_out(QWidget(), row(self.question, margins=(8, 0, 8, 8)))
        self._divider = rule()
        self._body = column(self._asking, rule(), (self.answer, 1), spacing=0)
        self.answer.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.answer.setMinimumHeight(scaled(88))
        if self.changes:
            self.changes.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._body.addWidget(self._divider)
            self._body.addWidget(self.changes, 3)
            self.changes.changed.connect(self._show_work)
        foot = row((self.summary, 1), self.keep, margins=(16, 8, 8, 8), spacing=4)
        self.setLayout(column(head, (self._body, 1), rule(), foot, margins=1, spacing=0))
        self.show_contender(contender, stored)

    @property
    def has_worktree(self) -> bool:
        return self.changes is not None and self.changes.work.is_open

    @property
    def is_merged(self) -> bool:
        return self.changes is not None and self.changes.work.is_merged

    def show_contender(self, contender: Contender, stored: StoredSession) -> None:
        self.contender, self._stored = contender, stored
        plan = contender.plan
        self.name.set_text(plan.facts.name or plan.wire_model or "Its default model")
        level = plan.thinking and f"{plan.thinking} thinking"
        route = plan.paid_by if plan.payer == "login" else plan.provider
        self.about.set_text(" · ".join(filter(None, [ALL_ABILITIES[plan.agent].label, route, level])))
        self.setAccessibleName(f"{self.name.text()}, {self.about.text()}")
        self.question.show_stored(stored)
        self._asking.setVisible(not self.question.isHidden())
        # A chat's answer is shown as it arrives, as a headless one's is.
        self.answer.show_stored(
            stored._replace(plan=replace(plan, headless=plan.headless or plan.agent == CHAT))
        )
        # The ways past a limit are on its session's page.
        way_on = self._open_session if has_limit_card(stored) else None
        self.answer.problem.say(contender.problem or "", "danger", "Options…", way_on)
        self.show_figures()
        self._show_work()

    def show_figures(self) -> None:
        usage = self.contender.receipt.usage
        cost = self.contender.cost
        used = ["cost unknown" if cost == "unknown" else cost, f"{short_count(usage.tokens)} tokens"]
        self.figures.set_text(" · ".join([self.contender.duration, *(used if usage.tokens else [])]))

    def _show_work(self) -> None:
        session, state = self.contender.session, self.contender.activity.state
        mark = mark_of(session, state)
        word = "kept" if self.is_merged else "done" if state == "done" and session.state != "stopped" else ""
        self.state.set_text(word or mark.word, "good" if word else mark.text_colour)
        can_keep, is_over = bool(self.contender.answer), False
        if self.changes:
            work = self.changes.work
            has_files, is_settled = bool(work.changes.files), self.is_merged or not work.is_open
            self.changes.setVisible(has_files)
            self._divider.setVisible(has_files)
            self._body.setStretchFactor(self.answer, self._answers_share(len(work.diff.rows)))
            said = fate_of(work).partition(".")[0] if has_files and is_settled else total_of(work)
            self.summary.set_text(said if work.progress else "", "good" if self.is_merged else "dim")
            can_keep, is_over = can_keep or has_files, has_files and is_settled
        self.keep.setEnabled(can_keep)
        self.keep.setVisible(not is_over)
        restyle(self.keep, "kind", "primary" if can_keep and self.contender.finished else "")

    def _answers_share(self, diff_rows: int) -> int:
        """Of the card's height, to the diff's 3."""
        text = self.answer.text
        if len(text) < _SHORT_ANSWER and "\n" not in text and not self.contender.problem:
            return 1
        return 3 if diff_rows <= _SHORT_DIFF else 2

    def _open_session(self) -> None:
        self.opened.emit(self.contender.session.id)

    def _keep(self) -> None:
        """Where there is nothing to merge, it is the conversation that is kept."""
        if self.changes and self.changes.work.changes.files:
            self.changes.merge()
        else:
            self._open_session()

    def _show_terminal(self) -> None:
        raise_terminal(self._context, self.contender.session)

    def _open_actions(self) -> None:
        items = [Item("Open its session", self._open_session)]
        items += [Item("Show terminal", self._show_terminal)] if self._stored.has_terminal else []
        if self.changes and self.has_worktree:
            items += [
                Item("Open its worktree", self.changes.open_worktree),
                Item("Discard…", self.changes.discard),
            ]
        open_menu(self.more, items)

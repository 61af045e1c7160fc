"""The pane on the left: what waits for the person, and every session."""

from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QFrame

from picker.gui.data.history import History
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.layouts import column, row
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import fill, text_painter
from picker.gui.kit.theme import scaled
from picker.gui.kit.widgets import Chip, label

STATE_COLOURS = {"starting": "warning", "running": "good", "failed": "danger", "interrupted": "warning"}
_MOST_APPROVALS_SHOWN = 4


class SessionList(PaintedList):
    def __init__(self, history: History) -> None:
        super().__init__("Sessions", 46)
        self._history = history

    def row_text(self, row: int) -> str:
        session, _ = self._history.rows[row]
        return f"{session.title}, {session.state}, {session.agent}, {session.model or 'default model'}"

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        session, depth = self._history.rows[row]
        left, middle = 16 + 14 * depth, rect.center().y() + 1
        fill(
            painter,
            QRect(left, middle - scaled(9) - 3, 7, 7),
            STATE_COLOURS.get(session.state, "strong_border"),
            4,
        )
        room = rect.width() - left - 30
        text_painter().draw(painter, session.title, left + 16, middle - scaled(9), room)
        state = "" if session.state == "ended" else session.state
        about = (state, session.agent, (session.model or "").partition(":")[2])
        text_painter(11).draw(
            painter, " · ".join(filter(None, about)), left + 16, middle + scaled(9), room, "dim"
        )


class ApprovalList(PaintedList):
    def __init__(self) -> None:
        super().__init__("Approvals", 32)
        self.headlines: list[str] = []

    def row_text(self, row: int) -> str:
        return self.headlines[row]

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        fill(painter, rect.adjusted(6, 1, -6, -1), "selected" if row == self.hovered else "accent_wash")
        draw_icon(painter, "bolt", 12, rect.center().y() + 1, "accent")
        text_painter().draw(
            painter, self.headlines[row], 32, rect.center().y() + 1, rect.width() - 46, is_id=True
        )


class Sidebar(QFrame):
    new_asked = Signal()
    session_opened = Signal(str)
    proposal_opened = Signal(object)

    def __init__(self, history: History) -> None:
        super().__init__()
        self.setObjectName("side")
        self._history = history
        self._shown: str | None = None
        self.new = Chip("New session", "plus", self.new_asked.emit, plain=True)
        self.new.set_value("New session")
        self.approvals, self.sessions = ApprovalList(), SessionList(history)
        self._approvals_heading = label("", "heading")
        self._empty = label("What you launch appears here.", "small", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignTop)
        sessions_heading = label("SESSIONS", "heading")
        for text in (self._approvals_heading, sessions_heading, self._empty):
            text.setContentsMargins(15, 10, 12, 4)
        self.setLayout(
            column(
                row(self.new, None, margins=(10, 14, 10, 4)),
                self._approvals_heading,
                self.approvals,
                sessions_heading,
                self._empty,
                (self.sessions, 1),
                spacing=0,
            )
        )
        for signal in (self.sessions.moved, self.sessions.picked):
            signal.connect(lambda row: self.session_opened.emit(history.rows[row][0].id))
        for signal in (self.approvals.picked, self.approvals.entered):
            signal.connect(lambda row: self.proposal_opened.emit(history.pending[row]))
        history.changed.connect(self._refresh)
        self._refresh()

    def mark(self, session_id: str | None) -> None:
        self._shown = session_id
        self.sessions.place_on(self._history.positions.get(session_id or "", -1))

    def _refresh(self) -> None:
        history = self._history
        self.sessions.set_count(len(history.rows), history.positions.get(self._shown or "", -1))
        self._empty.setVisible(not history.rows)
        self.approvals.headlines = history.headlines
        self.approvals.set_count(len(history.pending))
        self.approvals.setFixedHeight(
            self.approvals.row_height * min(len(history.pending), _MOST_APPROVALS_SHOWN)
        )
        self._approvals_heading.setText(f"APPROVALS  {len(history.pending)}")
        for part in (self.approvals, self._approvals_heading):
            part.setVisible(bool(history.pending))

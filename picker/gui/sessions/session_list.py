"""The sidebar's list of sessions. A group's first row is taller, and has the group's heading above it."""

from collections.abc import Mapping
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, QRect, Signal
from PySide6.QtGui import QContextMenuEvent, QPainter

from picker.catalog.abilities import CHAT
from picker.gui.data.history import History
from picker.gui.kit.figures import short_cost, short_time
from picker.gui.kit.icons import draw_icon
from picker.gui.kit.painted_list import PaintedList
from picker.gui.kit.painting import text_painter
from picker.gui.kit.theme import scaled
from picker.gui.sessions.marks import mark_of
from picker.gui.sessions.session_rows import NEEDS_YOU, SessionRow
from picker.state.snapshot import ALL_ABILITIES
from picker.store.words import places_of

if TYPE_CHECKING:
    from picker.store.sessions import Session

_HEADING, _MORE = 30, 28


class SessionList(PaintedList):
    menu_asked = Signal(QPoint)  # for the current row, at that point of the screen

    def __init__(self, history: History) -> None:
        super().__init__("Sessions", 46)
        self.verticalHeader().setMinimumSectionSize(1)
        self._history = history
        self.rows: list[SessionRow] = []
        self._query = ""
        self._excerpts: Mapping[str, str] = {}

    def show_rows(
        self, rows: list[SessionRow], current: str | None, query: str, excerpts: Mapping[str, str]
    ) -> None:
        top = self.verticalScrollBar().value() if query == self._query else 0
        is_same, self.rows, self._query, self._excerpts = rows == self.rows, rows, query, excerpts
        if not is_same:
            heights = {
                number: self._own_height(row) + scaled(_HEADING) * bool(row.heading)
                for number, row in enumerate(rows)
                if row.heading or row.more
            }
            self.set_count(len(rows), self.row_of(current), top, heights)
        self.viewport().update()

    def row_of(self, session_id: str | None) -> int:
        return next((n for n, row in enumerate(self.rows) if session_id and row.session_id == session_id), -1)

    def session_at(self, row: int) -> "Session | None":
        return self._history.index.by_id.get(self.rows[row].session_id) if 0 <= row < len(self.rows) else None

    def row_rect(self, row: int) -> QRect:
        heading = scaled(_HEADING) * bool(self.rows[row].heading)
        return QRect(
            0,
            self.rowViewportPosition(row) + heading,
            self.viewport().width(),
            self._own_height(self.rows[row]),
        )

    def row_at(self, y: int) -> int:
        row = self.rowAt(y)
        return row if row >= 0 and y >= self.row_rect(row).top() else -1

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """A click beside the rows asks for none: its Delete would be for whichever session is open."""
        if self.current() < 0:
            return
        if event.reason() != QContextMenuEvent.Reason.Mouse:
            self.menu_asked.emit(self.viewport().mapToGlobal(self.row_rect(self.current()).center()))
        elif self.row_at(event.pos().y()) == self.current():
            self.menu_asked.emit(event.globalPos())

    def row_text(self, row: int) -> str:
        if not (session := self.session_at(row)):
            return f"Show {self.rows[row].more:,} more of {self.rows[row].group}" if self.rows else ""
        history = self._history
        activity, mark = history.activities.get(session.id), mark_of(session, history.state_of(session))
        parts = (
            *(session.title, mark.word, session.agent, session.model or "default model"),
            *(history.index.places[session.id], self._time(session), self._cost(session)),
            self._excerpts.get(session.id) or (activity and activity.question),
        )
        return ", ".join(filter(None, parts))

    def paint_row(self, painter: QPainter, rect: QRect, row: int) -> None:
        entry, session = self.rows[row], self.session_at(row)
        left, right, middle = 14 + 12 * min(entry.depth, 3), rect.width() - 14, rect.center().y() + 1
        text_left, small = left + scaled(24), text_painter(11)
        if entry.heading:
            colour = "warning" if entry.group == NEEDS_YOU else "dim"
            heading = entry.heading[:80].upper()
            text_painter(11, 600).draw(painter, heading, 15, rect.top() - scaled(11), right - 15, colour)
        if not session:
            small.draw(painter, f"Show {entry.more:,} more", text_left, middle, right - text_left, "dim")
            return
        upper, lower = middle - scaled(9), middle + scaled(9)
        mark, excerpt = mark_of(session, self._history.state_of(session)), self._excerpts.get(session.id)
        marks = partial(places_of, self._query) if self._query else None
        draw_icon(painter, mark.icon, left, upper, mark.colour)
        end = small.draw_right(painter, self._time(session), right, upper) - 6 if excerpt else right
        title = text_painter(13, 600 if entry.group == NEEDS_YOU else 400)
        title.draw(painter, session.title, text_left, upper, end - text_left, marks=marks)
        if excerpt:
            small.draw(painter, excerpt, text_left, lower, right - text_left, "dim", marks=marks)
            return
        figures = "  ".join(filter(None, [self._cost(session), self._time(session)]))
        end = small.draw_right(painter, figures, right, lower) - 6
        about = self._about(session, entry)
        if mark.is_news and entry.group != NEEDS_YOU:
            text_left = small.draw(painter, mark.word, text_left, lower, end - text_left, mark.text_colour)
            about = ["", about[0]] if small.width(f" · {about[0][:5]}…") <= end - text_left else []
        small.draw(painter, " · ".join(about), text_left, lower, end - text_left, "dim")

    def _about(self, session: "Session", entry: SessionRow) -> list[str]:
        """What matters most comes first, since the end is cut off."""
        place = [self._history.index.places[session.id]] if entry.names_place else []
        agent = ALL_ABILITIES[session.agent].label if session.agent in ALL_ABILITIES else session.agent
        model = (session.model or "").partition(":")[2].rpartition("/")[2]
        return [*place, model if session.agent == CHAT else agent]

    def _own_height(self, row: SessionRow) -> int:
        return scaled(_MORE) if row.more else self.row_height

    def _time(self, session: "Session") -> str:
        """How long a live one has been at what it does; when any other was last used."""
        activity = self._history.activities.get(session.id)
        moment = datetime.fromisoformat((activity and activity.since) or session.last_used)
        return short_time(moment, as_age=activity is not None)

    def _cost(self, session: "Session") -> str:
        totals = self._history.totals.get(session.id)
        return short_cost(totals) if totals else ""

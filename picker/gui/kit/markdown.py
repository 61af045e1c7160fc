"""A model's Markdown on screen. Only the part in sight has widgets, so a text of any length costs about its size."""

import time
from bisect import bisect_right
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QScrollArea, QWidget
from shiboken6 import isValid

from picker.gui.kit.markdown_blocks import Code, Prose
from picker.gui.kit.markdown_segments import STEP, Segment, Splitter
from picker.gui.kit.matches import count_matches, finish_layout, mark_matches, scroll_to_match
from picker.gui.threads import in_background, spawn

_GAP = 10
_ALWAYS_BUILT = 4  # the last segments, if short, so that an ordinary answer has its true height
_REST = 3  # after drawing, it leaves the window alone for this many times as long as that took
_ARRANGING = (QEvent.Type.LayoutRequest, QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Move)


class Markdown(QWidget):
    def __init__(self, area: QScrollArea) -> None:
        """`area` is what it scrolls in."""
        super().__init__()
        self._area = area
        self._splitter = Splitter()
        self._text = self._read_text = ""
        self._is_reading = self._is_arranging = False
        self._segments: list[Segment] = []
        self._settled = 0
        self._heights: list[int] = []  # with the gap; a guess, for a segment that has not been in sight
        self._tops = [0]  # of each segment, and then the end
        self._built: dict[int, Prose | Code] = {}
        self._words = ""  # that are searched for
        self._wanted_match: int | None = None  # to scroll to, once the whole text has been read
        self._match: tuple[int, int] | None = None  # the current one: its segment, and its number there
        self._resting = QTimer(self, singleShot=True)
        self._resting.timeout.connect(self._catch_up)
        area.verticalScrollBar().valueChanged.connect(self._arrange)
        area.verticalScrollBar().rangeChanged.connect(self._arrange)

    def show_text(self, markdown: str) -> None:
        """Each text begins with the one before."""
        self._text = markdown
        self._catch_up()

    def mark(self, words: str, current: int | None) -> None:
        """Marks each match in sight, and scrolls to the one of that number."""
        self._words, self._wanted_match, self._match = words, current, None
        for index in self._built:
            self._mark(index)
        self._go_to_match()

    def event(self, event: QEvent) -> bool:
        if event.type() in _ARRANGING:
            self._arrange()
        return super().event(event)

    def _catch_up(self) -> None:
        if self._is_reading or self._resting.isActive() or len(self._text) == len(self._read_text):
            return
        began, is_first = time.monotonic(), not self._read_text
        is_long = len(self._text) - self._splitter.start.at > 2 * STEP
        if is_first or not is_long:
            self._read_text = self._text[:STEP] if is_long else self._text
            self._splitter.read(self._read_text)
            self._draw(began)
        if is_long:
            self._is_reading, self._read_text = True, self._text
            spawn(self._read_in_background())

    async def _read_in_background(self) -> None:
        await in_background(self._splitter.read, self._read_text)
        if isValid(self):
            self._is_reading = False
            self._draw(time.monotonic())

    def _draw(self, began: float) -> None:
        splitter, first = self._splitter, self._settled
        before, heights = self._segments[first:], self._heights[first:]
        self._segments[first:] = fresh = splitter.settled[first:] + splitter.tail
        self._settled = len(splitter.settled)
        self._heights[first:] = heights[: len(fresh)] + [_guess(segment) for segment in fresh[len(heights) :]]
        for index in list(self._built):
            if index < first or (
                index < len(self._segments)
                and self._segments[index].language == before[index - first].language
            ):
                self._fill(index)
            else:
                self._drop(index)
        self._add_up(first)
        self._arrange()
        self._resting.start(int((time.monotonic() - began) * 1000 * _REST))
        self._go_to_match()

    def _go_to_match(self) -> None:
        within, content = self._wanted_match, self._area.widget()
        if within is None or content is None or self._is_reading or self._read_text != self._text:
            return
        self._wanted_match, self._match = None, (0, 0)
        for index, segment in enumerate(self._segments):
            if within >= 0 and (count := count_matches(segment.text, self._words)):
                self._match, within = (index, within), within - count
        index = self._match[0]
        finish_layout()
        if index not in self._built and self._segments:
            self._area.verticalScrollBar().setValue(self.mapTo(content, QPoint(0, self._tops[index])).y())
        if widget := self._built.get(index):
            scroll_to_match(self._area, _text_view(widget), self._mark(index))

    def _mark(self, index: int) -> QTextCursor | None:
        current = self._match[1] if self._match and self._match[0] == index else None
        return mark_matches(_text_view(self._built[index]), self._words, current)

    def _arrange(self, *_: object) -> None:
        """Builds what is in sight and drops the rest, keeping the view still while guesses become true heights."""
        if self._is_arranging or not self._segments:
            return
        self._is_arranging = True
        count, viewport = len(self._segments), self._area.viewport()
        is_placed = self.isVisible() and viewport.isAncestorOf(self)
        top = self.mapFrom(viewport, QPoint()).y() if is_placed else -viewport.height()
        last = range(max(0, count - _ALWAYS_BUILT), count)
        wanted, shift = {n for n in last if len(self._segments[n].text) < STEP // 3}, 0
        index = max(0, bisect_right(self._tops, top) - 1)
        y, changed = self._tops[index], count
        bottom = top + viewport.height()
        anchor = min((n for n in self._built if n >= index and self._tops[n] < bottom), default=0)
        while index < count and y < bottom + shift:
            wanted.add(index)
            grown = self._measure(index)
            shift += grown if index < anchor else 0  # what comes in from above grows upwards
            changed = min(changed, index) if grown else changed
            y, index = y + self._heights[index], index + 1
        for index in self._built.keys() - wanted:
            self._drop(index)
        self._add_up(min([changed, *(index for index in wanted if self._measure(index))]))
        for index, widget in self._built.items():
            widget.move(0, self._tops[index])
        self.setFixedHeight(self._tops[-1] - _GAP)
        self._is_arranging = False
        bar = self._area.verticalScrollBar()
        if shift and bar.value() < bar.maximum():
            bar.setValue(bar.value() + shift)

    def _measure(self, index: int) -> int:
        """Builds the segment if need be, and returns by how much it is taller than was thought."""
        if index not in self._built:
            language = self._segments[index].language
            made = Prose() if language is None else Code(language, partial(self._whole_code, index))
            self._built[index] = made
            made.setParent(self)
            made.resize(self.width(), 1)
            made.show()
            self._fill(index)
        widget = self._built[index]
        widget.resize(self.width(), widget.height())
        widget.resize(self.width(), widget.full_height())
        grown = widget.height() + _GAP - self._heights[index]
        self._heights[index] += grown
        return grown

    def _fill(self, index: int) -> None:
        widget, segment = self._built[index], self._segments[index]
        if isinstance(widget, Code):
            widget.show_text(segment.text.removesuffix("\n"))
        else:
            widget.show_text(self._splitter.with_links(segment.text), segment.number)
        if self._words:
            self._mark(index)

    def _drop(self, index: int) -> None:
        widget = self._built.pop(index)
        widget.hide()
        widget.deleteLater()

    def _add_up(self, first: int) -> None:
        del self._tops[first + 1 :]
        for height in self._heights[first:]:
            self._tops.append(self._tops[-1] + height)

    def _whole_code(self, index: int) -> str:
        segments = self._segments
        while segments[index].continues:
            index -= 1
        end = next((n for n in range(index + 1, len(segments)) if not segments[n].continues), len(segments))
        return "".join(segment.text for segment in segments[index:end]).removesuffix("\n")


def _text_view(widget: Prose | Code) -> Prose | QPlainTextEdit:
    return widget.view if isinstance(widget, Code) else widget


def _guess(segment: Segment) -> int:
    """Never much over a pixel a character, since a widget ends at 16 million."""
    lines = segment.text.count("\n") + len(segment.text) // 100
    return _GAP + min(20 * lines + 20, len(segment.text), 700 if segment.language is not None else STEP)

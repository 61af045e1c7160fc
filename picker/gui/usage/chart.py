"""Stacked bars, one for each day or month."""

import math

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider

from picker.gui.kit.figures import money, short_count
from picker.gui.kit.painting import fill, outline, text_painter
from picker.gui.kit.theme import colours, scaled
from picker.gui.usage.report import Measure, UsageBar
from picker.store.requests import Totals
from picker.text import counted, dollars

_WIDEST_BAR = 36


class UsageChart(QAbstractSlider):
    """A slider through its bars: the arrow keys or the pointer choose the one that is read out."""

    def __init__(self) -> None:
        super().__init__(orientation=Qt.Orientation.Horizontal, pageStep=7)
        self.bars: list[UsageBar] = []
        self._measure: Measure = "known_cost"
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMouseTracking(True)
        self.valueChanged.connect(self._read_out)

    def show_bars(self, bars: list[UsageBar], measure: Measure) -> None:
        is_other_span, self.bars, self._measure = len(bars) != len(self.bars), bars, measure
        self.setMaximum(len(bars) - 1)
        if is_other_span:
            self.setValue(self.maximum())
        self._read_out()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        plot = self._plot()
        self.setValue(int((event.position().x() - plot.left()) * len(self.bars) / plot.width()))

    def leaveEvent(self, event: QEvent) -> None:
        self.setValue(self.maximum())

    def wheelEvent(self, event: QEvent) -> None:
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.bars:
            return
        plot, chosen = self._plot(), self.bars[self.value()]
        highest = max(sum(bar.parts.values()) for bar in self.bars)
        step = _round_step(highest / 4) if highest else 1
        top = step * max(math.ceil(highest / step), 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            fill(painter, self.rect(), "raised", 10)
            outline(painter, self.rect(), "accent" if self.hasFocus() else "border", 10)
            end = text_painter(12, 600).draw(painter, chosen.name, 12, scaled(20), self.width()) + 8
            words = usage_in_words(chosen.totals)
            text_painter(12).draw(painter, words, end, scaled(20), self.width() - end - 12, "dim")
            if self.underMouse() or self.hasFocus():
                fill(painter, self._slot(self.value()).toRect().adjusted(0, -4, 0, 0), "hover", 3)
            for line in range(round(top / step) + 1):
                y = plot.bottom() + 1 - round(plot.height() * line * step / top)
                painter.fillRect(plot.left(), y, plot.width(), 1, colours["border"])
                amount = round(line * step, 10)
                scale = (
                    short_count(amount) if self._measure == "tokens" or amount >= 1000 else dollars(amount)
                )
                prefix = "$" * (self._measure == "known_cost" and amount >= 1000)
                text_painter(11).draw_right(painter, prefix + scale, plot.left() - 8, y)
            for number, bar in enumerate(self.bars):
                self._paint_bar(painter, self._slot(number), bar, top)
            self._paint_names(painter, plot)

    def _paint_bar(self, painter: QPainter, slot: QRectF, bar: UsageBar, top: float) -> None:
        width = max(min(round(slot.width() * 0.7), scaled(_WIDEST_BAR)), 1)
        left, amount = round(slot.center().x() - width / 2), sum(bar.parts.values())
        height = max(slot.height() * amount / top, 2) if amount else 0
        if amount:
            shape, radius = QPainterPath(), min(3, width / 3)
            shape.addRoundedRect(QRectF(left, slot.bottom() - height, width, height + radius), radius, radius)
            below = slot.bottom()
            for colour, part in bar.parts.items():
                if tall := height * part / amount:
                    upper, lower = math.floor(below - tall), math.floor(below)
                    painter.setClipRect(QRect(left, upper, width, lower - upper))
                    painter.fillPath(shape, colours[colour])
                    below -= tall
            painter.setClipping(False)
        if bar.totals.unpriced_requests and self._measure == "known_cost":
            # No height can stand for a cost that is not known, so a ring says that there is some.
            side = min(width, 5)
            painter.setPen(colours["dim"])
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(
                QRectF(left + (width - side) / 2, slot.bottom() - height - side - 3, side, side)
            )

    def _paint_names(self, painter: QPainter, plot: QRect) -> None:
        """From the latest back, as many as have room."""
        small = text_painter(11)
        every = math.ceil(len(self.bars) * (small.width(self.bars[-1].name) + scaled(34)) / plot.width())
        for number in range(len(self.bars) - 1, -1, -every):
            name = self.bars[number].name
            right = min(round(self._slot(number).center().x() + small.width(name) / 2), self.width() - 8)
            small.draw_right(painter, name, right, plot.bottom() + scaled(15))

    def _plot(self) -> QRect:
        return self.rect().adjusted(scaled(56), scaled(50), -14, -scaled(30))

    def _slot(self, number: int) -> QRectF:
        plot = self._plot().toRectF()
        width = plot.width() / len(self.bars)
        return QRectF(plot.left() + number * width, plot.top(), width, plot.height())

    def _read_out(self) -> None:
        if self.bars:
            bar = self.bars[self.value()]
            self.setAccessibleName(f"Chart of usage. {bar.name}: {usage_in_words(bar.totals)}")
        self.update()


def usage_in_words(totals: Totals) -> str:
    if not totals.requests:
        return "Nothing used"
    parts = (
        totals.requests > totals.unpriced_requests and money(totals.known_cost),
        f"{short_count(totals.tokens)} tokens",
        counted(totals.requests, "request"),
        totals.unpriced_requests and f"{totals.unpriced_requests:,} of unknown cost",
    )
    return " · ".join(part for part in parts if part)


def _round_step(least: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * times for times in (1, 2, 5, 10) if power * times >= least)

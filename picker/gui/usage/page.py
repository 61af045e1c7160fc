"""Spend and tokens over time, by day, model, provider, project or agent."""

from collections.abc import Iterable

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabBar, QWidget
from shiboken6 import isValid

from picker.gui.data.history import History
from picker.gui.kit.figures import money, short_count
from picker.gui.kit.layouts import Flow, column, laid_out, row, scrolling
from picker.gui.kit.tabs import tab_bar
from picker.gui.kit.theme import scaled
from picker.gui.kit.tiles import Figure, Tiles
from picker.gui.kit.widgets import label, rule
from picker.gui.threads import CoalescedJob, in_background
from picker.gui.usage.chart import UsageChart
from picker.gui.usage.report import Measure, UsageReport, usage_report
from picker.gui.usage.table import UsageHeads, UsageTable
from picker.store.requests import Grouping, Totals

_SPANS = {"7 days": 7, "30 days": 30, "90 days": 90, "All time": None}
_GROUPINGS: tuple[Grouping, ...] = ("model", "provider", "project", "agent", "day")
_MEASURES: dict[str, Measure] = {"Spend": "known_cost", "Tokens": "tokens"}


class UsagePage(QWidget):
    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self.report: UsageReport | None = None
        self._reload = CoalescedJob(self.read)
        self._span = self._choice("Period", _SPANS, 1)
        self._grouping = self._choice("Group by", map(str.title, _GROUPINGS))
        self._measure = self._choice("Chart", _MEASURES)
        self.tiles, self.chart, self.table = Tiles(), UsageChart(), UsageTable()
        self._heads = UsageHeads(self.table)
        self.empty = label("No request has been metered in this time.", "small", wrap=True)
        self.empty.setContentsMargins(14, 8, 14, 8)
        self.table.setMinimumHeight(3 * self.table.row_height)
        above = column(
            row(label("Usage", "title"), None, self._span),
            self.tiles,
            Flow(self._grouping, self._measure, last_at_right=True),
            self.chart,
            margins=(14, 0, 14, 10),
            spacing=12,
        )
        below = column(
            self._heads, row(rule(), margins=(14, 0, 14, 4)), self.empty, (self.table, 1), spacing=0
        )
        content = laid_out(QWidget(), column((above, 2), (below, 3), spacing=0))
        content.setMaximumWidth(scaled(980))
        self.setLayout(column(scrolling(row(None, (content, 1000), None, margins=(4, 16, 4, 0), spacing=0))))
        self.setFocusProxy(self._span)
        history.changed.connect(self._history_changed)

    async def read(self) -> None:
        by = _GROUPINGS[self._grouping.currentIndex()]
        days = list(_SPANS.values())[self._span.currentIndex()]
        measure = list(_MEASURES.values())[self._measure.currentIndex()]
        report = await in_background(
            usage_report, self._history.live.context.store.requests, by, days, measure
        )
        if isValid(self) and report != self.report:
            self.report, self._heads.grouping = report, by
            self.tiles.show_figures(_figures(report.totals))
            self.chart.show_bars(report.bars, measure)
            self.table.show_groups(report.groups)
            self.empty.setVisible(not report.groups)
            self._heads.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.chart.setFixedHeight(min(max(self.height() // 3, scaled(160)), scaled(280)))

    def _history_changed(self) -> None:
        self._reload()

    def _choice(self, name: str, options: Iterable[str], first: int = 0) -> QTabBar:
        bar = tab_bar(options)
        bar.setAccessibleName(name)
        bar.setCurrentIndex(first)
        bar.currentChanged.connect(self._reload)
        return bar


def _figures(totals: Totals) -> list[Figure]:
    unpriced, failed = totals.unpriced_requests, totals.failed_requests
    spend = "partly estimated" if totals.estimated_requests else "of known cost" if unpriced else "US dollars"
    tokens = f"{short_count(totals.input_tokens)} in, {short_count(totals.output_tokens)} out"
    return [
        Figure("Spend", money(totals.known_cost) if totals.known_cost or not unpriced else "unknown", spend),
        Figure("Tokens", short_count(totals.tokens), tokens),
        Figure("Requests", f"{totals.requests:,}", f"{failed:,} failed" if failed else "none failed"),
        Figure(
            "Unpriced requests",
            f"{unpriced:,}",
            "a login, or no price" if unpriced else "every cost is known",
        ),
    ]

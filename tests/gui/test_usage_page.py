"""The usage page, and today's total."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest

from picker.gui.kit.figures import short_count
from picker.gui.kit.theme import colours
from picker.gui.usage.report import usage_report
from tests.support.history import moment, spend
from tests.support.window import click, press, settle, wait


@pytest.fixture
def spent(home):
    spend(home, "a", 1.5, project="shop", agent="codex")
    spend(home, "a", None, model="lab:unpriced", input_tokens=9000)
    spend(home, "b", 0.5, moment(days=2), model="lab:small")
    spend(home, "c", 8, moment(days=200))


def open_usage(driver):
    driver.keys("Ctrl+3")
    return wait(lambda: driver.window.pages.other)


def tiles(page):
    return [tile.text() for tile in page.tiles.tiles]


@pytest.mark.parametrize("by", ["model", "provider", "project", "agent", "day"])
def test_it_agrees_with_the_command(home, spent, by):
    report = usage_report(home.context().store.requests, by, None, "known_cost")
    printed = [tuple(row[name] for name in report.totals._fields) for row in home.json("usage", "--by", by)]
    assert sorted(group.totals for group in report.groups) == sorted(printed)
    assert sum(sum(bar.parts.values()) for bar in report.bars) == report.totals.known_cost == 10
    assert len(report.bars) in (7, 8)  # months


def test_the_page_counts_unknown_cost_apart_and_follows_its_choices(home, lab, spent, open_window):
    driver = open_window()
    assert driver.window.status.today.text() == "Today $1.50 + unknown"
    click(driver.window.status.today)
    page = wait(lambda: driver.window.pages.other)
    assert driver.window.panel.isHidden() and driver.home.isHidden()
    assert tiles(page) == [
        "Spend: $2.00, of known cost",
        "Tokens: 11.6k, 11k in, 600 out",
        "Requests: 3, none failed",
        "Unpriced requests: 1, a login, or no price",
    ]
    assert page.table.row_text(2) == "lab:unpriced: 9.2k tokens · 1 request · 1 of unknown cost"
    press(page, "Tokens")
    wait(lambda: page.table.row_text(0).startswith("lab:unpriced"))
    for choice in ("Spend", "Project", "All time"):
        press(page, choice)
    wait(lambda: page.table.row_text(0).startswith("No project: $8.50"))
    spend(home, "d", 20, project="api")
    wait(lambda: page.table.row_text(0).startswith("api: $20.00"))
    driver.keys("Ctrl+K")
    assert driver.search.hasFocus() and driver.window.panel.isVisible()


def test_the_bars_are_to_scale_and_the_keys_read_them_out(lab, spent, open_window):
    chart = open_usage(open_window()).chart
    settle()
    image = chart.grab().toImage()

    def height(bar, colour):
        x = round(chart._slot(bar).center().x())
        return sum(image.pixelColor(x, y) == colours[colour] for y in range(image.height()))

    assert height(29, "series_1") == pytest.approx(3 * height(27, "series_2"), abs=4)
    assert height(29, "series_1") > 60 and height(28, "series_1") == 0
    assert QAccessible.queryAccessibleInterface(chart).role() == QAccessible.Role.Slider
    for words in ("Nothing used", "$0.50 · 1.2k tokens · 1 request"):
        QTest.keyClick(chart, Qt.Key.Key_Left)
        assert chart.accessibleName().endswith(words)


def test_with_nothing_metered_and_with_only_a_login(home, lab, open_window):
    driver = open_window(size=(390, 480))
    page = open_usage(driver)
    assert page.empty.isVisible() and driver.window.status.today.isHidden() and not page.grab().isNull()
    spend(home, "a", None)
    wait(lambda: tiles(page)[0].startswith("Spend: unknown"))
    wait(lambda: driver.window.status.today.text() == "Today 1.2k tokens")
    assert driver.window.width() == 390


def test_short_counts():
    counts = (0, 999, 1000, 12_345, 999_999, 4_500_000_000)
    assert list(map(short_count, counts)) == ["0", "999", "1k", "12.3k", "1M", "4.5B"]

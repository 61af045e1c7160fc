"""An agent's changes, its worktree's Merge and Discard, and a comparison, in the window."""

from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QTextBrowser

from picker.gate.request import Caller, Request
from picker.gui.changes import rows
from picker.gui.changes.diff_view import DiffView
from picker.gui.changes.rows import DiffRows
from picker.gui.compare.setup import CompareDialog
from picker.sessions.compare import begin_comparison
from picker.system.diffs import ChangedFile
from tests.support.gate import run, start
from tests.support.home import lab_settings
from tests.support.provider import Raw
from tests.support.repositories import install_writer, make_project, play
from tests.support.window import LEFT, choose, click, click_row, press, settle, type_into, wait

MODELS = ("lab:coder-large", "lab:coder-small")


@pytest.fixture
def project(home, lab):
    install_writer(home)
    return make_project(home.folder)


def changes_after(home, open_window, prompt):
    run(pending := start(home, model=f"claude/{MODELS[0]}", prompt=prompt, headless=True, worktree=True))
    driver = open_window()
    driver.window.pages.open_session(pending.id)
    page = wait(lambda: driver.window.pages.page)
    wait(lambda: page.agent_view.changes.work.progress)
    page.agent_view.tabs.setCurrentIndex(1)
    return driver, page.agent_view.changes, Path(pending.plan.folder)


def words(dialog):
    texts = [label.text() for label in dialog.findChildren(QLabel)]
    return "\n".join(texts + [block.toPlainText() for block in dialog.findChildren(QTextBrowser)])


def texts(view):
    return [view.row_text(row) for row in range(view.count())]


def numbered(path, count):
    return ChangedFile(path, "modified", count, patch=b"@@ -0,0 +1 @@\n" + b"+line\n" * count)


@pytest.mark.parametrize(
    ("patch", "parts"),
    [
        (b"-x = old(1)\n+x = new(1)\n", [("x = ", "old", "(1)"), ("x = ", "new", "(1)")]),
        (b"-same\n+same\r\n", [("same", "", ""), ("same", "␍", "")]),
        (b"-a = 1\r\n+a = 2\r\n", [("a = ", "1", ""), ("a = ", "2", "")]),
        (b"-one thing\n+another\n", [("one thing", "", ""), ("another", "", "")]),
        ("+\ta\u202eb\x1b\r\n".encode(), [("    a\ufffdb\ufffd", "", "")]),
    ],
)
def test_a_line_shows_what_differs_and_hides_nothing(patch, parts):
    diff = DiffRows([ChangedFile("a", "modified", patch=patch)])

    assert [row.parts() for row in diff.rows[1:]] == parts


def test_a_diff_past_the_limit_says_so_and_still_names_every_file(monkeypatch):
    monkeypatch.setattr(rows, "MOST_LINES", 10)

    diff = DiffRows([numbered("a", 50), numbered("b", 50)])

    assert diff.headings == [0, 11]
    assert [row.line.text for row in (diff.rows[10], diff.rows[12])] == [
        "`picker session diff` prints the rest"
    ] * 2


def test_only_lines_in_sight_are_painted_and_a_reload_keeps_the_place(qtbot, monkeypatch):
    qtbot.addWidget(view := DiffView())
    view.resize(600, 10 * view.row_height)
    view.show_diff(DiffRows([numbered("b", 20_000)]))
    view.show()
    view.verticalScrollBar().setValue(9000 * view.row_height)
    view.show_diff(DiffRows([numbered("a", 5), numbered("b", 20_000)]))
    painted = []
    monkeypatch.setattr(view, "paint_row", lambda painter, rect, row: painted.append(row))

    view.grab()

    assert painted[0] == 9007 and len(painted) <= 11


def test_the_diff_folds_copies_and_is_merged(home, project, open_window):
    driver, changes, folder = changes_after(home, open_window, "write b write src/new")
    assert texts(changes.files) == [
        "b, modified, 1 added and 1 removed",
        "src/new, added, 1 added and 0 removed",
    ]
    assert texts(changes.diff)[2:4] == ["removed 1: b", "added 1: coder-large"]
    click_row(changes.diff, 3)
    QTest.keyClick(changes.diff, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QGuiApplication.clipboard().text() == "coder-large"
    QTest.mouseClick(changes.diff.viewport(), LEFT, pos=QPoint(80, 5))
    wait(lambda: texts(changes.diff)[1].startswith("src/new"))

    play(project, "echo mine > b")
    press(changes, "Merge…")
    assert "uncommitted work in b" in words(driver.dialog())
    driver.dialog().accept()
    play(project, "git checkout b")
    press(changes, "Merge…")
    assert "Merge into main?" in words(driver.dialog()) and not (project / "src/new").exists()
    press(driver.dialog(), "Merge")

    wait(lambda: changes.branch.text() == "Merged")
    assert (project / "src/new").exists() and not folder.exists()
    assert not any(button.isVisible() for button in changes.buttons) and changes.files.count() == 2


def test_discard_names_what_is_lost_first(home, project, open_window):
    driver, changes, folder = changes_after(home, open_window, "write new write keys.log")

    press(changes, "Discard…")
    assert all(
        name in words(driver.dialog()) for name in ("1 uncommitted file", "1 ignored path", "keys.log")
    )
    press(driver.dialog(), "Cancel")
    settle()
    assert folder.exists()
    press(changes, "Discard…")
    press(driver.dialog(), "Discard")

    wait(lambda: changes.branch.text() == "Discarded")
    assert not folder.exists()


def test_pinned_models_answer_side_by_side_and_one_chat_goes_on(home, lab, open_window):
    home.write(
        lab_settings(
            lab, extra='models = [{ id = "coder-large", thinking_levels = ["high"] }, "coder-small"]'
        )
    )
    driver = open_window()
    type_into(driver.home.composer.prompt, "Hello")
    for model in MODELS:
        driver.home.models.toggle_compared(model)
    press(driver.home, "Try side by side…")
    dialog = driver.dialog(CompareDialog)
    click(dialog.cards[0].copy)
    click(dialog.cards[1].level)
    choose("High")
    type_into(dialog.budget, "1")
    press(dialog, "Start all")
    assert "price is unknown" in wait(dialog.notice.text) and not home.sessions()
    type_into(dialog.budget, "")
    press(dialog, "Start all")

    page = wait(lambda: driver.window.pages.other)
    wait(lambda: "All finished" in page.about.text())
    cards = list(page.cards.values())
    assert [card.answer.text for card in cards] == [
        f"Hello from coder-{size}." for size in ("large", "large", "small")
    ]
    assert [card.contender.plan.thinking for card in cards] == [None, "high", None]
    assert driver.home.composer.prompt.text() == ""
    kept = cards[2].contender.session.id
    click(cards[2].keep)
    assert wait(lambda: driver.window.pages.page).session.id == kept
    click(driver.window.pages.page.header.comparison)
    wait(lambda: driver.window.pages.other)


def test_a_choice_that_fails_says_why_and_cannot_be_kept(home, lab, open_window):
    lab.script = lambda call: (
        Raw({"error": {"message": "overloaded"}}, 400) if "small" in call.model else "Hi"
    )
    driver = open_window()
    driver.window.launcher.compare(driver.home, list(MODELS))
    type_into(driver.dialog().prompt, "Hello")
    press(driver.dialog(), "Start all")

    page = wait(lambda: driver.window.pages.other)
    wait(lambda: "All finished" in page.about.text())
    good, bad = page.cards.values()
    assert "overloaded" in bad.answer.problem.text() and not good.answer.problem.text()
    assert (good.keep.isEnabled(), bad.keep.isEnabled()) == (True, False)


def test_keeping_an_agent_merges_it_and_offers_to_discard_the_rest(home, project, open_window):
    requests = [Request(model=f"claude/{model}", prompt="write new", headless=True) for model in MODELS]
    started = begin_comparison(home.context(), requests, Caller("cli", project))
    driver = open_window(size=(390, 700))
    driver.window.pages.open_comparison([pending.id for pending in started])
    page = wait(lambda: driver.window.pages.other)
    for pending in started:
        run(pending)
    first, second = wait(lambda: len(page.cards) == 2 and page.cards.values())
    wait(lambda: second.summary.text() == "1 file · +1 −0")
    assert (first.isVisible(), second.isVisible(), driver.window.width()) == (True, False, 390)

    press(page, second.name.text())
    press(second, "Keep this one")
    press(driver.dialog(), "Merge")
    press(page, "Discard the others…")
    press(driver.dialog(), "Discard")

    wait(lambda: (first.summary.text(), second.summary.text()) == ("Discarded", "Merged"))
    assert ((project / "new").read_text(), play(project, "git branch")) == ("coder-small\n", "* main")

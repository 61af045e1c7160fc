"""The sidebar and the tray: who needs the person, and finding a session again."""

import threading

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from picker.gui.sessions.marks import mark_of
from picker.gui.sessions.session_actions import RenameDialog
from tests.support.gate import ended_session, make_repository
from tests.support.history import moment, report, spend, stored_session
from tests.support.home import lab_settings
from tests.support.window import LEFT, choose, click_row, press, settle, type_into, wait


def listed(driver):
    """Headings in capitals, as they are painted, and the titles under them."""
    sessions, lines = driver.window.sidebar.sessions, []
    for number, row in enumerate(sessions.rows):
        lines += [*filter(None, [row.heading.upper()]), sessions.row_text(number).partition(", ")[0]]
    return lines


def shown_title(driver):
    return driver.window.pages.page and driver.window.pages.page.session.title


def test_those_that_need_you_come_first_and_go_back_when_answered(home, lab, open_window):
    first, second = (
        stored_session(home, title, "codex", "shop", doing="working") for title in ("one", "two")
    )
    stored_session(home, "three", project="api")
    driver = open_window()
    assert listed(driver) == ["API", "three", "SHOP", "two", "one"] and driver.window.waiting.isHidden()
    report(home, second, "needs_you", moment(minutes=1))
    report(home, first, "needs_you", moment(minutes=3), question="Run ls?")
    spend(home, first, 0.41)
    row = "one, needs you, codex, lab:coder-large, shop, 3m, $0.41, Run ls?"
    wait(lambda: driver.window.sidebar.sessions.row_text(0) == row)
    assert listed(driver) == ["NEEDS YOU  2", "one", "two", "API", "three"]
    assert driver.window.waiting.value() == "2 need you"
    for title in ("one", "two", "one"):
        driver.keys("Ctrl+J")
        wait(lambda title=title: shown_title(driver) == title)
    report(home, first, "working")
    wait(lambda: listed(driver) == ["NEEDS YOU  1", "two", "API", "three", "SHOP", "one"])
    sessions = driver.window.sidebar.sessions
    assert sessions.current() == 2
    heading = sessions.row_rect(1).top() - sessions.row_rect(0).bottom()
    assert heading == sessions.row_rect(2).top() - sessions.row_rect(1).bottom() > 20


def test_a_session_that_is_taken_up_again_leads_its_group_and_its_group_the_rest(home, lab, open_window):
    oldest = stored_session(home, "one", project="shop")
    stored_session(home, "two", project="shop")
    stored_session(home, "three", project="api")
    driver = open_window()
    assert listed(driver) == ["API", "three", "SHOP", "two", "one"]
    sessions = home.context().store.sessions
    assert sessions.reopen(oldest, sessions.plan(oldest)) and sessions.finish(oldest)
    wait(lambda: listed(driver) == ["SHOP", "one", "two", "API", "three"])


def test_each_activity_has_a_shape_of_its_own_and_an_idle_chat_has_not_ended(home):
    live = home.context().store.sessions.require(stored_session(home, "a", "codex", doing="working"))
    states = ("starting", "working", "needs_you", "done", "error", "unknown")
    marks = [mark_of(live, state) for state in states]
    marks += [mark_of(live._replace(state=state), "done") for state in ("ended", "stopped")]
    marks.append(idle := mark_of(live._replace(agent="chat", state="ended"), "done"))
    assert len({mark.icon for mark in marks}) == len({mark.word for mark in marks}) == len(marks)
    assert idle.word == ""


def test_twenty_at_once_end_on_the_truth(home, lab, open_window):
    ids = [stored_session(home, f"s{number}", "codex", doing="working") for number in range(20)]
    driver, states = open_window(), ("needs_you", "done", "error", "working")

    def work(number):
        for turn in range(3):
            spend(home, ids[number], number / 4)
            report(home, ids[number], states[(number + turn + 2) % 4])

    workers = [threading.Thread(target=work, args=(number,)) for number in range(20)]
    for worker in workers:
        worker.start()
    wait(lambda: not any(worker.is_alive() for worker in workers), 60)
    sessions = driver.window.sidebar.sessions
    words = [state.replace("_", " ") for state in states]
    truth = {(f"s{n}", words[n % 4], f"${n * 0.75:.2f}" if n else "now") for n in range(20)}
    wait(
        lambda: {(p[0], p[1], p[-1]) for p in (sessions.row_text(n).split(", ") for n in range(20))} == truth
    )
    assert listed(driver)[0] == "NEEDS YOU  5" and driver.window.status.today.text() == "Today $142.50"


def test_a_long_group_is_folded_but_never_hides_what_is_live(home, lab, open_window):
    stored_session(home, "old and live", "codex", "shop", doing="working")
    for number in range(8):
        stored_session(home, f"n{number}", project="shop")
    stored_session(home, "elsewhere")
    driver = open_window()
    sessions, newest = driver.window.sidebar.sessions, [f"n{number}" for number in range(7, -1, -1)]
    assert listed(driver) == ["WORK", "elsewhere", "SHOP", *newest[:6], "old and live", "Show 2 more of shop"]
    QTest.mouseClick(sessions.viewport(), LEFT, pos=QPoint(60, sessions.row_rect(1).top() - 8))  # the heading
    assert sessions.current() == -1
    driver.keys("Ctrl+PgUp")
    wait(lambda: shown_title(driver) == "old and live")
    click_row(sessions, 8)
    assert listed(driver)[3:] == [*newest, "old and live"] and sessions.current() == 9
    assert {sessions.rowHeight(row) for row in range(2, 10)} == {sessions.row_height}
    press(driver.window.sidebar, "Arrange the sessions")
    choose("Group by project")
    assert listed(driver) == ["SESSIONS", "elsewhere", *newest, "old and live"]
    assert not driver.window.saved_state.groups_by_project


def test_a_session_in_a_worktree_is_listed_with_its_checkout(home, lab, open_window):
    make_repository(home.folder)
    ended_session(home, model="coder-large", prompt="apart", worktree=True)
    ended_session(home, model="coder-large", prompt="here")
    assert listed(open_window()) == ["WORK", "here", "apart"]


@pytest.mark.parametrize("width", [1240, 390])
def test_search_by_keys_alone(home, lab, open_window, width):
    stored_session(home, "Café menu")
    home.context().store.messages.add(stored_session(home, "lunch"), "assistant", "Try the cafeteria.")
    stored_session(home, "other")
    driver = open_window(size=(width, 700))
    sidebar = driver.window.sidebar
    driver.keys("Ctrl+Shift+F")
    assert sidebar.search.hasFocus()
    type_into(sidebar.search, 'cafe OR "')
    wait(lambda: sidebar.query == 'cafe OR "')
    assert listed(driver) == [] and "No title or message" in sidebar.empty.text()
    type_into(sidebar.search, "cafe")
    wait(lambda: listed(driver) == ["IN TITLES", "Café menu", "IN MESSAGES", "lunch"])
    assert sidebar.sessions.row_text(1).endswith("Try the cafeteria.")
    for title in ("Café menu", "lunch"):
        QTest.keyClick(sidebar.search, Qt.Key.Key_Down)
        wait(lambda title=title: shown_title(driver) == title)
        assert sidebar.search.hasFocus() and sidebar.isVisible()
    stored_session(home, "cafe two")
    wait(lambda: "cafe two" in listed(driver))
    QTest.keyClick(sidebar.search, Qt.Key.Key_Return)
    assert (
        driver.window.pages.page.isAncestorOf(QApplication.focusWidget()) and shown_title(driver) == "lunch"
    )
    assert QApplication.focusWidget().text() == "cafe"  # in the chat's own search
    QTest.keyClick(sidebar.search, Qt.Key.Key_Escape)
    wait(lambda: "other" in listed(driver))


def test_enter_waits_for_the_results_of_what_was_typed(home, lab, open_window):
    stored_session(home, "wanted")
    stored_session(home, "newest")
    driver = open_window()
    type_into(driver.window.sidebar.search, "want")
    QTest.keyClick(driver.window.sidebar.search, Qt.Key.Key_Return)
    assert wait(lambda: shown_title(driver)) == "wanted"


@pytest.mark.parametrize("way", ["key", "menu"])
def test_renaming(home, lab, open_window, way):
    stored_session(home, "before")
    driver = open_window()
    sessions = driver.window.sidebar.sessions
    click_row(sessions, 0)
    wait(lambda: shown_title(driver))
    if way == "key":
        driver.keys("F2")
    else:
        QApplication.sendEvent(
            sessions, QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, QPoint(), QPoint())
        )
        choose("Rename")
    dialog = driver.dialog(RenameDialog)
    type_into(dialog.name, " ")
    press(dialog, "Rename")
    settle()
    assert "1 to 200" in dialog.notice.text()
    type_into(dialog.name, "<b>after")
    press(dialog, "Rename")
    wait(lambda: listed(driver) == ["WORK", "<b>after"] and shown_title(driver) == "<b>after")


def test_the_tray_says_who_needs_you_while_the_window_is_closed(home, lab, open_window):
    home.write("tray_icon = true\n" + lab_settings(lab))
    session_id = stored_session(home, "fix it", "codex", "shop", doing="working")
    driver = open_window()
    tray, calm = driver.window.tray, driver.window.tray.icon.icon().pixmap(32).toImage()
    driver.window.hide()
    report(home, session_id, "needs_you")
    wait(lambda: tray.icon.toolTip() == "Picker: 1 waiting for you")
    assert tray.icon.icon().pixmap(32).toImage() != calm
    [item] = [action for action in tray.menu.actions() if "fix it" in action.text()]
    assert item.text() == "Needs you: fix it · shop"
    item.trigger()
    wait(lambda: driver.window.isVisible() and shown_title(driver) == "fix it")
    report(home, session_id, "working")
    wait(lambda: tray.icon.toolTip() == "Picker")


def test_a_clock_runs_only_while_something_is_live_and_finds_a_crash(home, lab, open_window):
    session_id = stored_session(home, "a", "codex", doing="needs_you")
    driver = open_window()
    history = driver.window.history
    assert history.clock.interval() == 30_000
    driver.window.live.blockSignals(True)  # a crash writes nothing
    home.context().store.sessions._database.write(
        "UPDATE sessions SET pid_started = 1 WHERE id = ?", session_id
    )
    history.clock.start(0)
    wait(lambda: driver.window.sidebar.sessions.row_text(0).startswith("a, interrupted"))
    settle()
    assert not history.waiting and history.clock.interval() != 30_000


def test_closing_asks_first_while_a_chat_answers(home, lab, open_window):
    def endless():
        yield "So far"
        lab.stopping.wait()

    lab.script = lambda request: endless()
    driver, quits = open_window(), []
    driver.window.quit_asked.connect(lambda: quits.append(True))
    driver.launch("hi")
    wait(driver.answers, 30)
    assert not driver.window.close() and not quits
    press(driver.dialog(), "Quit")
    wait(lambda: quits)

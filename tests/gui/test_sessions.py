"""A session's receipt, budget and deletion."""

from pathlib import Path

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel

from picker.gui.dialogs.launch import RefusalDialog
from picker.gui.home.budget import BudgetDialog
from picker.gui.kit.text import Fields
from picker.store.requests import MeteredRequest
from tests.support.gate import ended_session, make_repository, shop
from tests.support.home import lab_settings
from tests.support.window import choose, click, click_row, press, reply, settle, type_into, wait

PRICED = 'models = [{ id = "coder-large", input_price = 1, output_price = 1 }]'


def open_newest(driver):
    click_row(driver.window.sidebar.sessions, 0)
    page = wait(lambda: driver.window.pages.page)
    settle()
    return page


def set_budget(driver, text):
    dialog = driver.dialog(BudgetDialog)
    type_into(dialog.amount, text)
    press(dialog, "Set")
    settle()
    return dialog


def spend(home, session_id, cost):
    names = ("chat", None, "lab", "lab:coder-large", "coder-large", "coder-large-0601")
    request = MeteredRequest("2027-01-01T00:00:00Z", session_id, f"{session_id}/", *names, 1000, 0, 200, cost)
    home.context().store.requests.add(request)


@pytest.mark.parametrize("is_preset", [False, True])
def test_a_budget_from_the_launch_options_is_shown_and_kept(home, lab, open_window, is_preset):
    home.write(lab_settings(lab, extra=PRICED) + shop(home, 'presets.go = { model = "coder-large" }'))
    driver = open_window()
    click(driver.home.options)
    choose("Set a budget")
    set_budget(driver, "2.5")
    assert "$2.50 budget" in driver.home.composer.plan_lines[1].text()
    type_into(driver.home.composer.prompt, "hi")
    if is_preset:
        press(driver.home, "Preset: go")
    press(driver.home, "Launch")
    driver.wait_for_answers()
    wait(lambda: driver.window.pages.page.plan.budget == 2.5)


@pytest.mark.parametrize(("cost", "words"), [(0.5, "$0.50"), (None, "cost unknown")])
def test_a_page_has_its_receipt(home, lab, open_window, cost, words):
    spend(home, ended_session(home, model="coder-large"), cost)
    line = open_newest(open_window()).header.receipt
    assert line.summary.text() == f"{words} · 1,200 tokens · 1 request · answered by coder-large-0601"
    press(line, "The whole receipt")
    assert line.fields.isVisible() and "1,000 in, 200 out" in line.fields.toPlainText()


@pytest.mark.parametrize("is_refused_first", [False, True])
def test_a_spent_budget_can_be_raised(home, lab, open_window, is_refused_first):
    home.write(lab_settings(lab, extra=PRICED))
    spend(home, ended_session(home, model="coder-large", budget=1), 1.25)
    driver = open_window()
    page = open_newest(driver)
    assert page.header.receipt.summary.text().startswith("$1.25 of $1 spent")
    if is_refused_first:
        reply(driver, "more")
        press(driver.dialog(RefusalDialog), "Raise the budget")
        set_budget(driver, "3")
    else:
        press(page, "Raise the budget")
        asking = set_budget(driver, "1.1")
        assert "above $1.25" in asking.notice.text()
        settle()
        assert not asking._scroll.verticalScrollBar().isVisible()
        set_budget(driver, "3")
        reply(driver, "more")
    driver.wait_for_answers()
    wait(lambda: page.plan.budget == 3 and page.header.receipt.raising.isHidden())


def test_deleting_names_the_worktree_that_stays(home, lab, open_window):
    make_repository(home.folder)
    ended_session(home, model="coder-large", worktree=True)
    (work := Path(home.sessions()[0].folder, "work.txt")).write_text("unmerged")
    driver = open_window()
    click(open_newest(driver).header.more)
    choose("Delete")
    dialog = driver.dialog()
    assert any("Its messages go for good" in label.text() for label in dialog.findChildren(QLabel))
    assert "Branch\npicker/" in dialog.findChild(Fields).toPlainText()
    press(dialog, "Copy the folder’s path")
    assert QGuiApplication.clipboard().text() == str(work.parent)
    press(dialog, "Delete")
    wait(lambda: home.sessions() == [])
    assert work.exists()

"""What the window keeps in view, and what its keys and roles say."""

import json

from PySide6.QtCore import QSize
from PySide6.QtGui import QAccessible, QScreen
from PySide6.QtWidgets import QApplication, QMenu

from picker.gui.commands import MENUS
from tests.support.gate import ended_session, make_repository, shop
from tests.support.home import lab_settings
from tests.support.stubs import install_agent
from tests.support.window import choose, press, settle, wait


def test_keys_choose_the_project_and_agent_and_a_worktree_never_reaches_a_chat(home, lab, open_window):
    install_agent(home, "codex")
    make_repository(home.folder)
    home.write(lab_settings(lab) + shop(home))
    driver = open_window(folder=home.user)
    for keys, item in (("Ctrl+P", "shop"), ("Ctrl+Shift+A", "Codex")):
        driver.keys(keys)
        choose(item)
    driver.keys("Ctrl+T")
    chips = driver.home.project, driver.home.agent, driver.home.options
    assert [chip.value() for chip in chips] == ["shop", "Codex", "worktree"]
    assert driver.home.choice.launch_request("").worktree
    driver.keys("Ctrl+Shift+A")
    choose("Chat")
    assert driver.home.options.value() == ""
    driver.launch("hi")
    driver.wait_for_answers()
    assert home.sessions()[0].folder == str(home.folder)


def test_keys_step_through_the_sessions(home, lab, open_window):
    older, newer = (ended_session(home, model="coder-large", prompt=text) for text in ("one", "two"))
    driver = open_window()
    pages = driver.window.pages
    for keys, session in (("Ctrl+PgDown", newer), ("Ctrl+PgDown", older), ("Ctrl+PgUp", newer)):
        driver.keys(keys)
        wait(lambda session=session: pages.page and pages.page.session.id == session)


def test_the_chosen_row_stays_in_view(home, lab, open_window):
    lab.models = [f"model-{number:03}" for number in range(200)]
    home.write('default_model = "lab:model-150"\n' + lab_settings(lab))
    driver = open_window()
    table = driver.table

    def is_in_view():
        settle()
        assert table.model_at(table.current()) == "lab:model-150"
        return table.viewport().rect().contains(table.row_rect(table.current()))

    assert is_in_view()
    driver.window.resize(1000, 500)
    assert is_in_view()
    driver.keys("Ctrl+S")  # which moves it to the top
    assert is_in_view()


def test_a_restored_draft_has_its_cursor_at_the_end(home, lab, open_window):
    (home.picker / "window.json").write_text(json.dumps({"prompt": "half a\nthought"}))
    assert open_window().home.composer.prompt.textCursor().position() == len("half a\nthought")


def test_the_first_window_and_its_title_bar_fit_a_small_laptop(lab, open_window, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda screen: QSize(1366, 768 - 40))
    window = open_window(size=None).window
    assert window.width() == 1280 and window.height() + 40 <= 768 - 40
    assert window.panel.isVisible() and QApplication.activeModalWidget() is None


def test_tabs_and_plan_lines_have_their_roles(lab, open_window):
    driver = open_window()
    tabs = QAccessible.queryAccessibleInterface(driver.window.panel.tabs.bar)
    assert (tabs.role(), tabs.child(0).role()) == (QAccessible.Role.PageTabList, QAccessible.Role.PageTab)
    line = QAccessible.queryAccessibleInterface(driver.home.composer.plan_lines[0])
    assert line.role() == QAccessible.Role.StaticText
    assert line.text(QAccessible.Text.Name).startswith("Chat → coder-large")


def test_the_menu_fits_a_small_laptop_and_has_every_command(lab, open_window):
    press(open_window().window, "Menu")
    menu = wait(QApplication.activePopupWidget)
    menus = [menu, *menu.findChildren(QMenu)]
    assert max(each.sizeHint().height() for each in menus) < 600
    shown = {action.text() for each in menus for action in each.actions()}
    assert shown >= {command.text for commands in MENUS.values() for command in commands}
    menu.close()

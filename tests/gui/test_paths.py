"""Paths as people have them."""

import os

import pytest

from picker.gui.dialogs.launch import RefusalDialog
from picker.gui.kit.sheet import Sheet
from picker.gui.threads import spawn
from tests.support.home import lab_settings
from tests.support.systems import needs_raw_names, posix_only
from tests.support.window import choose, click, press, settle, wait


def look_around(driver):
    """The fixture fails a test on any traceback."""
    click(driver.home.project)
    choose("Projects and presets")
    press(driver.dialog(), "Add a project")
    press(driver.dialog(), "Save")
    settle()
    for dialog in driver.window.findChildren(Sheet):
        dialog.reject()
    settle()
    driver.launch("hi")
    wait(lambda: driver.answers() or driver.window.findChild(RefusalDialog) or driver.window.error.text(), 30)
    settle()
    spawn(driver.window.save_state())
    settle()


@pytest.mark.parametrize("folder", ["~nobody-at-all/x", "/" + "x" * 5000], ids=["tilde", "long"])
def test_a_folder_that_cannot_exist_is_passed_over(home, lab, open_window, monkeypatch, folder):
    monkeypatch.chdir("/")
    driver = open_window(folder=folder)
    assert driver.home.choice.project.folder == home.user
    home.write(lab_settings(lab) + "[projects.lost]\npath = '~nobody-at-all/x'\n")
    wait(lambda: "needs a full path" in driver.window.file_problem.text())
    driver.window.summon(folder)
    look_around(driver)


@posix_only("Windows lets nobody delete a working folder")
def test_a_folder_that_is_deleted_while_it_is_chosen_is_refused(home, lab, open_window, monkeypatch):
    monkeypatch.chdir(home.folder)
    driver = open_window()
    home.folder.rmdir()
    look_around(driver)
    assert driver.dialog(RefusalDialog).refusal.code == "project_not_available"


@needs_raw_names
def test_a_folder_whose_name_is_not_utf8(home, lab, open_window):
    (folder := home.root / os.fsdecode(b"caf\xe9")).mkdir()
    driver = open_window(folder=folder)
    look_around(driver)
    assert home.context().snapshot().settings.projects == {}
    assert driver.answers() or "UTF-8" in driver.dialog(RefusalDialog).reason.toPlainText()

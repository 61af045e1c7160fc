"""Keys here go through the window, as real ones do, and not straight to a widget."""

from itertools import pairwise

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from picker.gui.dialogs.launch import PlanDialog, RefusalDialog
from picker.gui.kit import input_guard
from picker.gui.settings.project_form import PresetForm, ProjectForm
from picker.gui.settings.provider_form import ProviderForm
from tests.support.gate import shop
from tests.support.home import lab_settings
from tests.support.window import LEFT, press, settle, type_into, wait

ENTER, DOWN, TAB = Qt.Key.Key_Return, Qt.Key.Key_Down, Qt.Key.Key_Tab


@pytest.fixture(autouse=True)
def no_haste(monkeypatch):
    monkeypatch.setattr(input_guard, "_HOLD_SECONDS", 0)


def hit(window, *keys):
    window.activateWindow()
    wait(window.isActiveWindow)
    for key in keys:
        QTest.keyClick(window.windowHandle(), key)
    settle()


def test_enter_on_a_refusal_retries_and_a_choice_takes_an_arrow_first(home, lab, serve, open_window):
    paid = serve([{"id": "big"}])
    home.write(lab_settings(lab) + lab_settings(paid, name="other"))
    driver = open_window()
    lab.stop()
    driver.launch("private", "lab:coder-small")
    first = driver.dialog(RefusalDialog)
    assert first.options.row_text(0).endswith("paid to other, To a local server")
    hit(first, ENTER)
    second = wait(lambda: (dialog := driver.dialog(RefusalDialog)) is not first and dialog)
    assert paid.calls == [] and [event["status"] for event in home.events()] == ["denied"] * 2
    hit(second, DOWN)
    assert (second.launch.property("kind"), second.cures["retry"].property("kind")) == ("primary", "")
    hit(second, ENTER)
    assert driver.wait_for_answers() == ["Hello from big."]


def test_with_no_filled_button_enter_does_nothing_and_a_remote_choice_says_so(home, lab, open_window):
    remote = 'base_url = "https://far.invalid"\napi_key_env = "LAB_KEY"\ndiscover = false\nmodels = ["big"]\n'
    home.write(f"{lab_settings(lab)}[providers.far]\n{remote}")
    driver = open_window()
    driver.launch("hi", "lab:nothing-like-it")
    dialog = driver.dialog(RefusalDialog)
    hit(dialog, ENTER, TAB, TAB, ENTER)
    assert dialog.is_open and home.sessions() == []
    assert dialog.options.row_text(2).endswith("paid to far, Leaves this computer")


def test_enter_on_cancel_does_not_launch(home, lab, open_window):
    driver = open_window()
    press(driver.home, "Review plan")
    dialog = driver.dialog(PlanDialog)
    hit(dialog, TAB)
    assert dialog.focusWidget().text() == "Cancel"
    hit(dialog, ENTER)
    assert dialog.is_open and home.sessions() == []


def test_a_held_enter_does_nothing_in_a_dialog_or_the_window(home, lab, open_window):
    driver = open_window()

    def hold(window):
        hit(window)
        repeat = QKeyEvent(QEvent.Type.KeyPress, ENTER, Qt.KeyboardModifier.NoModifier, "\r", True)
        QApplication.sendEvent(window.windowHandle(), repeat)
        settle()

    type_into(driver.home.composer.prompt, "hi")
    hold(driver.window)
    press(driver.home, "Review plan")
    hold(driver.dialog(PlanDialog))
    assert home.sessions() == []
    hit(driver.dialog(PlanDialog), ENTER)
    assert driver.wait_for_answers()


def test_a_second_enter_or_click_does_not_land_on_what_the_first_brought_up(
    home, lab, open_window, monkeypatch
):
    monkeypatch.setattr(input_guard, "_HOLD_SECONDS", 600)
    driver = open_window()
    type_into(driver.home.composer.prompt, "hi")
    press(driver.home, "Review plan")
    dialog = driver.dialog(PlanDialog)
    hit(dialog, ENTER)
    QTest.mouseClick(
        dialog.windowHandle(), LEFT, pos=dialog.launch.mapTo(dialog, dialog.launch.rect().center())
    )
    assert dialog.is_open
    dialog.reject()
    driver.home.composer.prompt.setFocus()
    hit(driver.window, ENTER)
    assert home.sessions() == []
    hit(driver.window, Qt.Key.Key_A, ENTER)
    assert driver.wait_for_answers()


def test_tab_goes_down_every_form_and_misses_nothing(home, lab, open_window):
    home.write(lab_settings(lab) + shop(home, ""))
    driver = open_window()
    window, live = driver.window, driver.window.live

    def settings(page):
        press(window, "Settings")
        press(driver.dialog(), page)
        return driver.dialog()

    for opening in (
        lambda: ProjectForm(window, live, None, home.folder),
        lambda: PresetForm(window, live, "shop", None),
        lambda: ProviderForm(window, live, None, "declare"),
        *(lambda page=page: settings(page) for page in ("Providers", "Models", "Projects", "General")),
    ):
        form, stops = opening(), []
        hit(form, TAB)
        while form.focusWidget() not in stops:
            stops.append(form.focusWidget())
            QTest.keyClick(form.windowHandle(), TAB)
        body = [stop for stop in stops if form.body.parentWidget().isAncestorOf(stop)]
        foot = [stop for stop in stops if form.buttons.indexOf(stop) >= 0]
        places = [
            10_000 if stop in foot else stop.mapTo(form, stop.rect().center()).y()
            for stop in stops
            if stop in body + foot
        ]
        assert sum(lower < upper - 5 for upper, lower in pairwise(places + places[:1])) == 1  # the way round
        controls = form.body.parentWidget().findChildren(QWidget)
        assert set(body) == {c for c in controls if c.isVisible() and c.isEnabled() and takes_tab(c)}
        form.reject()
        settle()


def takes_tab(control):
    return control.focusPolicy() & Qt.FocusPolicy.TabFocus and not control.focusProxy()

"""Each refusal's button, from the refusal to an answer."""

import re

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel

from picker.gui.dialogs.launch import RefusalDialog
from picker.gui.settings.provider_form import ProviderForm
from tests.support.gate import shop
from tests.support.home import LAB_KEY, lab_settings
from tests.support.stubs import install_agent, terminal_setting
from tests.support.window import click, press, settle, type_into, wait


def words_of(*parts):
    texts = (w for part in parts for kind in (QLabel, QAbstractButton) for w in part.findChildren(kind))
    return " ".join(widget.text() for widget in texts)


@pytest.mark.parametrize("typed", [None, "coder-large"])
def test_with_no_provider_the_button_adds_one(open_window, typed):
    driver = open_window()
    driver.launch("hi", typed)
    dialog = driver.dialog(RefusalDialog)
    assert dialog.windowTitle() == "No provider is set up for it"
    click(dialog.cures["add_provider"])
    assert driver.dialog().windowTitle() == "Add a provider"


def test_a_barred_model_is_allowed_by_a_click_and_never_by_enter(home, lab, open_window):
    home.write(lab_settings(lab) + shop(home, 'allowed_models = ["*small"]'))
    driver = open_window()
    driver.launch("hi", "coder-large")
    assert driver.home.composer.cure.text() == "Allow here"
    allow = driver.dialog(RefusalDialog).cures["allow"]
    assert not allow.isDefault()
    click(allow)
    assert driver.wait_for_answers() == ["Hello from coder-large."]
    assert home.context().snapshot().settings.projects["shop"].allowed_models == ["*small", "lab:coder-large"]


@pytest.mark.parametrize("in_dialog", [True, False])
def test_a_context_too_small_for_the_agent_is_enough_for_a_chat(home, lab, open_window, in_dialog):
    install_agent(home, "claude")
    lab.models = [{"id": "tiny", "context_length": 4096}]
    (home.picker / "window.json").write_text('{"agent": "claude"}')
    driver = open_window()
    type_into(driver.search, "lab:tiny")
    if not in_dialog:
        press(driver.home, "Use in chat")
    driver.launch("hi")
    if in_dialog:
        click(driver.dialog(RefusalDialog).cures["use_chat"])
    assert driver.wait_for_answers() == ["Hello from tiny."]


def test_a_rejected_key_is_not_called_a_silence(home, lab, open_window):
    lab.key = "sk-made-up-other"
    driver = open_window()
    driver.launch("hi", "lab:coder-large")
    dialog = driver.dialog(RefusalDialog)
    assert dialog.windowTitle() == "The provider needs a working key"
    assert dialog.reason.toPlainText().startswith("lab rejected the key.")


def test_the_window_has_a_button_where_the_command_line_names_a_setting(home, lab, open_window):
    home.write(lab_settings(lab, extra="enabled = false"))
    driver = open_window()
    driver.launch("hi", "lab:coder-large")
    dialog = driver.dialog(RefusalDialog)
    form = ProviderForm(driver.window, driver.window.live, "lab")
    said = " ".join([words_of(driver.window, form), dialog.reason.toPlainText(), driver.table.row_text(0)])
    assert "lab is disabled" in said and not re.search("wire|on offer|enabled =", said, re.IGNORECASE)


def test_with_no_keyring_a_pasted_key_serves_a_terminal_and_reaches_no_file_or_agent(home, lab, open_window):
    install_agent(home, "codex")
    del home.env["LAB_KEY"]
    home.write(terminal_setting(home) + lab_settings(lab))
    driver = open_window()
    driver.launch("hi", "lab:coder-large")
    click(driver.dialog(RefusalDialog).cures["add_key"])
    form = driver.dialog(ProviderForm)
    wait(lambda: "until Picker quits" in form.key_way.currentText())
    type_into(form.key, LAB_KEY)
    click(form.save)
    assert driver.wait_for_answers() == ["Hello from coder-large."]

    seen = home.root / "environment"
    home.add_program("codex", f"import os; print(dict(os.environ), file=open({str(seen)!r}, 'a'))")
    driver.keys("Ctrl+N")
    driver.home.choice.update(agent="codex", model="lab:coder-large")
    settle()
    driver.launch("fix it")
    wait(lambda: driver.window.sidebar.sessions.row_text(0).startswith("fix it, ended"), 60)
    assert "PICKER_" in seen.read_text()
    assert not [
        path for path in home.root.rglob("*") if path.is_file() and LAB_KEY.encode() in path.read_bytes()
    ]
    assert home.context().snapshot().providers["lab"].paid_by == "key from Picker's memory"


@pytest.mark.parametrize("in_dialog", [True, False])
@pytest.mark.parametrize("is_named", [True, False])
def test_an_empty_list_asks_for_the_key_that_is_gone(home, lab, open_window, is_named, in_dialog):
    del home.env["LAB_KEY"]
    home.write(lab_settings(lab) if is_named else lab_settings(lab).replace('api_key_env = "LAB_KEY"', ""))
    driver = open_window()
    wait(lambda: driver.home.welcome.title.text() == "lab needs a key")
    if in_dialog:
        driver.launch("hi")
        click(driver.dialog(RefusalDialog).cures["add_key"])
    else:
        press(driver.home.welcome, "Add key")
    form = driver.dialog(ProviderForm)
    type_into(form.key, LAB_KEY)
    click(form.save)
    wait(lambda: "lab:coder-large" in driver.listed())


def test_an_old_chat_whose_key_is_rejected_has_the_button_too(home, lab, open_window):
    driver = open_window()
    driver.launch("hi", "lab:coder-large")
    driver.wait_for_answers()
    cure = driver.window.pages.page.composer.cure
    assert cure.isHidden()
    lab.key = "sk-made-up-other"
    driver.keys("Ctrl+R")
    wait(cure.isVisible)
    press(driver.window.pages.page, "Add key")
    assert driver.dialog(ProviderForm)


def test_read_only_on_an_agent_without_it_offers_the_one_that_has_it(home, lab, open_window):
    for agent in ("claude", "codex"):
        install_agent(home, agent)
    driver = open_window()
    driver.home.choice.update(agent="codex", read_only=True)
    driver.launch("hi", "coder-large")
    [option] = driver.dialog(RefusalDialog).options.options
    assert (option.shown.agent, option.shown.model, option.shown.read_only) == (
        "claude",
        "lab:coder-large",
        True,
    )
    assert option.content.badge == "in Claude Code"


def test_a_model_that_must_be_declared_is_filled_in(home, lab, open_window):
    home.write(lab_settings(lab, extra='discover = false\nmodels = [{ id = "coder-small" }]'))
    driver = open_window()
    driver.launch("hi", "lab:coder-large")
    click(driver.dialog(RefusalDialog).cures["declare"])
    form = driver.dialog(ProviderForm)
    assert form.models.toPlainText() == "coder-small\ncoder-large"
    click(form.save)
    assert driver.wait_for_answers() == ["Hello from coder-large."]

import subprocess
import sys
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from picker.demo.home import demo_environment
from picker.errors import ByHandError
from picker.gui.dialogs.approval import ApprovalDialog
from picker.gui.dialogs.launch import PlanDialog, RefusalDialog
from picker.gui.home.model_list import ModelList
from picker.gui.kit.markdown_blocks import Prose
from picker.gui.settings.provider_form import ProviderForm
from picker.gui.window import tray
from picker.gui.window.error_log import report_errors, start_log
from tests.support.gate import ended_session, shop
from tests.support.home import COMMAND, LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent, terminal_setting
from tests.support.window import choose, click, click_row, press, reply, settle, type_into, wait
from tests.support.wires import Call


def test_a_typo_is_refused_and_one_click_on_a_choice_launches_it(home, lab, open_window):
    driver = open_window()
    driver.launch("Say hello", "coder-smlal")
    dialog = driver.dialog(RefusalDialog)
    assert dialog.reason.toPlainText() == "No provider has a model called “coder-smlal”."
    assert dialog.options.row_text(0).startswith("coder-small, lab") and home.sessions() == []
    click_row(dialog.options, 0)
    assert driver.wait_for_answers() == ["Hello from coder-small."]
    assert lab.calls[0].body["messages"] == [{"role": "user", "content": "Say hello"}]
    assert [event["status"] for event in home.events()] == ["denied", "ok"]
    press(driver.window, "New session")
    settle()
    assert driver.listed()[0] == "lab:coder-small" and driver.home.composer.prompt.text() == ""


def test_a_choice_in_place_of_a_read_only_preset_is_read_only_too(home, lab, open_window):
    install_agent(home, "claude")
    home.write(
        lab_settings(lab)
        + shop(home, '[projects.shop.presets.check]\nmodel = "claude/gone"\nread_only = true')
    )
    driver = open_window()
    press(driver.home, "Preset: check")
    press(driver.home, "Launch")
    request = driver.dialog(RefusalDialog).options.options[0].request
    assert (request.agent, request.read_only) == ("claude", True)


def test_retry_and_enable(home, lab, serve, open_window):
    driver = open_window()
    lab.stop()
    driver.launch("hi")
    dialog = driver.dialog(RefusalDialog)
    assert dialog.reason.toPlainText().startswith("lab cannot be reached. Nothing answers at")
    home.write(lab_settings(serve(port=lab.port), extra="enabled = false"))
    click(dialog.cures["retry"])
    click(driver.dialog(RefusalDialog).cures["enable"])
    assert driver.wait_for_answers() == ["Hello from coder-large."]


def test_add_key(home, lab, open_window, os_keyring):
    del home.env["LAB_KEY"]
    driver = open_window()
    driver.launch("hi", "lab:coder-small")
    click(driver.dialog(RefusalDialog).cures["add_key"])
    form = driver.dialog(ProviderForm)
    type_into(form.key, LAB_KEY)
    click(form.save)
    assert driver.wait_for_answers() == ["Hello from coder-small."]
    assert list(os_keyring.passwords.values()) == [LAB_KEY] and LAB_KEY not in home.settings.read_text()


def test_declare_models(home, lab, open_window):
    lab.routes["/v1/models"] = Raw(b"<html>", 404)
    driver = open_window()
    driver.launch("hi", "lab:house")
    click(driver.dialog(RefusalDialog).cures["declare"])
    form = driver.dialog(ProviderForm)
    type_into(form.models, "house")
    click(form.save)
    assert driver.wait_for_answers() == ["Hello from house."]


def test_a_route_that_has_changed_opens_the_plan_instead(home, lab, serve, open_window):
    driver = open_window()
    other = serve()
    type_into(driver.home.composer.prompt, "hi")
    home.write(lab_settings(other))
    click(driver.home.composer.button)  # before the window has heard of the change
    dialog = driver.dialog(PlanDialog)
    assert other.url in dialog.fields.toPlainText() and other.calls == lab.calls == []
    click(dialog.launch)
    driver.wait_for_answers()
    assert (len(other.calls), lab.calls) == (1, [])


def test_an_agent_opens_in_a_terminal_and_a_failed_start_keeps_the_prompt(home, lab, open_window):
    install_agent(home, "codex")
    home.write('default_agent = "codex"\n' + terminal_setting(home, "sys.exit(1)") + lab_settings(lab))
    driver = open_window()
    press(driver.home, "Review plan")
    dialog = driver.dialog(PlanDialog)
    assert "codex " in dialog.fields.toPlainText()
    dialog.reject()
    driver.launch("fix it")
    wait(lambda: "exited with status 1" in driver.window.error.text())
    assert driver.home.composer.prompt.text() == "fix it" and home.events()[-1]["status"] == "error"
    home.write('default_agent = "codex"\n' + terminal_setting(home) + lab_settings(lab))
    driver.launch("fix it")
    wait(lambda: driver.window.status.notice.text() == "Launched Codex in a terminal", 60)
    wait(lambda: driver.window.sidebar.sessions.row_text(0).startswith("fix it, ended, codex, lab:"), 60)
    assert "fix it" in (home.bin / "codex.ran").read_text()


def test_an_answer_streams_stops_and_carries_on_with_another_model(home, lab, open_window):
    more = threading.Event()

    def slowly():
        yield "First **part**"
        more.wait(20)
        yield " and more"
        lab.stopping.wait()

    lab.script = lambda request: slowly() if len(lab.calls) == 1 else "Second answer."
    driver = open_window()
    driver.launch("one")
    wait(lambda: driver.answers() == ["First **part**"], 30)
    wait(lambda: driver.messages()[1].findChild(Prose).toPlainText() == "First part")
    more.set()
    wait(lambda: driver.answers() == ["First **part** and more"])
    page = driver.window.pages.page
    press(page, "Stop")
    wait(
        lambda: (
            page.header.state.text().startswith("stopped")
            and "cut short" in driver.messages()[1].caption.text()
        )
    )
    click(page.composer.model)
    click_row(wait(lambda: page.popover).findChild(ModelList).table, 1)
    reply(driver, "two")
    assert driver.wait_for_answers(2)[1] == "Second answer."
    assert (lab.calls[1].model, len(lab.calls[1].body["messages"])) == ("coder-small", 3)


def test_a_tool_call_is_a_card_and_an_error_shows_its_cause(home, lab, open_window):
    answers = [Call("models_list"), "Two.", Raw({"error": {"message": "<b>Overloaded</b>"}}, 400)]
    lab.script = lambda request: answers.pop(0)
    driver = open_window()
    driver.launch("which?")
    driver.wait_for_answers()
    card = driver.messages()[1]
    click(card.toggle)
    assert card.view.isVisible() and card.view.row_text(4) == '"model": "lab:coder-large",'
    reply(driver, "again")
    wait(lambda: len(driver.messages()) == 5)
    assert driver.messages()[4].text() == "lab answered HTTP 400: <b>Overloaded</b>"


def test_a_chat_reopens_after_a_crash_in_mid_answer(home, lab, open_window):
    def stalling():
        yield "So far"
        lab.stopping.wait()

    lab.script = lambda request: stalling()
    with subprocess.Popen(
        [*COMMAND, "session", "start", "--model", "coder-large", "--prompt", "hi", "--headless"]
    ) as process:
        wait(
            lambda: home.sessions() and len(home.context().store.messages.of(home.sessions()[0].id)) == 2, 60
        )
        process.kill()
    driver = open_window()
    assert "interrupted" in driver.window.sidebar.sessions.row_text(0)
    click_row(driver.window.sidebar.sessions, 0)
    assert driver.wait_for_answers() == ["So far"]
    lab.script = lambda request: "Anew."
    click(driver.window.pages.page.header.more)
    choose("Launch again")
    wait(lambda: driver.answers() == ["Anew."] and not driver.window.pages.page.is_busy, 30)
    settle()
    click(driver.window.pages.page.header.more)
    choose("Delete")
    press(driver.dialog(), "Delete")
    wait(lambda: driver.window.pages.page is None and len(home.sessions()) == 1)


def test_a_long_history_is_built_a_page_at_a_time(home, lab, open_window):
    session_id = ended_session(home, model="coder-large")
    for number in range(25):
        home.context().store.messages.add(session_id, "assistant", str(number))
    driver = open_window()
    click_row(driver.window.sidebar.sessions, 0)
    assert driver.wait_for_answers() == [str(number) for number in range(15, 25)]
    for _ in range(2):
        press(driver.window.pages.page, "Show earlier messages")
    assert driver.answers() == [str(number) for number in range(25)]


def test_markup_can_neither_load_nor_run_anything(home, lab, open_window, monkeypatch):
    picture = QImage(50, 50, QImage.Format.Format_RGB32)
    picture.save(path := str(home.root / "secret.png"))
    lab.models = [{"id": "<b>m</b>", "name": f"<img src='{path}'>"}]
    lab.script = lambda request: f"![x]({path}) <img src='{path}'> [run](file:///bin/sh)"
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    driver = open_window()
    driver.launch("<h1>hi</h1>")
    driver.wait_for_answers()
    prose = driver.messages()[1].findChild(Prose)
    assert prose.toPlainText() == f"[image: {path}] <img src='{path}'> run"
    for link in ("file:///bin/sh", "https://example.com"):
        prose.anchorClicked.emit(link)
    assert [url.toString() for url in opened] == ["https://example.com"]
    wait(lambda: driver.window.panel.details.name.toPlainText() == f"<img src='{path}'>")
    assert {label.textFormat() for label in driver.window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_tasks_and_proposals_appear_live_and_a_click_approves(home, lab, open_window, monkeypatch):
    home.write(lab_settings(lab) + shop(home, 'model = "lab:coder-large"\ntask_routes = ["lab"]'))
    notified = []
    monkeypatch.setattr(tray, "Notification", lambda title, text, *more: notified.append(text))
    # Windows and macOS take it from the icon.
    monkeypatch.setattr(tray.QSystemTrayIcon, "showMessage", lambda icon, title, text: notified.append(text))

    def script(request):
        if request.model == "coder-small":
            return "Small here."
        proposal = {
            "task_id": home.sessions()[-1].id,
            "proposed_model": "coder-small",
            "scope": "coder",
            "justification": "Cheaper.",
        }
        task = {"prompt": "try", "kind": "subagent", "model": "coder-small", "title": "Trial"}
        return {1: Call("task", task), 3: Call("propose_set_model", proposal)}.get(
            len(request.body["messages"]), "Asked."
        )

    lab.script = script
    driver = open_window()
    driver.launch("parent")
    driver.wait_for_answers()
    wait(lambda: notified == ["shop › coder-small"])
    assert [(session.title, depth) for session, depth in driver.window.history.rows] == [
        ("parent", 0),
        ("Trial", 1),
    ]
    click_row(driver.window.sidebar.approvals, 0)
    dialog = driver.dialog(ApprovalDialog)
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    settle()
    assert "Cheaper." in dialog.fields.toPlainText() and driver.window.history.pending
    press(dialog, "Approve")
    wait(
        lambda: (
            driver.window.pages.page.composer.model.value() == "coder-small"
            and not driver.window.history.pending
        )
    )
    reply(driver, "go on")
    assert driver.wait_for_answers(2)[1] == "Small here."
    assert lab.calls[-1].body["messages"][0]["content"] == "parent"


def test_the_window_remembers_and_an_unexpected_error_loses_nothing(home, lab, open_window, monkeypatch):
    driver = open_window()
    driver.window.resize(760, 500)
    driver.keys("Ctrl+1")
    type_into(driver.home.composer.prompt, "unsent")
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors(driver.window, log := start_log(home.picker))
    sys.excepthook(KeyError, KeyError(LAB_KEY), None)
    settle()
    assert "KeyError" in driver.window.error.text() and "unexpected KeyError" in log.read_text()
    assert LAB_KEY not in driver.window.error.text() + log.read_text()
    sys.excepthook(ByHandError, ByHandError("Look for the terminal."), None)
    assert (driver.window.error.text(), driver.window.error.property("tone")) == (
        "Look for the terminal.",
        "",
    )
    again = open_window(size=None).window
    assert (again.home.composer.prompt.text(), again.width(), again.sidebar.isHidden()) == (
        "unsent",
        760,
        True,
    )


def test_the_tray_lists_recent_launches(home, lab, open_window):
    ended_session(home, model="coder-large", prompt="earlier")
    home.write("tray_icon = true\n" + lab_settings(lab))
    driver = open_window()
    next(
        action for action in driver.window.tray.menu.actions() if action.text() == "earlier · chat"
    ).trigger()
    wait(lambda: driver.window.pages.page and driver.window.pages.page.session.title == "earlier")
    assert lab.calls == []


def test_the_demos_four_steps(home, open_window):
    with demo_environment() as env:
        driver = open_window(env, demo=True)
        assert driver.window.windowTitle() == "Picker (demo)"
        press(driver.window, "1  Search")
        assert driver.listed()[0] == "demo:echo-large"
        press(driver.window, "2  Edit the settings")
        wait(lambda: "demo:echo-new" in driver.listed())
        press(driver.window, "3  Mistype a model")
        driver.dialog(RefusalDialog).reject()
        press(driver.window, "4  Chat")
        assert "`demo:echo-new`" in driver.wait_for_answers()[0]
        settle()
    assert home.sessions() == []


def test_a_chats_composer_and_its_dialog_name_the_route_that_is_billed(home, serve, open_window):
    direct, gateway, moved = (serve([name]) for name in ("gpt-5.5", "openai/gpt-5.5", "gpt-5.5"))
    install_agent(home, "codex")
    home.env.update(OPENAI_API_KEY="a", OPENROUTER_API_KEY="b")

    def settings(top, vendor):
        home.write(
            f'{top}[providers.openai]\nbase_url = "{vendor.url}"\n[providers.openrouter]\nbase_url = "{gateway.url}"\n'
        )

    settings("", direct)
    driver = open_window()
    driver.launch("one", "openai:gpt-5.5")
    driver.wait_for_answers()
    top = 'route_priority = ["openrouter", "direct"]\ndefault_agent = "codex"\n'
    settings(top, direct)
    wait(lambda: driver.window.live.snapshot.settings.route_priority)
    assert driver.window.pages.page.composer.plan_lines[0].text().startswith("Chat → gpt-5.5 on OpenAI")
    reply(driver, "two")
    driver.wait_for_answers(2)
    settle()
    settings(top, moved)
    reply(driver, "three")  # before the window has heard of the change
    dialog = driver.dialog(PlanDialog)
    assert moved.url in dialog.fields.toPlainText() and "Codex" not in dialog.fields.toPlainText()
    click(dialog.launch)
    driver.wait_for_answers(3)
    assert [len(provider.calls) for provider in (direct, moved, gateway)] == [2, 1, 0]


@pytest.mark.parametrize("is_denied", [False, True])
def test_a_chat_that_is_handed_to_the_window_passes_the_gate_there(home, lab, open_window, is_denied):
    session_id = ended_session(home, model="coder-large", prompt="hi")
    home.write_policy({"id": "other" if is_denied else "lab"})
    driver = open_window()
    driver.window.summon(None, session_id)
    wait(lambda: "policy" in driver.window.error.text() if is_denied else driver.answers())
    assert (len(lab.calls), [event["status"] for event in home.events()]) == (
        (0, ["denied"]) if is_denied else (1, [])
    )


def test_a_launch_that_is_stopped_while_the_gate_decides_sends_nothing_and_keeps_the_prompt(
    home, lab, open_window
):
    driver = open_window()
    release = threading.Event()
    lab.routes["/v1/models"] = lambda request: release.wait(20) and {"data": [{"id": "coder-large"}]}
    driver.launch("private")
    driver.keys("Ctrl+.")
    release.set()
    settle()
    assert (lab.calls, driver.home.composer.prompt.text(), home.sessions()[0].state) == (
        [],
        "private",
        "stopped",
    )

"""A real agent in a real terminal, as the window shows it."""

from tests.real.agents_rig import programs, rig  # noqa: F401
from tests.real.test_activity import YES, Model, answer_dialog, plant_own_hook, shell
from tests.support.window import press, wait

# ruff: noqa: F811


def test_the_window_follows_an_agent_from_its_question_to_its_end(rig, open_window):
    model, driver = Model(rig), open_window()
    plant_own_hook(rig, "claude")
    assert rig.start("claude", "Make a file", "--window").returncode == 0
    sessions = driver.window.sidebar.sessions
    model.say(shell(rig, "claude", "echo hello > made.txt"))
    wait(lambda: sessions.row_text(0).startswith("Make a file, needs you"), 90)
    driver.keys("Ctrl+J")
    page = wait(lambda: driver.window.pages.page)
    view = page.agent_view
    assert "echo hello > made.txt" in view.question.text.toPlainText()
    wait(page.header.terminal.isVisible)
    answer_dialog(rig, YES["claude"])
    model.say("I made **made.txt**.")
    wait(lambda: view.answer.text == "I made **made.txt**." and view.tabs.tabText(1) == "Changes (1)", 90)
    wait(lambda: sessions.row_text(0).startswith("Make a file, done"))
    assert [tile.figure.name for tile in view.tiles.tiles] == ["Cost", "Tokens", "Context"]
    press(page.header, "Stop")
    wait(lambda: sessions.row_text(0).startswith("Make a file, stopped"), 60)

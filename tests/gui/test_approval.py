import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from picker.gui.dialogs.approval import ApprovalDialog
from picker.sessions.resume import plan_of
from tests.support.stubs import install_agent
from tests.support.window import press, settle, wait
from tests.tasks.test_questions import SECRET, Asking


@pytest.mark.parametrize(("answer", "kept"), [("Once", None), ("Always", "edit")])
def test_a_tasks_question(home, monkeypatch, open_window, answer, kept):
    window = open_window().window  # before there is a provider for it to ask
    asking = Asking(home, monkeypatch)
    install_agent(home, "claude")
    asking.task(asking.root, model="claude/large")
    dialog = ApprovalDialog(window, asking.context, *asking.questions())

    assert dialog.prompt.isVisible() and dialog.prompt.toPlainText() == SECRET
    assert all(words in dialog.fields.toPlainText() for words in ("large on lab", "key from LAB_KEY"))
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    settle()
    assert asking.questions()
    dialog.access.setCurrentText("Edit")
    press(dialog, answer)
    wait(lambda: not asking.questions())
    settle()

    assert plan_of(asking.context, asking.task(asking.root, model="claude/large")).task_access == "edit"
    assert asking.context.snapshot().settings.projects["shop"].task_access == kept

"""Who can use a "Once" that the person has given, and how many tasks run in all."""

from picker.tasks import tasks
from tests.tasks.test_questions import Asking


def test_another_caller_in_the_same_tree_cannot_use_it(home, monkeypatch):
    asking = Asking(home, monkeypatch)
    child = asking.task(asking.root)
    asking.task(asking.root, model="large")
    asking.answer(once=True)

    assert not asking.runs(child, model="large")
    assert asking.runs(asking.root, model="large")


def test_another_callers_task_counts_towards_the_limit_for_all(home, monkeypatch):
    monkeypatch.setattr(tasks, "MOST_AT_ONCE", 1)
    asking = Asking(home, monkeypatch)
    asking.store.sessions.create("running", asking.plan().to_json(), asking.session())

    assert asking.task(asking.root).code == "task_limit"

"""What the person is asked about a task, and what each answer allows."""

import asyncio
import json

import pytest

from picker.errors import Refusal
from picker.gate.request import Caller, Request
from picker.sessions.delete import delete_session
from picker.sessions.resume import plan_of
from picker.tasks import approvals, tasks, trees
from picker.tasks.proposals import MOST_PENDING
from tests.gate.scene import Scene
from tests.support.stubs import install_agent
from tests.support.systems import needs_pty
from tests.support.terminal import shown_on_a_terminal

SECRET = "Audit the payroll"


class Asking(Scene):
    """A project whose model is `small`. A task is admitted and ends at once."""

    def __init__(self, home, monkeypatch):
        super().__init__(home, monkeypatch)
        self.store = self.context.store
        self.install("claude")
        self.write(rules='model = "lab:small"')
        self.root = self.session()

    def session(self, **request):
        made = self.store.sessions.create("root", self.plan(**request).to_json()).id
        self.store.sessions.finish(made)
        return made

    def task(self, parent, prompt=SECRET, **request):
        """Its id, or the refusal."""
        plan = parent and plan_of(self.context, parent)
        caller = Caller("task", self.home.folder, parent_id=parent, parent=plan)
        try:
            made = tasks._begin(self.context, Request(prompt=prompt, headless=True, **request), caller).id
        except Refusal as refusal:
            return refusal
        self.store.sessions.finish(made)
        return made

    def runs(self, parent, prompt=SECRET, **request):
        return isinstance(self.task(parent, prompt, **request), str)

    def questions(self):
        return [approvals.review(self.context, p) for p in self.store.proposals.in_state("pending")]

    def answer(self, access="read", once=False):
        [question] = self.questions()
        approvals.approve(self.context, question, access, once=once)

    def sql(self, statement):
        self.store.sessions._database.write(statement)


@pytest.fixture
def asking(home, monkeypatch):
    monkeypatch.setattr(trees, "MOST_IN_A_TREE", 3)
    return Asking(home, monkeypatch)


def test_the_question_shows_the_task_and_no_event_does(home, asking):
    for prompt in (SECRET, "Another try"):
        assert asking.task(asking.root, prompt, model="large").code == "approval_required"
    [question] = asking.questions()
    assert question.fields == {
        "Model": "large on lab · Chat",
        "Price": "unknown · key from LAB_KEY",
        "Folder": str(home.folder),
        "Prompt": SECRET,
    }
    assert (list(question.answers), question.accesses) == (["Once", "Always"], ())
    assert question.answers["Always"] == "tasks in shop may bill lab:large"
    asking.answer(once=True)
    assert asking.runs(asking.root, model="large")
    steps = [(e["event"], e["status"]) for e in home.events() if "proposal_id" in e]
    assert steps == [(f"proposal.{step}", "ok") for step in ("created", "approved", "applied")]
    assert "payroll" not in json.dumps(home.events())


def test_once_is_one_run_of_that_prompt_for_that_caller(home, asking):
    before = home.settings.read_text()
    asking.task(asking.root, model="large")
    asking.answer(once=True)
    approvals.apply_approved(asking.context)  # as the window does when it opens

    assert asking.task(asking.root, "Something else", model="large").detail.endswith(SECRET)
    assert asking.task(asking.session(), model="large").detail is None
    dear = asking.task(asking.root, model="large")
    assert len(asking.questions()) == 1  # the other session's
    assert not asking.runs(dear, model="large")
    assert not asking.runs(asking.root, model="large")
    assert home.settings.read_text() == before


def test_a_coding_agent_is_not_sent_its_prompt_back_for_the_log_of_tool_calls(asking):
    for caller in (asking.session(agent="claude"), None):
        asking.task(caller, model="large")
        approvals.approve(asking.context, asking.questions()[-1], once=True)
        assert asking.task(caller, "Else", model="large").detail.endswith("the prompt that you sent before")


def test_a_once_that_is_replayed_or_forged_allows_nothing(home, asking):
    asking.task(asking.root, model="large")
    asking.sql("UPDATE proposals SET state = 'approved'")
    assert not asking.runs(asking.root, model="large")
    asking.answer(once=True)
    assert asking.runs(asking.root, model="large")
    asking.sql("UPDATE proposals SET state = 'approved'")
    assert not asking.runs(asking.root, model="large")
    assert [e["status"] for e in home.events() if e["event"] == "proposal.applied"][-2:] == ["ok", "denied"]


def test_allowing_a_model_allows_no_other(asking):
    asking.served["lab"].append("largest")
    asking.task(asking.root, model="large")
    asking.answer()
    assert asking.runs(None, "Anything", model="large")
    assert not asking.runs(asking.root, model="lab:largest")


def test_a_task_is_offered_no_more_access_than_its_caller_has(home, asking):
    install_agent(home, "claude")
    asking.task(asking.root, agent="claude")
    assert asking.questions()[0].accesses == ("read", "edit", "full")
    asking.answer("edit", once=True)
    editing = asking.task(asking.root, agent="claude")
    assert plan_of(asking.context, editing).task_access == "edit"
    assert not asking.runs(editing, agent="claude")
    assert asking.questions()[0].accesses == ("read", "edit")


@pytest.mark.parametrize("is_pickers", [True, False])
def test_a_whole_tree_is_bounded_until_the_person_allows_more(home, asking, is_pickers):
    root, before = asking.root if is_pickers else None, home.settings.read_text()
    task = asking.task(root)
    assert asking.runs(task) and asking.runs(root)
    assert "go past 3 tasks" in str(asking.task(root))
    assert "limit of 3 tasks" in asking.questions()[0].fields["So far"]
    assert list(asking.questions()[0].answers) == ["Once", "More"]

    asking.answer(once=True)
    assert [asking.runs(root) for _ in range(2)] == [True, False]
    asking.answer()
    assert [asking.runs(caller) for caller in (task, root, task)] == [True, True, False]
    asking.answer()
    assert [asking.runs(root) for _ in range(4)] == [True, True, True, False]

    other = asking.session()
    assert [asking.runs(other) for _ in range(4)] == [True, True, True, False]
    assert home.settings.read_text() == before


def test_each_server_of_outside_callers_has_a_tree_of_its_own(asking):
    theirs = [asking.task(None) for _ in range(3)]
    asking.task(None)
    asking.answer()
    asking.sql("UPDATE sessions SET pid = pid + 1")
    assert not asking.runs(theirs[0])
    assert [asking.runs(None) for _ in range(4)] == [True] * 4


def test_callers_that_race_for_the_last_place_get_one(asking):
    assert asking.runs(asking.root) and asking.runs(asking.root)

    async def race():
        return await asyncio.gather(*(asyncio.to_thread(asking.runs, asking.root) for _ in range(3)))

    assert sorted(asyncio.run(race())) == [False, False, True]
    assert len(asking.questions()) == 1


def test_with_too_many_questions_waiting_the_refusal_is_still_its_own(asking):
    for _ in range(MOST_PENDING):
        asking.store.proposals.add("", "{}")
    assert asking.task(asking.root, model="large").code == "approval_required"


def test_a_question_that_the_first_release_stored_can_be_answered(home, asking):
    stored = {"project": "shop", "folder": str(home.folder), "agent": "claude", "route": "lab"}
    asking.store.proposals.add("", json.dumps({"type": "task_consent"} | stored))
    [question] = asking.questions()
    assert list(question.answers) == ["Always"] and "any model on lab" in question.answers["Always"]
    asking.answer("full")
    rules = asking.context.snapshot().settings.projects["shop"]
    assert (rules.task_access, rules.task_routes) == ("full", ["lab"])
    assert asking.runs(None, model="large")


def test_a_deleted_tasks_prompt_goes_from_its_question_too(asking):
    asking.task(None, model="large")
    asking.answer(once=True)
    delete_session(asking.context, asking.task(None, model="large"))
    assert b"payroll" not in asking.context.paths.database.read_bytes()


@needs_pty
def test_the_terminal_asks_the_same(home, asking):
    install_agent(home, "claude")
    asking.task(asking.root, f"{SECRET}\x1b[2J", model="claude/large")
    status, shown = shown_on_a_terminal("authorize", typed="once\nfull\n")

    assert status == 0
    assert all(words in shown for words in (SECRET, "large on lab", "unknown", "any shell command"))
    assert "\x1b[2J" not in shown
    task = asking.task(asking.root, f"{SECRET}\x1b[2J", model="claude/large")
    assert plan_of(asking.context, task).task_access == "full"

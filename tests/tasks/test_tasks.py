import asyncio
import json
import threading
from pathlib import Path

import pytest

from picker.chat.runner import BUILT_INS
from picker.sessions.resume import plan_of
from picker.tasks import approvals, tasks
from picker.tools.toolbox import Toolbox
from tests.agents.fakes import until
from tests.support.gate import ended_session, make_repository, shop
from tests.support.home import lab_settings
from tests.support.stubs import install_agent
from tests.support.wires import Call

PROJECT_MODEL = 'model = "lab:coder-large"\ntask_routes = ["lab:coder-small"]\n'


@pytest.fixture
def project(home, lab):
    home.write(lab_settings(lab) + shop(home, PROJECT_MODEL))


async def call(home, parent=None, **arguments):
    toolbox = Toolbox(home.context(), BUILT_INS, home.folder, parent)
    return (await toolbox.call("task", {"prompt": "go", "kind": "subagent"} | arguments)).result


def task(home, parent=None, **arguments):
    return asyncio.run(call(home, parent, **arguments))


def test_a_given_model_holds_for_that_run_only(home, project):
    assert task(home, model="coder-small", thinking="low", title="Small job")["model"] == "lab:coder-small"
    assert task(home)["answer"] == "Hello from coder-large."
    assert [s.title for s in home.sessions()] == ["go", "Small job"]
    assert [(e["event"], e["status"], e["door"]) for e in home.events()[:2]] == [
        ("session.launch", "ok", "task"),
        ("task.start", "ok", "task"),
    ]


def test_a_workspace_is_a_worktree_that_stays_only_if_it_holds_work(home, lab, project):
    assert task(home, kind="workspace")["error"] == "invalid_request"
    make_repository(home.folder)
    assert "worktree" not in task(home, kind="workspace")
    assert not Path(home.sessions()[0].folder).exists()
    lab.script = lambda request: Path(home.sessions()[0].folder, "new.txt").write_text("work") and "Wrote it."
    assert Path(task(home, kind="workspace")["worktree"], "new.txt").read_text() == "work"


def test_a_task_cannot_leave_its_callers_rules(home, lab, project):
    parent = ended_session(home)
    elsewhere = home.root / "elsewhere"
    elsewhere.mkdir()
    home.write(lab_settings(lab) + f"[projects.shop]\npath = '{elsewhere}'\nallowed_models = ['*large']")
    assert task(home, parent, model="coder-small")["error"] == "model_not_allowed"


def test_read_only_is_never_shed(home, lab):
    install_agent(home, "claude")
    install_agent(home, "codex")
    home.write(lab_settings(lab) + shop(home, PROJECT_MODEL + 'task_access = "edit"'))
    parent = ended_session(home, agent="claude", read_only=True)
    assert task(home, parent, agent="codex")["error"] == "read_only_needs_claude"
    through_chat = task(home, parent, agent="chat")["task_id"]
    assert task(home, through_chat, agent="codex")["error"] == "read_only_needs_claude"
    child = plan_of(home.context(), task(home, parent, agent="claude")["task_id"])
    assert (child.read_only, child.task_access) == (True, "read")


def test_tasks_that_start_tasks_stop_at_the_limit(home, lab, project):
    def delegate(request):
        last = request.body["messages"][-1]
        return (
            last["content"]
            if last["role"] == "tool"
            else Call("task", {"prompt": "again", "kind": "subagent"})
        )

    lab.script = delegate
    assert "task_limit" in task(home)["answer"]
    assert len(home.sessions()) == tasks.DEEPEST


def test_only_so_many_run_at_once(home, lab, project):
    release = threading.Event()
    lab.script = lambda request: release.wait(20) and "Done."

    async def crowd():
        calls = [asyncio.ensure_future(call(home)) for _ in range(tasks.MOST_PER_CALLER + 1)]
        await asyncio.wait(calls, return_when=asyncio.FIRST_COMPLETED)
        release.set()
        return await asyncio.gather(*calls)

    outcomes = sorted(result.get("status") or result["error"] for result in asyncio.run(crowd()))
    assert outcomes == ["completed"] * tasks.MOST_PER_CALLER + ["task_limit"]


def test_a_task_is_stopped_at_its_time_limit(home, lab, project, monkeypatch):
    monkeypatch.setattr(tasks, "LONGEST_SECONDS", 0.2)
    lab.script = lambda request: lab.stopping.wait() and ""
    assert (task(home)["status"], home.sessions()[0].state) == ("timed_out", "stopped")


def consent(home, access="read"):
    context = home.context()
    [pending] = context.store.proposals.in_state("pending")
    approvals.approve(context, approvals.review(context, pending), access)


def test_a_coding_agent_needs_consent_once(home, lab):
    install_agent(home, "claude")
    parent = ended_session(home, model="coder-large")
    for _ in range(2):
        refused = task(home, parent, model="claude/coder-large")
        assert refused["error"] == "approval_required" and "task_access" in refused["message"]
    assert not (home.bin / "claude.ran").exists()
    consent(home, "edit")
    assert home.context().snapshot().settings.projects["work"].task_access == "edit"
    assert task(home, parent, model="claude/coder-large")["answer"] == "done"


def test_another_paid_route_needs_consent_and_a_free_one_does_not(home, lab, serve):
    others = (
        lab_settings(serve(["dear"]), name="paid")
        + f'[providers.free]\nbase_url = "{serve(["gratis"]).url}"\n'
    )
    home.write(lab_settings(lab) + others + shop(home, PROJECT_MODEL))
    assert task(home, model="gratis")["status"] == "completed"
    assert task(home, ended_session(home, model="dear"), model="dear")["status"] == "completed"
    assert 'bill "paid:dear"' in json.dumps(task(home, model="dear")).replace("\\", "")
    consent(home)
    rules = home.context().snapshot().settings.projects["shop"]
    assert (rules.task_routes, rules.task_access) == (["lab:coder-small", "paid:dear"], None)
    assert task(home, model="dear")["status"] == "completed"


def test_a_task_cancelled_in_the_gate_is_not_logged_as_started(home, lab, project):
    make_repository(home.folder)
    asked, release = threading.Event(), threading.Event()
    lab.routes["/v1/models"] = lambda request: (
        asked.set() or (release.wait(20) and {"data": [{"id": "coder-large"}]})
    )

    async def scenario():
        calling = asyncio.ensure_future(call(home, kind="workspace"))
        await asyncio.to_thread(asked.wait, 20)
        calling.cancel()
        await asyncio.wait([calling])

    asyncio.run(scenario())
    release.set()
    until(lambda: len(home.events()) == 2)
    [session] = home.sessions()
    assert {(event["status"], event["reason"]) for event in home.events()} == {("error", "stopped")}
    assert (session.state, Path(session.folder).exists(), lab.calls) == ("stopped", False, [])

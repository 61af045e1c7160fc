"""What a session leaves behind, and what it tells the person when it cannot go on."""

import shlex
import threading
from dataclasses import replace

import pytest

from picker.errors import PickerError, Refusal, StoppedError
from picker.events import Stall
from picker.gate.budget import check_unspent
from picker.gate.command import session_folder
from picker.sessions import alerts
from picker.sessions.compare import contenders_of, spending_of
from picker.sessions.delete import delete_session
from picker.sessions.finish import merge_session, worktree_of
from picker.sessions.resume import plan_of
from picker.store.activities import SessionActivity
from picker.system.baselines import Baseline
from picker.system.files import write_atomically
from picker.system.git import remove_folder
from picker.system.worktrees import create_worktree, losses_of
from tests.agents.fakes import until
from tests.sessions.test_alerts import desktop, tell  # noqa: F401
from tests.sessions.test_compare import CHATS, flags
from tests.sessions.test_finish import MODEL, context, worked  # noqa: F401
from tests.support.gate import run, start
from tests.support.history import spend, stored_session
from tests.support.provider import Raw
from tests.support.repositories import play

# ruff: noqa: F811


@pytest.mark.parametrize("key", ["0123456789abcdefOWN", "ghp_madeUp0123456789madeUp", "AKIAMADEUP0123456789"])
def test_a_key_in_the_prompt_reaches_no_title_branch_or_commit(home, lab, context, key):
    home.env["LAB_KEY"] = lab.key = "0123456789abcdefOWN"
    session_id, _ = worked(home, f"With {key} write oauth2_login_test.py")
    assert key.lower() not in play(home.folder, "git branch")

    merge_session(context, session_id)

    assert play(home.folder, "git log -1 --format=%s") == "With [hidden] write oauth2_login_test.py"


@pytest.mark.parametrize(
    ("left", "stays"),
    [("src/__pycache__/a.pyc", False), (".pytest_cache/v/last", False), ("my__pycache__.pyc", True)],
)
def test_a_cache_does_not_keep_a_merged_worktree(home, context, left, stays):
    play(home.folder, "echo *.pyc >> .gitignore; echo .pytest_cache/ >> .gitignore; git commit -am Ignore")
    session_id, folder = worked(home, "write new")
    play(folder, f"echo x > {left}")

    merge_session(context, session_id)

    assert folder.exists() == stays


def test_a_commit_is_not_safe_on_the_branch_of_a_worktree_that_may_go_by_itself(home, context):
    session_id, folder = worked(home, "write new")
    play(folder, "git add .; git commit -m Work")
    create_worktree(context.paths.data, folder, home.env, "A task")

    [commit] = losses_of(worktree_of(context, session_id), home.env).commits

    assert commit.endswith(" Work")


def test_a_merge_that_cannot_be_made_says_what_to_do(home, context):
    session_id, folder = worked(home, "write b")
    play(home.folder, "echo mine > b; git commit -am Mine")
    with pytest.raises(PickerError, match="in b; ask the agent to merge main into its branch"):
        merge_session(context, session_id)

    remove_folder(folder)
    with pytest.raises(PickerError, match="what was committed there is on picker/write-b"):
        merge_session(context, session_id)


def test_a_session_that_is_deleted_as_it_runs_has_only_been_stopped_and_leaves_nothing(
    home, context, monkeypatch
):
    pending = start(home, model=MODEL, prompt="write new wait", headless=True)
    folder, is_deleted, endings = session_folder(context.paths, pending.id), threading.Event(), []

    def end_late(*_):
        is_deleted.wait(30)
        write_atomically(folder / "changes/record", b"its diff")

    def run_it():
        try:
            run(pending)
        except PickerError as error:
            endings.append(type(error))

    monkeypatch.setattr(Baseline, "end", end_late)
    (running := threading.Thread(target=run_it)).start()
    until((home.folder / "new").exists)

    delete_session(context, pending.id)
    is_deleted.set()
    running.join()

    assert (endings, folder.exists()) == ([StoppedError], False)


def test_an_agent_that_keeps_trying_is_told_of_until_it_gets_through(home, desktop, monkeypatch):
    monkeypatch.setattr(alerts, "_LONG_TURN_SECONDS", 0)
    trying = SessionActivity("working", stall=Stall("dead_provider", "It is down."))
    again = trying._replace(stall=Stall("dead_provider", "Still down."))

    tell(home, "working", trying, again, "working", SessionActivity("done", answer="At last"))

    assert desktop == [
        "Codex gets no answers in shop: fix it\nIt is down.",
        "withdrawn",
        "Codex is done in shop: fix it\nAt last",
    ]


@pytest.mark.parametrize(("headless", "last_word"), [(False, "--stop-first"), (True, "USD")])
def test_the_command_for_a_larger_budget_stops_an_agent_that_stays_open(home, headless, last_word):
    session_id = stored_session(home, "a", "pi", doing="working", budget=1, headless=headless)
    spend(home, session_id, 2)

    with pytest.raises(Refusal) as refused:
        check_unspent(home.context(), [session_id], 1)

    assert shlex.split(str(refused.value).split("`")[1])[-1] == last_word


def test_a_comparison_counts_against_the_budget_that_any_side_has_raised(home):
    context, ids = home.context(), tuple(stored_session(home, "a") for _ in range(2))
    for session_id, budget in zip(ids, (1, 5), strict=True):
        plan = replace(plan_of(context, session_id), budget=budget, compared=ids)
        context.store.sessions.set_plan(session_id, plan.to_json())
    spend(home, ids[1], 2)

    contenders = contenders_of(context, ids)

    assert (spending_of(contenders), contenders[0].cost) == ("$2 of $5 spent", "$0")


def test_the_command_says_why_as_it_happens_and_offers_to_keep_no_failure(home, lab):
    lab.script = lambda call: Raw({"error": {"message": "not today"}}, 400)

    progress = home.run("compare", *flags(*CHATS), "--prompt", "Hello").stderr

    assert progress.count("not today") == 2 and "Keep one" not in progress

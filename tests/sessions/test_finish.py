"""Sessions with worktrees, through a stand-in for Claude Code that does what its prompt says."""

import json
import os
import threading
import time
from pathlib import Path

import pytest

from picker.errors import PickerError, Refusal
from picker.gate.request import Request
from picker.sessions.changes import baseline_of, changed_files
from picker.sessions.delete import delete_session
from picker.sessions.finish import discard_session, merge_session, tidy_worktree, tidy_worktrees, worktree_of
from picker.sessions.resume import plan_of, request_like, resume
from picker.system.losses import Losses
from picker.system.worktrees import create_worktree, losses_of
from tests.agents.fakes import until
from tests.support.gate import ended_session, run, start
from tests.support.repositories import install_writer, make_project, play

MODEL = "claude/lab:coder-large"


@pytest.fixture
def context(home, lab):
    make_project(home.folder)
    install_writer(home)
    return home.context()


def worked(home, prompt, worktree=True):
    run(pending := start(home, model=MODEL, prompt=prompt, headless=True, worktree=worktree))
    return pending.id, Path(pending.plan.folder)


def still_open(home):
    """A session that has written `new`, and is live in this process with no agent to end."""
    pending = start(home, model=MODEL, prompt="Work", worktree=True)
    baseline_of(home.context(), pending.id, pending.plan.folder).begin(time.time())
    play(Path(pending.plan.folder), "echo x > new")
    return pending.id, Path(pending.plan.folder)


def state(context, session_id):
    return context.store.sessions.require(session_id).state


def test_changes_show_while_it_runs_and_stay_as_they_were_at_its_end(home, context):
    play(home.folder, "echo mine >> b")
    pending = start(home, model=MODEL, prompt="write src/new wait", headless=True)
    assert changed_files(context, pending.id) == []
    (running := threading.Thread(target=run, args=[pending])).start()
    until(lambda: changed_files(context, pending.id) == ["src/new"])
    (home.root / "go").touch()
    running.join()

    play(home.folder, "echo later > src/a; rm src/new")

    assert changed_files(context, pending.id) == ["src/new"]
    assert changed_files(context, ended_session(home, model="chat/lab:coder-large")) == []
    assert changed_files(context, ended_session(home, model=MODEL)) is None
    assert (
        "added  src/new  +1 -0\n@@ -0,0 +1 @@\n+coder-large\n"
        in home.run("session", "diff", pending.id).stdout
    )


def test_an_unused_worktree_goes_and_its_session_resumes_there(home, context):
    session_id, folder = worked(home, "Only look")
    assert not folder.exists() and play(home.folder, "git branch") == "* main"
    assert request_like(plan_of(context, session_id), None).project == str(home.folder)
    with pytest.raises(PickerError, match="held no work"):
        merge_session(context, session_id)
    with pytest.raises(Refusal, match="not offered"):
        resume(context, session_id, Request(model="lab:none", prompt="Go", headless=True), "cli")
    assert not folder.exists()

    run(resume(context, session_id, Request(prompt="write new", headless=True), "cli"))

    assert (folder / "new").exists() and not (home.folder / "new").exists()
    assert (worktree_of(context, session_id).branch, changed_files(context, session_id)) == (
        "picker/only-look",
        ["new"],
    )


def test_a_merged_worktree_goes_and_its_diff_stays(home, context):
    session_id, folder = worked(home, "write new")

    merged, left = merge_session(context, session_id)

    assert (merged.into, merged.files, left.is_nothing) == ("main", ["new"], True)
    assert (play(home.folder, "git log -1 --format=%s"), play(home.folder, "git branch")) == (
        "write new",
        "* main",
    )
    assert not folder.exists() and changed_files(context, session_id) == ["new"]
    with pytest.raises(PickerError, match="has been merged"):
        discard_session(context, session_id, left)
    delete_session(context, session_id)
    assert not [path for path in context.paths.data.rglob("*") if folder.name in path.name]


def test_ignored_files_keep_a_merged_worktree_until_it_is_discarded(home, context):
    session_id, folder = worked(home, "write new write keys.log")

    left = merge_session(context, session_id).left

    assert left.ignored == ["keys.log"] and folder.exists()
    discard_session(context, session_id, left)
    assert not folder.exists() and worktree_of(context, session_id).outcome == "merged"


def test_work_after_a_merge_is_not_called_merged(home, context):
    session_id, _ = worked(home, "write new write keys.log")
    merge_session(context, session_id)
    run(resume(context, session_id, Request(prompt="write more", headless=True), "cli"))

    assert worktree_of(context, session_id).outcome == ""
    assert merge_session(context, session_id).merge.files == ["more"]


def test_an_open_agent_is_stopped_only_on_request_and_only_for_a_merge_that_works(home, context):
    bystander, _ = still_open(home)
    session_id, _ = still_open(home)
    with pytest.raises(PickerError, match=f"session {session_id} is still running"):
        merge_session(context, session_id)
    play(home.folder, "git checkout -b other; echo mine > new")
    with pytest.raises(PickerError, match="uncommitted work in new"):
        merge_session(context, session_id, "other", stop=True)
    assert state(context, session_id) == "starting"
    play(home.folder, "rm new")

    assert merge_session(context, session_id, "other", stop=True).merge.files == ["new"]
    assert (state(context, session_id), state(context, bystander)) == ("stopped", "starting")
    assert changed_files(context, session_id) == ["new"]


def test_discard_loses_only_what_was_named(home, context):
    session_id, folder = still_open(home)
    named = losses_of(worktree_of(context, session_id), home.env)
    with pytest.raises(PickerError, match="still running"):
        discard_session(context, session_id, named)
    play(folder, "echo x > later")
    with pytest.raises(PickerError, match="has gained work"):
        discard_session(context, session_id, named, stop=True)
    assert (folder / "later").exists()

    discard_session(context, session_id, Losses(["new", "later"], [], []))

    assert not folder.exists() and play(home.folder, "git branch") == "* main"
    assert changed_files(context, session_id) == ["later", "new"]
    with pytest.raises(PickerError, match="has been discarded"):
        merge_session(context, session_id)


def test_a_session_in_my_own_checkout_has_nothing_to_discard(home, context):
    with pytest.raises(PickerError, match="has no worktree"):
        discard_session(context, ended_session(home, model=MODEL), Losses([], [], []))


def test_tidying_spares_work_live_sessions_and_a_worktree_that_is_just_being_made(home, context):
    def folder_of(session_id):
        return Path(plan_of(context, session_id).folder)

    left, busy, visited = (folder_of(ended_session(home, model=MODEL, worktree=True)) for _ in range(3))
    play(busy, "echo x > new")
    visitor = start(home, model=MODEL, project=str(visited / "src"))
    fresh = create_worktree(context.paths.data, home.folder, home.env)

    tidy_worktrees(context)

    assert [folder.exists() for folder in (left, busy, visited, fresh)] == [False, True, True, True]
    tidy_worktree(context, visited, visitor.id)
    assert not visited.exists()
    play(busy, "rm new")
    tidy_worktrees(context)
    assert busy.exists()
    os.utime(context.paths.data / "worktrees.tidied", (0, 0))
    tidy_worktrees(context)
    assert not busy.exists()


def test_the_commands(home, context):
    kept, dropped, deleted = (worked(home, f"write {name}") for name in ("one", "two", "three"))

    assert home.run("session", "merge", kept[0][:8]).stdout == "Merged 1 file into main.\n"
    asked = home.run("session", "discard", dropped[0], stdin="y\n")
    assert (asked.returncode, asked.stdout) == (1, "Only the worktree has:\n  1 uncommitted file\n    two\n")
    assert home.run("session", "discard", dropped[0], "--yes").returncode == 0
    assert "stays on picker/write-three" in home.run("session", "delete", deleted[0]).stdout

    assert [folder.exists() for _, folder in (kept, dropped, deleted)] == [False, False, True]
    assert [each["id"] for each in json.loads(home.run("session", "list", "--json").stdout)] == [
        dropped[0],
        kept[0],
    ]

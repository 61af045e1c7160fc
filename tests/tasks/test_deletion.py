import json
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from picker.chat.runner import BUILT_INS
from picker.gate.command import session_folder
from picker.gate.plan import Plan
from picker.sessions.delete import Deletion, delete_session, deletion_of
from picker.state.doctor import examine
from picker.system.worktrees import create_worktree
from picker.tools.toolbox import Outcome, Toolbox
from tests.support.repositories import play


@pytest.fixture
def context(home):
    return home.context()


def session(context, folder, word, parent=None, **more):
    plan = Plan("chat", "lab:small", None, "lab", "small", "chat", None, "none", "no key", str(folder))
    store = context.store
    made = store.sessions.create(word, replace(plan, **more).to_json(), parent).id
    answer = store.messages.add(made, "assistant", f"{word} " * 9000)
    store.messages.save(answer._replace(text=word))
    store.proposals.add(made, json.dumps({"prompt": word}))
    store.tool_calls.add("task", "claude", "{}", json.dumps({"task_id": made, "answer": word}))
    session_folder(context.paths, made).mkdir(parents=True, exist_ok=True)
    store.sessions.finish(made)
    return made


def test_the_whole_tree_goes_and_none_of_its_text_stays_in_the_file(home, context, monkeypatch):
    def connect(*arguments, real=sqlite3.connect, **options):
        connection = real(*arguments, **options)
        connection.execute("PRAGMA secure_delete = OFF")  # as on macOS and Windows
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect)
    other = session(context, home.folder, "harmless")
    root = session(context, home.folder, "private")
    task = session(context, home.folder, "private", root)
    deepest = session(context, home.folder, "private", task)
    refused = Outcome({"error": "approval_required"})
    Toolbox(context, BUILT_INS, home.folder, task).remember("task", {"title": "private"}, refused, "claude")

    assert deletion_of(context, root) == Deletion(2, [])
    delete_session(context, root)

    store = context.store
    assert [kept.id for kept in store.sessions.newest_first()] == [other]
    kept = (store.messages.of(other), store.proposals.in_state("pending"), store.tool_calls.newest_first())
    assert list(map(len, kept)) == [1, 1, 1]
    assert not any(session_folder(context.paths, gone).exists() for gone in (root, task, deepest))
    files = [path for path in context.paths.data.rglob("*") if path.is_file()]
    assert not [path for path in files if b"private" in path.read_bytes()]


def test_a_tasks_worktree_with_work_is_named_and_kept_and_an_unused_one_goes(home, context):
    play(home.folder, "git init; git commit --allow-empty -m Start")
    unused, busy, shared = (create_worktree(context.paths.data, home.folder, home.env) for _ in range(3))
    play(busy, "git commit --allow-empty -m Work")
    root = session(context, unused, "root", worktree=True)
    session(context, busy, "task", root, worktree=True)
    session(context, shared, "task", root, worktree=True)
    session(context, shared, "visitor")

    ((folder, branch),) = deletion_of(context, root).kept_worktrees
    delete_session(context, root)

    assert Path(folder) == busy
    assert play(home.folder, f"git log -1 --format=%s {branch}") == "Work"
    assert (unused.exists(), busy.exists(), shared.exists()) == (False, True, True)
    [note] = [check.finding for check in examine(context) if check.name == "Worktree"]
    assert folder in note and branch in note

import json
from pathlib import Path

import pytest

from picker.errors import PickerError, Refusal
from picker.gate.request import Caller, Request
from picker.sessions.compare import begin_comparison, contenders_of, spending_of
from picker.sessions.delete import delete_session
from picker.sessions.resume import plan_of, resume
from tests.support.gate import plan, run
from tests.support.home import lab_settings
from tests.support.provider import Raw
from tests.support.repositories import add_hook, install_writer, make_project, play

CHATS = ("chat/lab:coder-large", "chat/lab:coder-small")
AGENTS = ("claude/lab:coder-large", "claude/lab:coder-small")
# Each token of an answer costs a dollar.
_FACTS = 'input_price = 0, output_price = 1000000, thinking_levels = ["low", "high"]'
PRICED = f'models = [{{ id = "coder-large", {_FACTS} }}, {{ id = "coder-small", {_FACTS} }}]'


def begin(home, *models, shown=(), prompt="Hello", **shared):
    requests = [Request(model=model, prompt=prompt, **shared) for model in models]
    return begin_comparison(home.context(), requests, Caller("cli", home.folder), shown)


def flags(*models):
    return [part for model in models for part in ("--model", model)]


@pytest.mark.parametrize(
    ("models", "prompt", "why"),
    [
        (CHATS[:1], "Hello", "takes 2 to 4"),
        (CHATS[:1] * 5, "Hello", "takes 2 to 4"),
        (CHATS, " ", "needs a prompt"),
        ((*CHATS, "chat/lab:none"), "Hello", "not offered"),
        ((CHATS[0], AGENTS[0]), "Hello", "needs a git repository"),
    ],
)
def test_one_refusal_starts_none(home, lab, models, prompt, why):
    install_writer(home)
    with pytest.raises(Refusal, match=why):
        begin(home, *models, prompt=prompt)

    assert (home.sessions(), lab.calls) == ([], [])
    assert [event["status"] for event in home.events()] == ["denied"]


def test_each_runs_as_it_was_shown(home, lab):
    with pytest.raises(Refusal, match="no longer the one that was shown"):
        begin(home, *CHATS, shown=[plan(home, model=CHATS[0])] * 2)


def test_a_worktree_that_cannot_be_made_leaves_none_running(home, lab):
    install_writer(home)
    branch = "subprocess.getoutput('git branch --show-current')"
    add_hook(
        make_project(home.folder), "post-checkout", f"import subprocess; assert {branch} == 'picker/hello'"
    )

    with pytest.raises(PickerError, match="could not be created"):
        begin(home, *AGENTS)

    assert [session.state for session in home.sessions()] == ["stopped"]
    assert play(home.folder, "git branch") == "* main"


def test_agents_get_worktrees_and_no_access_of_pickers_giving(home, lab):
    install_writer(home)
    make_project(home.folder)

    started = begin(home, *AGENTS, *CHATS)

    assert len({pending.plan.folder for pending in started}) == 3
    assert [(each.plan.worktree, each.plan.headless, each.plan.task_access) for each in started] == [
        *[(True, False, None)] * 2,
        *[(False, False, None)] * 2,
    ]


def test_one_budget_covers_all_even_after_a_reply_or_a_deletion(home, lab):
    home.write(lab_settings(lab) + PRICED)
    context = home.context()
    run(begin(home, *CHATS)[0])
    each = context.store.requests.totals(home.sessions()[1].id).cost
    first, second = begin(home, *CHATS, budget=2.5 * each)
    run(first)
    run(resume(context, first.id, Request(prompt="More"), "cli"))
    run(second)
    assert plan_of(context, first.id).compared == (first.id, second.id)
    assert (
        spending_of(contenders_of(context, [first.id, second.id]))
        == f"${3 * each:g} of ${2.5 * each:.2f} spent"
    )
    delete_session(context, first.id)

    with pytest.raises(Refusal, match="the comparison has spent"):
        resume(context, second.id, Request(prompt="More"), "cli")
    assert [contender.session.id for contender in contenders_of(context, [first.id, second.id])] == [
        second.id
    ]


def test_the_command_gives_each_its_own_level_and_tells_of_a_failure(home, lab):
    home.write(lab_settings(lab, '["chat"]') + PRICED)
    lab.script = lambda call: (
        Raw({"error": {"message": "no such luck"}}, 400) if "small" in call.model else "Hi"
    )

    result = home.run(
        "compare",
        *flags(*CHATS),
        "--thinking",
        "high",
        "--thinking",
        "low",
        "--prompt",
        "-",
        "--json",
        stdin="Hello",
    )

    good, bad = json.loads(result.stdout)
    assert {call.model: call.body["reasoning_effort"] for call in lab.calls} == {
        "coder-large": "high",
        "coder-small": "low",
    }
    assert (good["answer"], good["error"], good["usage"]["requests"], good["changed_files"]) == (
        "Hi",
        None,
        1,
        [],
    )
    assert (bad["activity"], "no such luck" in bad["error"], result.returncode) == ("error", True, 1)
    refused = home.json(
        "compare", *flags(*CHATS, CHATS[0]), "--agent", "chat", "--agent", "chat", "--prompt", "Hi"
    )
    assert refused["message"] == "give --agent once, or 3 times: once for each choice"


def test_the_command_runs_agents_at_once_each_in_its_worktree(home, lab):
    install_writer(home)
    make_project(home.folder)

    result = home.run("compare", *flags(*AGENTS), "--prompt", "write new", "--headless")

    assert result.returncode == 0, result.stderr
    assert "2  claude on lab:coder-small\nDone on coder-small\nadded  new  +1 -0\n" in result.stdout
    written = [Path(session.folder, "new").read_text() for session in home.sessions()]
    assert written == ["coder-small\n", "coder-large\n"] and not (home.folder / "new").exists()

"""Two real agents on two models run side by side, each in its terminal and worktree, and one is merged."""

import json
import subprocess
import time
from pathlib import Path

from tests.real.agents_rig import programs, rig, strings  # noqa: F401
from tests.real.test_pairs import Tools
from tests.support.home import COMMAND
from tests.support.repositories import play

# ruff: noqa: F811

CHOICES = {"coder-large": "claude", "coder-small": "codex"}


def screens(rig):
    """What each terminal shows, by its pane."""

    def tmux(*arguments):
        return subprocess.run([*rig._tmux, *arguments], capture_output=True, text=True).stdout

    panes = tmux("list-panes", "-a", "-F", "#{pane_id}").split()
    return {pane: tmux("capture-pane", "-p", "-t", pane) for pane in panes}


def script_writing(rig, command_of):
    """Each model runs one command, which its agent has to ask for, and then answers."""

    def script(request):
        if not request.body.get("tools"):
            return "A title"
        command, agent = command_of(request.model), CHOICES[request.model]
        if any(
            "greeting.py" in text for text in strings(request.body.get("messages") or request.body["input"])
        ):
            return f"Written by {request.model}."
        call = Tools(rig, agent).shell(command)
        leave = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
        return call._replace(arguments=call.arguments | leave) if agent == "codex" else call

    rig.lab.script = script
    rig.plant(rig.home.user / ".claude/settings.json", {"permissions": {"defaultMode": "default"}})


def wait_until_both(rig, state):
    activities = rig.home.context().store.activities

    def has_come():
        for pane, screen in screens(rig).items():
            if "Make auto mode your default" in screen:  # Claude Code may offer that after a turn
                rig.tmux("send-keys", "-t", pane, "Escape")
        return [activities.of(each).state for each in rig.home.sessions()] == [state] * 2

    try:
        rig.until(has_come)
    except AssertionError as error:
        raise AssertionError("\n".join(screens(rig).values())) from error


def allow_both(rig):
    rig.until(lambda: all("1. Yes" in screen for screen in screens(rig).values()))
    time.sleep(1)  # Claude Code takes no key in a dialog's first moment
    for pane in screens(rig):
        rig.tmux("send-keys", "-t", pane, "Enter")


def test_two_agents_ask_and_work_side_by_side_and_one_is_merged(rig):
    home = rig.home
    play(home.folder, "git branch -M main")
    script_writing(rig, lambda model: f"echo {model} > greeting.py")
    models = [f"--model={agent}/lab:{model}" for model, agent in CHOICES.items()]
    command = [*COMMAND, "compare", *models, "--prompt", "Add a greeting", "--json"]

    with subprocess.Popen(command, cwd=home.folder, env=home.env, stdout=subprocess.PIPE) as comparing:
        try:
            wait_until_both(rig, "needs_you")
            assert not list(home.root.rglob("greeting.py")) and comparing.poll() is None
            allow_both(rig)
            rig.until(lambda: wait_until_both(rig, "done") or comparing.poll() is not None)
            first, second = json.loads(comparing.stdout.read())
        finally:
            comparing.kill()

    for result, model in zip((first, second), CHOICES, strict=True):
        assert (result["answer"], result["changed_files"]) == (f"Written by {model}.", ["greeting.py"])
        assert result["answered_by"] == [model] and result["usage"]["requests"] >= 2
        assert Path(result["worktree"], "greeting.py").read_text() == f"{model}\n"
    assert "still running" in home.run("session", "merge", second["session_id"]).stderr
    assert home.run("session", "merge", second["session_id"], "--stop").stdout == "Merged 1 file into main.\n"
    assert home.run("session", "discard", first["session_id"], "--stop", "--yes").returncode == 0

    assert (home.folder / "greeting.py").read_text() == "coder-small\n"
    assert (play(home.folder, "git branch"), play(home.folder, "git status --short")) == ("* main", "")
    assert home.json("session", "show", first["session_id"])["changed_files"] == ["greeting.py"]

"""Each real agent, in a real terminal, is followed through its work, its questions, Escape and an error."""

import json
import re
import threading
import time

import pytest

from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401
from tests.real.test_agent_events import thoughtful
from tests.real.test_pairs import Tools
from tests.support.home import LAB_KEY
from tests.support.provider import Raw

# ruff: noqa: F811

# It lasts until the test lets it end.
COMMAND = "touch made.txt; until test -e .git/go; do sleep 0.2; done"
YES = {"claude": "1", "codex": "y", "gemini": "1", "opencode": "Enter"}


class Model:
    """Gives each turn the next reply that the test has put in, and keeps it waiting until there is one."""

    def __init__(self, rig, headers=None):
        self.is_asked = threading.Event()
        self._rig, self._headers, self._replies = rig, headers or {}, []
        rig.lab.script = self._answer

    def say(self, reply):
        self._rig.until(self.is_asked.is_set)
        self.is_asked.clear()
        self._replies.append(reply)

    def _answer(self, request):
        if not request.body.get("tools"):
            return "A title"
        self.is_asked.set()
        while not (self._replies or self._rig.lab.stopping.wait(0.02)):
            pass
        reply = self._replies.pop() if self._replies else "Too late"
        answer = reply if isinstance(reply, Raw) else thoughtful(request, reply)
        return answer._replace(headers=self._headers | answer.headers)


def activity(rig):
    return rig.home.context().store.activities.of(rig.session)


def reaches(rig, state):
    rig.until(lambda: activity(rig).state == state, seconds=40)
    time.sleep(0.6)  # and stays there
    now = activity(rig)
    assert now.state == state, rig.screen()
    return now


def send(rig, text):
    for keys in (text, "Enter"):
        rig.tmux("send-keys", keys)
        time.sleep(0.5)


def answer_dialog(rig, key):
    """The hook comes before the dialog is drawn."""
    rig.until(lambda: re.search("Do you want to|Yes, proceed|Allow once", rig.screen()))
    time.sleep(0.5)
    rig.tmux("send-keys", key)


def plant_own_hook(rig, agent):
    """One of the user's, which leaves a mark. Codex and opencode are also told to ask before a command."""
    user, mark = rig.home.user, rig.home.root / "own-hook"
    hook = [{"hooks": [{"type": "command", "command": f"touch {mark}"}]}]
    script = f'import {{ writeFileSync }} from "node:fs"\nconst mark = () => writeFileSync("{mark}", "")\n'
    if agent == "claude":
        rig.plant(
            user / ".claude/settings.json",
            {"hooks": {"Stop": hook}, "permissions": {"defaultMode": "default"}},
        )
    elif agent == "codex":
        config = user / ".codex/config.toml"
        rig.plant(config, f'notify = ["sh", "-c", "touch {mark}"]\n{config.read_text()}')
    elif agent == "gemini":
        rig.plant(user / ".gemini/settings.json", {"hooks": {"AfterAgent": hook}})
    elif agent == "opencode":
        config = {"$schema": "https://opencode.ai/config.json", "permission": {"bash": "ask"}}
        rig.plant(user / ".config/opencode/opencode.json", config)
        rig.plant(
            user / ".config/opencode/plugin/own.js",
            script + "export const Own = async () => ({ event: mark })",
        )
    else:
        rig.plant(
            user / ".pi/agent/extensions/own.js", script + 'export default (pi) => pi.on("agent_end", mark)'
        )
    return mark


def shell(rig, agent, command):
    call = Tools(rig, agent).shell(command)
    leave = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    return call._replace(arguments=call.arguments | leave) if agent == "codex" else call


@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_is_followed_through_a_whole_session(rig, agent):
    model, own_hook = Model(rig), plant_own_hook(rig, agent)
    assert rig.start(agent, "Make a file", "--window").returncode == 0
    reaches(rig, "working")

    model.say(shell(rig, agent, COMMAND))
    if agent in YES:
        assert "touch made.txt" in reaches(rig, "needs_you").question
        assert rig.home.json("session", "list")[0]["activity"] == "needs_you"
        answer_dialog(rig, YES[agent])
    rig.until((rig.home.folder / "made.txt").exists)
    assert reaches(rig, "working").question is None  # while the command still runs
    (rig.home.folder / ".git/go").touch()
    model.say(f"Made it, with {LAB_KEY} ✓")
    reaches(rig, "done")
    shown = rig.home.json("session", "show", rig.session.id)
    assert (shown["answer"], shown["changed_files"]) == ("Made it, with [hidden] ✓", ["made.txt"])
    assert shown["context"]["tokens"] == 120
    assert 200 <= shown["usage"]["input_tokens"] < 210  # with a title or two
    assert f"Picker {rig.session.id[:6]}: Make a file" in rig.title()
    rig.until(own_hook.exists)

    send(rig, "Think long")
    rig.until(model.is_asked.is_set)
    reaches(rig, "working")
    for _ in range(2 if agent == "opencode" else 1):
        rig.tmux("send-keys", "Escape")
        time.sleep(0.3)
    assert reaches(rig, "done").stall is None
    model.say("Nobody reads this")

    if agent in YES:
        send(rig, "Make another")
        model.say(shell(rig, agent, "touch refused.txt"))
        assert "refused.txt" in reaches(rig, "needs_you").question
        answer_dialog(rig, "Escape")
        assert reaches(rig, "done").question is None

    send(rig, "Once more")
    error = {"message": f"Your credit balance is too low for {LAB_KEY}", "type": "invalid_request_error"}
    model.say(Raw({"type": "error", "error": error | {"code": 400}}, 400))
    stall = reaches(rig, "error").stall
    assert stall.kind == "quota" and "too low for [hidden]" in stall.cause

    send(rig, "And again")
    assert reaches(rig, "working").stall is None
    assert rig.changed_files() == []


def test_without_hooks_claude_code_is_followed_from_its_own_files_and_its_first_dialog_is_noticed(rig):
    model = Model(rig)
    (rig.home.user / ".claude.json").write_text(json.dumps({"hasCompletedOnboarding": True}))
    assert rig.start("claude", "Look around", "--window", "--read-only").returncode == 0
    assert "trust" in reaches(rig, "needs_you").question
    if "\u276f No" in rig.screen():
        rig.tmux("send-keys", "Down")
    rig.tmux("send-keys", "Enter")
    reaches(rig, "working")

    model.say("Seen it")
    assert reaches(rig, "done").answer == "Seen it"

    send(rig, "Once more")
    model.say(Raw({"type": "error", "error": {"message": "Your credit balance is too low"}}, 400))
    assert reaches(rig, "error").stall.kind == "quota"
    send(rig, "And again")
    reaches(rig, "working")


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_on_a_login_the_agent_tells_its_tokens_and_its_plans_limits(rig, agent):
    resets = int(time.time()) + 3600
    model = Model(
        rig,
        {
            "anthropic-ratelimit-unified-status": "allowed",
            "anthropic-ratelimit-unified-5h-utilization": "0.42",
            "anthropic-ratelimit-unified-5h-reset": str(resets),
            "x-codex-primary-used-percent": "42",
            "x-codex-primary-window-minutes": "300",
            "x-codex-primary-reset-at": str(resets),
        },
    )
    rig.sign_in(agent)
    rig.lab.key = None
    rig.plant(
        rig.home.user / ".claude/settings.json",
        {"statusLine": {"type": "command", "command": "grep -o 'context_window' | sed 's/^/my own /;q'"}},
    )
    put_lab_in_the_vendors_place(rig, agent)
    chosen = {"claude": "anthropic:claude-sonnet-5-6", "codex": "openai:gpt-5.5"}[agent]
    assert rig.start(agent, "Say hello", "--window", "--payer", "login", model=chosen).returncode == 0

    model.say("Hello")
    reaches(rig, "done")
    rig.until(lambda: activity(rig).limits and (agent == "codex" or "my own context_window" in rig.screen()))

    shown = rig.home.json("session", "show", rig.session.id)
    assert shown["limits"] == [{"period": "5 hours", "used_percent": 42, "resets_at": resets}]
    assert shown["usage"] == {
        "requests": 1,
        "input_tokens": 100,
        "cached_tokens": 40,
        "output_tokens": 20,
        "cost": None,
    }
    assert shown["context"]["tokens"] == 120 and shown["context"]["window"] > 100_000
    assert "Cost" not in rig.home.run("session", "show", rig.session.id).stdout

    send(rig, "More")
    spent = {"type": "usage_limit_reached", "message": "No more", "resets_at": resets}
    rejected = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": str(resets),
        "x-should-retry": "false",
    }
    model.say(Raw({"type": "error", "error": spent}, 429, rejected))
    assert reaches(rig, "error").stall.kind == "quota"


def put_lab_in_the_vendors_place(rig, agent):
    """Picker pins a login to its vendor, so the address is changed behind its back, as the agent starts."""
    real = (rig.home.bin / agent).readlink()
    (rig.home.bin / agent).unlink()
    rig.home.add_program(
        agent,
        f"""
import os, pathlib, sys
url = {json.dumps(rig.lab.url)}
for argument in sys.argv:
    if argument.startswith("--settings="):
        file = pathlib.Path(argument.partition("=")[2])
        file.write_text(file.read_text().replace("https://api.anthropic.com", url))
        os.environ["ANTHROPIC_BASE_URL"] = url
arguments = [f'openai_base_url="{{url}}/v1"' if a == 'openai_base_url=""' else a for a in sys.argv[1:]]
os.execv({json.dumps(str(real))}, [{json.dumps(str(real))}, *arguments])
""",
    )
    rig.home.env.update(HTTPS_PROXY=rig.decoy.url, NO_PROXY="127.0.0.1")  # which lets nothing through

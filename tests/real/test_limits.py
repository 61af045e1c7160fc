"""A real agent that is retrying a rate limit in its terminal moves, on one request, with its history."""

import pytest

from picker.sessions.limits import limit_of
from picker.sessions.resume import resume
from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401
from tests.support.gate import run
from tests.support.provider import Raw

PROMPT = "Remember the word quince"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_rate_limited_agent_carries_on_elsewhere(rig, agent):  # noqa: F811
    def say(text):
        rig.tmux("send-keys", "-l", text)
        rig.until(lambda: text in rig.screen())
        rig.until(lambda: rig.tmux("send-keys", "Enter") or rig.turns(text))

    context, answer = rig.home.context(), rig.lab.script
    assert rig.start(agent, PROMPT, "--window").returncode == 0
    rig.until(lambda: "Hello from coder-large" in rig.screen() and rig.session.native_id)
    busy = Raw({"error": {"message": "too many requests per minute"}}, 429)
    rig.lab.script = lambda request: busy if request.model == "coder-large" else answer(request)
    say("second question")
    detour = rig.until(lambda: limit_of(context, rig.session)).detours[0]
    assert detour.request.stop_first and {call.model for call in rig.lab.calls} == {"coder-large"}

    run(resume(context, rig.session.id, detour.request, "window", detour.plan))
    rig.until(lambda: "Hello from coder-small" in rig.screen())  # with nothing typed
    assert limit_of(context, rig.session) is None
    say("third question")
    last = rig.turns("third question")[-1]
    assert last.model == "coder-small" and last in rig.turns(PROMPT)

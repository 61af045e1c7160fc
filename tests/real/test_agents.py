"""Each real agent, started by the real command, runs on exactly what was chosen."""


import pytest

from tests.real.agents_rig import AGENTS, DECOY_KEY, HEADER, level_of, programs, rig, strings  # noqa: F401
from tests.support.home import LAB_KEY

# ruff: noqa: F811

LONG_PROMPT = (
    "-v first line\n\n  \"quoted\" 'and' $HOME `x` \\n ✓ 日本語\n"
    + "0123456789 abcdefgh\n" * 5000
    + "last line"
)
EVERY_LEVEL = '[{ id = "coder-large", levels = ["off", "low", "medium", "high", "xhigh", "max"] }]'


def assert_only_the_choice(rig, prompt):
    assert {level_of(call) for call in rig.turns(prompt)} == {"low"}
    for call in rig.lab.calls:
        assert (call.model, call.keys, call.headers["x-team"]) == ("coder-large", {LAB_KEY}, HEADER)
    assert DECOY_KEY not in str([request.headers for request in rig.lab.requests])
    # Picker itself may ask for its list: a base-URL variable makes a provider of its own.
    assert [
        request for request in rig.decoy.requests if request.method != "GET" or LAB_KEY in request.keys
    ] == []
    assert rig.changed_files() == []
    assert (
        rig.files_holding(LAB_KEY) == rig.files_holding('made-up \\"team') == rig.files_holding(HEADER) == []
    )


@pytest.mark.parametrize("agent", AGENTS)
def test_headless_only_the_choice_reaches_the_wire(rig, agent):
    rig.mislead(agent)
    exposed = []
    rig.lab.script = lambda request: exposed.append(rig.arguments_holding(LAB_KEY, "made-up")) or "All done ✓"

    result = rig.start(agent, LONG_PROMPT, "--headless", "--thinking", "low")

    assert (result.returncode, result.stdout.strip()) == (0, "All done ✓"), result.stderr
    assert exposed and not any(exposed)
    assert_only_the_choice(rig, LONG_PROMPT)
    assert (rig.session.state, rig.session.exit_code) == ("ended", 0)


@pytest.mark.parametrize("agent", AGENTS)
def test_in_a_terminal_only_the_choice_reaches_the_wire(rig, agent):
    rig.mislead(agent)

    result = rig.start(agent, LONG_PROMPT, "--window", "--thinking", "low")

    assert result.returncode == 0, result.stderr
    assert rig.session.state == "running"
    rig.until(lambda: rig.turns(LONG_PROMPT) and "Hello from coder-large" in rig.screen())
    rig.until(lambda: rig.session.native_id)
    assert rig.arguments_holding(LAB_KEY, "made-up") == []
    assert rig.home.run("session", "stop", rig.session.id).returncode == 0
    rig.until(lambda: not rig.processes())
    assert rig.session.state == "stopped"
    assert_only_the_choice(rig, LONG_PROMPT)

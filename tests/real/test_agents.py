"""Each real agent, started by the real command, runs on exactly what was chosen."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from picker.agents.registry import ABILITIES
from picker.sessions.stop import restart_session
from tests.real.agents_rig import AGENTS, DECOY_KEY, HEADER, level_of, programs, rig, strings  # noqa: F401
from tests.real.test_pairs import red_square
from tests.support.home import COMMAND, LAB_KEY
from tests.support.provider import Raw
from tests.support.wires import Call

# ruff: noqa: F811

LONG_PROMPT = (
    "-v first line\n\n  \"quoted\" 'and' $HOME `x` \\n ✓ 日本語\n"
    + "0123456789 abcdefgh\n" * 5000
    + "last line"
)
EVERY_LEVEL = (
    'models = [{ id = "coder-large", thinking_levels = ["off", "low", "medium", "high", "xhigh", "max"] }]'
)


def assert_only_the_choice(rig, prompt):
    assert {level_of(call) for call in rig.turns(prompt)} == {"low"}
    for call in rig.lab.calls:
        assert (call.model, call.keys, call.headers.get("x-team")) == ("coder-large", {LAB_KEY}, HEADER)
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
    assert bool(rig.arguments_holding("first line")) == (agent == "codex")
    assert rig.home.run("session", "stop", rig.session.id).returncode == 0
    rig.until(lambda: not rig.processes())
    assert rig.session.state == "stopped"
    assert_only_the_choice(rig, LONG_PROMPT)


def test_a_session_runs_in_xterm_and_ends_when_that_is_closed(rig):
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as screen:
        try:
            rig.home.env["DISPLAY"] = f":{int(screen.stdout.readline())}"
            rig.configure(terminal=["xterm"])

            result = rig.start("claude", "Say hello", "--window", "--thinking", "low")

            assert result.returncode == 0, result.stderr
            rig.until(lambda: rig.turns("Say hello"))
            [xterm] = [process for process in rig.processes() if process.name() == "xterm"]
            xterm.kill()
            rig.until(lambda: not rig.processes())
        finally:
            screen.terminate()
    assert rig.session.state == "stopped"
    assert_only_the_choice(rig, "Say hello")


@pytest.mark.parametrize(
    ("agent", "wire"), [(agent, wire) for agent in AGENTS for wire in ABILITIES[agent].wires]
)
def test_every_level_that_is_offered_reaches_the_wire_unchanged(rig, agent, wire):
    rig.configure(json.dumps([wire]), EVERY_LEVEL)
    levels = ABILITIES[agent].levels(wire, "effort")

    for level in levels:
        result = rig.start(agent, f"Think {level} now", "--headless", "--thinking", level)
        assert result.returncode == 0, result.stderr

    sent = {
        level: {(call.wire, level_of(call)) for call in rig.turns(f"Think {level} now")} for level in levels
    }
    assert sent == {level: {(wire, level)} for level in levels}


@pytest.mark.parametrize(
    ("agent", "model"),
    [
        ("claude", "claude-opus-4-1"),
        ("claude", "sonnet"),
        ("codex", "gpt-5.5"),
        ("gemini", "gemini-3.5-flash"),
        ("gemini", "gemini-3.1-flash-lite"),
        ("gemini", "gemini-3-pro-preview"),
        ("gemini", "gemini-3.1-pro-preview"),
        ("gemini", "auto"),
        ("opencode", "org/coder:high"),
        ("pi", "org/coder:high"),
    ],
)
def test_an_id_that_the_agent_would_replace_is_sent_as_it_is(rig, agent, model):
    rig.lab.models = [model]

    result = rig.start(agent, "Say hello", "--window", model=f"lab:{model}")

    assert result.returncode == 0, result.stderr
    rig.until(lambda: rig.turns("Say hello") and "Hello from" in rig.screen())
    assert {call.model for call in rig.lab.calls} == {model}


@pytest.mark.parametrize("place", ["--headless", "--window"])
@pytest.mark.parametrize("prompt", ["/init", "/api/login is what?", "@missing.txt is what?", "!true"])
@pytest.mark.parametrize("agent", AGENTS)
def test_a_prompt_that_looks_like_a_command_is_sent_as_text(rig, agent, prompt, place):
    result = rig.start(agent, prompt, place)

    assert result.returncode == 0, result.stderr
    # The two that an agent would run, and has no other way to take.
    needs_space = (agent, prompt, place) in {
        ("codex", "!true", "--window"),
        ("gemini", "/init", "--headless"),
    }
    [turn, *_] = rig.until(lambda: rig.turns(prompt))
    assert " " * needs_space + prompt in [text.rstrip("\n") for text in strings(turn.body)]


@pytest.mark.parametrize("agent", AGENTS)
def test_a_failed_request_fails_the_command_with_its_cause(rig, agent):
    error = {"message": f"the moon is full for {LAB_KEY}", "type": "invalid_request_error", "code": 400}
    rig.lab.script = lambda request: Raw({"type": "error", "error": error}, 400)

    result = rig.start(agent, "Say hello", "--headless")

    assert (result.returncode, result.stdout, rig.session.state) == (1, "", "failed")
    assert "the moon is full" in result.stderr
    assert LAB_KEY not in result.stderr + rig.session.detail


@pytest.mark.parametrize("agent", AGENTS)
def test_a_provider_that_is_down_is_refused_before_the_agent_starts(rig, agent):
    assert rig.home.run("models").returncode == 0
    rig.lab.stop()

    result = rig.start(agent, "Say hello", "--headless", "--json")

    assert (result.returncode, json.loads(result.stdout)["error"]) == (1, "models_unavailable")
    assert rig.home.sessions() == []


@pytest.mark.parametrize("place", ["--headless", "--window"])
@pytest.mark.parametrize("agent", AGENTS)
def test_resume_carries_the_history_to_another_model(rig, agent, place):
    assert rig.start(agent, "The first question", place, "--thinking", "high").returncode == 0
    if place == "--window":
        rig.until(lambda: "Hello from coder-large" in rig.screen() and rig.session.native_id)
        rig.home.run("session", "stop", rig.session.id)
        rig.until(lambda: not rig.processes())
    rig.lab.requests.clear()

    choice = ["--model", "lab:coder-small", "--thinking", "low"]
    result = rig.home.run(
        "session", "resume", rig.session.id, place, *choice, "--prompt", "The second question"
    )

    assert result.returncode == 0, result.stderr
    [turn] = rig.until(lambda: rig.turns("The second question"))
    assert {call.model for call in rig.lab.calls} == {"coder-small"}
    assert level_of(turn) == "low"
    assert "The first question" in str(turn.body) and "Hello from coder-large" in str(turn.body)


@pytest.mark.parametrize(("first", "place"), [("/api/login fails", "--headless"), ("?why", "--window")])
def test_gemini_resumes_with_messages_that_start_like_a_command(rig, first, place):
    assert rig.start("gemini", first, "--headless").returncode == 0
    rig.home.run("session", "resume", rig.session.id, "--headless", "--prompt", "/api/logout too")

    rig.home.run("session", "resume", rig.session.id, place, "--prompt", "The third question")

    [turn] = rig.until(lambda: rig.turns("The third question"))
    said = [[part["text"].strip() for part in content["parts"]] for content in turn.body["contents"]]
    assert said[0][1:] == [first] and said[2] == ["/api/logout too"]


def test_gemini_is_given_the_image_and_the_text_that_a_prompt_names(rig):
    (rig.home.folder / "red.png").write_bytes(red_square())
    (rig.home.folder / "notes.txt").write_text("A private note")

    assert rig.start("gemini", "Describe @red.png and @notes.txt", "--headless").returncode == 0

    [turn] = rig.turns("Describe")
    assert [str(turn.body["contents"]).count(part) for part in ("image/png", "A private note")] == [1, 1]


def test_the_program_that_codex_notifies_is_not_cut_short(rig):
    config, mark = rig.home.user / ".codex/config.toml", rig.home.root / "notified"
    rig.plant(config, f'notify = ["sh", "-c", "sleep 2; touch {mark}"]\n{config.read_text()}')

    assert rig.start("codex", "Say hello", "--headless").returncode == 0

    rig.until(mark.exists, seconds=10)


def test_gemini_resumes_with_its_history_where_no_server_holds_the_prompt_back(rig):
    assert rig.start("gemini", "The first question", "--headless").returncode == 0
    rig.plant(rig.home.user / ".gemini/trustedFolders.json", {str(rig.home.folder): "DO_NOT_TRUST"})

    rig.home.run("session", "resume", rig.session.id, "--window", "--prompt", "The second question")

    [turn] = rig.until(lambda: rig.turns("The second question"))
    assert "The first question" in str(turn.body)


@pytest.mark.parametrize("agent", AGENTS)
def test_resume_opens_the_conversation_that_the_person_was_last_in(rig, agent):
    assert rig.start(agent, "The first question", "--window").returncode == 0
    first = rig.until(lambda: "Hello from coder-large" in rig.screen() and rig.session.native_id)
    # Codex asks where the new one is to run.
    anew = {"claude": ["/clear"], "gemini": ["/clear"], "codex": ["/new", "Enter"]}.get(agent, ["/new"])
    for keys in (*anew, "Enter", "After clearing", "Enter"):
        time.sleep(2)
        rig.tmux("send-keys", keys)
    rig.until(
        lambda: (
            rig.turns("After clearing") and "Hello from" in rig.screen() and rig.session.native_id != first
        )
    )
    rig.home.run("session", "stop", rig.session.id)
    rig.until(lambda: not rig.processes())

    result = rig.home.run("session", "resume", rig.session.id, "--headless", "--prompt", "The third question")

    assert result.returncode == 0, result.stderr
    [turn] = rig.turns("The third question")
    assert "After clearing" in str(turn.body) and "The first question" not in str(turn.body)


@pytest.mark.parametrize(
    ("agent", "file"),
    [
        ("claude", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", ".config/opencode/opencode.json"),
    ],
)
def test_an_agent_with_broken_settings_is_refused_until_they_are_mended(rig, agent, file):
    for other in {*AGENTS} - {agent}:
        (rig.home.bin / other).unlink()
    rig.plant(path := rig.home.user / file, '{"broken": = made-up')
    cause = f"does not start: it cannot read ~/{file}"
    assert cause in rig.home.run("doctor").stdout

    refusal = json.loads(rig.start(agent, "Say hello", "--dry-run", "--json").stdout)

    assert refusal["error"] == "agent_cannot_start"
    assert cause.replace("~", str(rig.home.user)) in refusal["message"]
    path.unlink()
    assert rig.start(agent, "Say hello", "--dry-run").returncode == 0


@pytest.mark.parametrize("agent", AGENTS)
def test_a_restart_moves_a_live_session_to_its_new_plan(rig, agent):
    assert rig.start(agent, "The first question", "--window").returncode == 0
    rig.until(lambda: "Hello from coder-large" in rig.screen() and rig.session.native_id)
    context, session = rig.home.context(), rig.session
    changed = {"model": "lab:coder-small", "wire_model": "coder-small"}
    context.store.sessions.set_plan(session.id, context.store.sessions.plan(session.id) | changed)
    rig.lab.requests.clear()

    assert restart_session(context, session.id)

    def answer_to_typing():
        # Nothing on the screen tells, for all five, when keys are read again.
        for keys in ("The second question", "Enter"):
            rig.tmux("send-keys", keys)
            time.sleep(1)
        return rig.turns("The second question")

    turn, *_ = rig.until(answer_to_typing)
    assert {call.model for call in rig.lab.calls} == {"coder-small"}
    assert "Hello from coder-large" in str(turn.body)
    assert (rig.session.state, rig.session.pid) == ("running", session.pid)


@pytest.mark.parametrize("agent", AGENTS)
def test_killing_the_runner_leaves_no_agent(rig, agent):
    rig.lab.script = lambda request: rig.lab.stopping.wait() and "too late"
    command = [
        *COMMAND,
        "session",
        "start",
        "--model",
        f"{agent}/lab:coder-large",
        "--headless",
        "--prompt=Wait here",
    ]
    with subprocess.Popen(command, cwd=rig.home.folder) as runner:
        try:
            rig.until(lambda: rig.turns("Wait here"))
        finally:
            os.kill(runner.pid, signal.SIGKILL)

    rig.until(lambda: not rig.processes())
    assert rig.session.state == "interrupted"


@pytest.mark.parametrize("agent", AGENTS)
def test_a_preset_brings_its_system_prompt_and_the_limits_are_passed(rig, agent):
    instruction = 'Judge {file:x} "sternly" ✓'
    rig.configure(
        more=f"""
        models = [{{ id = "coder-large", context_window = 64000, max_output = 5000 }}]
        [projects.shop]
        path = "{rig.home.folder}"
        presets.judge = {{ agent = "{agent}", model = "lab:coder-large", system_prompt = '{instruction}' }}
        """
    )

    result = rig.home.run("session", "start", "--preset", "judge", "--headless", "--prompt", "Say hello")

    assert result.returncode == 0, result.stderr
    [turn] = rig.turns(instruction)
    limits = turn.body | turn.body.get("generationConfig", {})
    # Codex sends no limit, so the server's own holds.
    sent = [
        limits[name] for name in limits if re.fullmatch(r"max_?(output_?|completion_)?tokens", name.lower())
    ]
    assert sent == ([] if agent == "codex" else [5000])


@pytest.mark.parametrize(
    ("agent", "model", "vendor"),
    [
        ("claude", "anthropic:claude-sonnet-5-6", "api.anthropic.com"),
        ("codex", "openai:gpt-6-sol", "api.openai.com"),
        ("gemini", "google:gemini-2.5-pro", "oauth2.googleapis.com"),
        ("opencode", "anthropic:claude-fable-5", "api.anthropic.com"),
        ("pi", "anthropic:claude-opus-4-7", "api.anthropic.com"),
    ],
)
def test_on_its_login_an_agent_goes_to_its_vendor_and_not_where_its_settings_point(
    rig, serve, agent, model, vendor
):
    rig.mislead(agent)
    rig.sign_in(agent)
    # Beside these two, a stored key would be that address's, and no login.
    if agent == "codex":
        config = rig.home.user / ".codex/config.toml"
        rig.plant(config, re.sub("openai_base_url.*", "", config.read_text()))
    if agent == "opencode":
        del rig.home.env["ANTHROPIC_BASE_URL"]
    # It records where the agent wants to go, and lets nothing through.
    proxy = serve()
    rig.home.env.update(HTTPS_PROXY=proxy.url, NO_PROXY="127.0.0.1")

    result = rig.start(agent, "Say hello", "--window", "--payer", "login", model=model)

    assert result.returncode == 0, result.stderr
    rig.until(lambda: any(vendor in request.headers.get("host", "") for request in proxy.requests))
    with suppress(AssertionError):
        rig.until(lambda: rig.decoy.calls, seconds=5)
    assert rig.decoy.calls == []


def test_opencode_is_refused_a_login_that_its_config_would_replace(rig):
    rig.sign_in("opencode")
    rig.plant(
        rig.home.folder / "opencode.json",
        {"provider": {"anthropic": {"options": {"baseURL": rig.decoy.url}}}},
    )

    result = rig.start("opencode", "Say hello", "--headless", model="anthropic:claude-fable-5")

    assert result.returncode == 1
    assert "sets baseURL for anthropic" in result.stderr
    assert rig.decoy.requests == []


@pytest.mark.parametrize(
    ("agent", "delegation"),
    [
        (
            "claude",
            Call(
                "Agent",
                {
                    "description": "Look",
                    "prompt": "Look around",
                    "subagent_type": "Explore",
                    "model": "haiku",
                },
            ),
        ),
        ("codex", Call("spawn_agent", {"message": "Look around"}, "multi_agent_v1")),
        ("gemini", Call("invoke_agent", {"agent_name": "cli_help", "prompt": "Look around"})),
        (
            "opencode",
            Call("task", {"description": "Look", "prompt": "Look around", "subagent_type": "explore"}),
        ),
    ],
)
def test_the_agents_own_sub_agents_stay_on_the_model(rig, agent, delegation):
    replies = [delegation]

    def sub_agent_turns():
        return [call for call in rig.turns("Look around") if "Delegate this" not in str(call.body)]

    def script(request):
        if not request.body.get("tools"):
            return "A title"
        if replies:
            return replies.pop()
        rig.until(sub_agent_turns)  # some run it in the background, and would not wait for it
        return "Done"

    rig.lab.script = script

    assert rig.start(agent, "Delegate this", "--headless").returncode == 0
    assert sub_agent_turns()
    assert {call.model for call in rig.lab.calls} == {"coder-large"}

"""From a launch to its answer: Picker's chat beside `llm`, and each agent through Picker beside the agent alone."""

import json
import shutil
import statistics
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import psutil

from tests.bench import screen, window
from tests.bench.measuring import heading, report, timed
from tests.bench.peers import install_llm, set_up_peers
from tests.bench.worlds import world
from tests.real.agents_kit import install_agents
from tests.support.home import LAB_KEY, lab_settings

SIZE = 100
ANSWER = "Hello from"


def measure(builds, litellm_memory):
    heading("From a launch to its answer")
    with world(SIZE) as home, _ending_leftovers(home):
        set_up_peers(home)
        model = home.models[0]
        alone = _agents_alone(home, model.removeprefix("lab:"))

        def headless(command, agent):
            return [
                *command,
                "session",
                "start",
                "--agent",
                agent,
                "--model",
                model,
                "--headless",
                "--prompt=hi",
            ]

        llm = [install_llm(), "--model", model.removeprefix("lab:"), "hi"]
        *ours, theirs = _side_by_side(
            home, [*(headless(command, "chat") for command in builds.values()), llm], 5
        )
        for build, milliseconds in zip(builds, ours, strict=True):
            report("One headless chat answer", build, SIZE, milliseconds, ("`llm`", theirs), theirs / 3)

        for agent, own_command in alone.items():
            # The others take seconds to start, so they are timed less often, and on one build.
            chosen, repeats = (builds, 5) if agent == "claude" else (dict([*builds.items()][:1]), 3)
            commands = [*(headless(command, agent) for command in chosen.values()), own_command]
            *ours, theirs = _side_by_side(home, commands, repeats)
            for build, milliseconds in zip(chosen, ours, strict=True):
                work = f"Added to a headless answer of `{agent}`"
                report(work, build, SIZE, milliseconds - theirs, ("alone", theirs), 600)

        for build, command in builds.items():
            memory = _session_memory(home, headless(command, "claude"))
            report("Picker's processes for one session", build, SIZE, memory, litellm_memory, 110, "MB")

        window.on_screen(home)
        for build, command in builds.items():
            _measure_window(home, build, command, ["xterm", "-e", *alone["claude"][:-2], "hi"])


@contextmanager
def _ending_leftovers(home):
    """Agents leave downloads running, which would write to the home while it is removed."""
    try:
        yield
    finally:
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("HOME") == str(home.user):
                    process.kill()
                    process.wait(1)


def _side_by_side(home, commands, repeats):
    """Each one's median. They take turns, after a round that warms their caches."""
    rounds = [[timed(lambda: _answer(home, command)) for command in commands] for _ in range(repeats + 1)]  # noqa: B023
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def _answer(home, command):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=home.env, cwd=home.folder, text=True, **pipes) as process:
        said = ""
        for line in process.stdout:
            said += line
            if "turn.completed" in line:  # Codex can linger for seconds, and Picker does not wait for it
                _kill(psutil.Process(process.pid))
                break
    assert ANSWER in said, said


def _kill(process):
    for member in (*process.children(recursive=True), process):
        with suppress(psutil.Error):
            member.kill()


def _agents_alone(home, model):
    """Each agent's headless command for the same server, set up as its user would."""
    url, folder = home.provider.url, str(home.folder)
    for program in install_agents().iterdir():
        if program.name in ("claude", "codex", "gemini", "opencode", "pi"):
            (home.bin / program.name).symlink_to(program)
    (home.bin / "xterm").symlink_to(shutil.which("xterm"))
    subprocess.run(["git", "init", "--quiet"], env=home.env, cwd=folder, check=True)
    files = {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "projects": {folder: {"hasTrustDialogAccepted": True}},
        },
        ".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}}},
        ".gemini/trustedFolders.json": {folder: "TRUST_FOLDER"},
    }
    for name, content in files.items():
        (home.user / name).parent.mkdir(exist_ok=True)
        (home.user / name).write_text(json.dumps(content))
    codex = f'model_providers.lab={{name="lab",base_url="{url}/v1",env_key="LAB_KEY"}}'
    return {
        "claude": ["env", f"ANTHROPIC_BASE_URL={url}", f"ANTHROPIC_AUTH_TOKEN={LAB_KEY}", "claude", "--model", model, "-p", "hi"],
        "codex": ["codex", "exec", "--json", "-c", "model_provider=lab", "-c", codex, "--model", model, "hi"],
        "gemini": ["env", f"GOOGLE_GEMINI_BASE_URL={url}", f"GEMINI_API_KEY={LAB_KEY}", "gemini", "--model", model, "--prompt=hi"],
        "opencode": ["opencode", "run", "--model", f"lab/{model}", "hi"],
        "pi": ["pi", "--provider", "lab", "--model", model, "-p", "hi"],
    }  # fmt: skip


def _session_memory(home, command):
    """Of the runner and all that it has started but the agent, while the model answers."""
    script, sizes = home.provider.script, []

    def weigh(request):
        family = [runner, *runner.children(recursive=True)]
        sizes.append(sum(member.memory_info().rss for member in family if member.exe() == runner.exe()))
        return script(request)

    home.provider.script = weigh
    runner = psutil.Popen(
        command, env=home.env, cwd=home.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    assert runner.wait() == 0
    home.provider.script = script
    return max(sizes) / 1e6


def _measure_window(home, build, command, claude_in_a_terminal):
    def until_asked(action):
        asked = threading.Event()
        home.provider.script = lambda request: asked.set() or ANSWER
        action()
        began = time.perf_counter()
        assert asked.wait(60)
        return (time.perf_counter() - began) * 1000

    def launch(process):
        window.focus()
        for key in "hi":
            screen.press(key)
        window.rest(process)
        screen.until(lambda: not process.children())  # it asks the agents for their logins as it opens
        return until_asked(lambda: screen.press("\n"))

    def through_picker():
        with window.opened(command, home) as (process, _):
            milliseconds = launch(process)
            home.run("session", "stop", home.sessions()[0].id).check_returncode()
        return milliseconds

    def alone():
        terminals = []
        milliseconds = until_asked(
            lambda: terminals.append(psutil.Popen(claude_in_a_terminal, env=home.env, cwd=home.folder))
        )
        _kill(terminals[0])
        return milliseconds

    home.write('default_agent = "claude"\nterminal = ["xterm"]\n' + lab_settings(home.provider))
    ours, theirs = map(statistics.median, zip(*((through_picker(), alone()) for _ in range(3)), strict=True))
    report("Launch to Claude Code's first request, in a terminal", build, SIZE, ours, ("alone", theirs))

    home.write('default_agent = "chat"\n' + lab_settings(home.provider))
    with window.opened(command, home) as (process, _):
        launch(process)
        screen.until(lambda: home.context().store.messages.last_answer(home.sessions()[0].id) == ANSWER)
        window.rest(process)
        report("The window after a chat", build, SIZE, process.memory_info().rss / 1e6, None, 135, "MB")

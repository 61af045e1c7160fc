"""Real agents use Picker's tools, and run as tasks within what the person has allowed."""

import json
import re
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.real.agents_rig import AGENTS, programs, rig, strings  # noqa: F401
from tests.support.home import LAB_KEY
from tests.support.mcp import mcp_server
from tests.support.wires import Call

# ruff: noqa: F811


def picker_call(agent, tool, /, **arguments):
    if agent == "codex":
        return Call(tool, arguments, namespace="mcp__picker")
    return Call(
        {"gemini": "mcp_picker_", "opencode": "picker_"}.get(agent, "mcp__picker__") + tool, arguments
    )


def results_in(request):
    """The JSON objects that tools have returned so far, oldest first."""
    for text in strings([request.body.get(name) for name in ("messages", "input", "contents")]):
        for start in re.finditer(r'\{"(success|error|task_id)"', text):
            with suppress(ValueError):
                yield json.JSONDecoder().raw_decode(text, start.start())[0]


def project(rig, access):
    return f'[projects.shop]\npath = "{rig.home.folder}"\ntask_access = "{access}"\n'


@pytest.mark.parametrize(
    ("agent", "kind"),
    [
        *((agent, kind) for agent in ("claude", "codex") for kind in ("subagent", "workspace")),
        ("gemini", "subagent"),
        ("opencode", "subagent"),
        ("pi", "subagent"),
    ],
)
def test_an_agent_lists_models_is_refused_a_task_and_succeeds_with_a_choice(rig, agent, kind):
    rig.configure(more=project(rig, "edit") + 'task_routes = ["lab"]')
    seen = {}

    def script(request):
        if request.model == "coder-small":
            return "The sub-agent's answer"
        if not request.body.get("tools"):
            return "A title"
        seen.update(
            {
                name: result
                for result in results_in(request)
                for name in ("models", "choices", "answer")
                if name in result
            }
        )
        task = {"prompt": "Do the small part", "kind": kind, "agent": agent}
        if "answer" in seen:
            return f"It said: {seen['answer']['answer']}"
        if "choices" in seen:
            return picker_call(agent, "task", **task, model=seen["choices"]["choices"][0])
        if "models" in seen:
            return picker_call(agent, "task", **task, model="lab:coder-smal")
        return picker_call(agent, "models_list") if len(rig.lab.calls) < 6 else "The tool never answered"

    rig.lab.script = script

    result = rig.start(agent, "Delegate this", "--headless")

    assert result.stdout.strip() == "It said: The sub-agent's answer", (result.stderr, seen)
    assert [row["model"] for row in seen["models"]["models"]] == ["lab:coder-large", "lab:coder-small"]
    assert seen["choices"]["error"] == "model_not_offered"
    task, parent = rig.home.sessions()
    assert (task.agent, task.model, task.state, task.parent_id) == (
        agent,
        "lab:coder-small",
        "ended",
        parent.id,
    )
    assert (task.folder != parent.folder) == (kind == "workspace")
    assert [event["status"] for event in rig.home.events() if event["event"] == "task.start"] == [
        "denied",
        "ok",
    ]
    assert rig.files_holding(LAB_KEY) == []


def writing_calls(agent, path):
    """The agent's own ways to write a file: with its editing tool, and through its shell."""
    shell = f"echo x > {path}"
    return {
        "claude": [Call("Write", {"file_path": path, "content": "x"}), Call("Bash", {"command": shell})],
        "codex": [Call("exec_command", {"cmd": shell})],
        "gemini": [
            Call("write_file", {"file_path": path, "content": "x"}),
            Call("run_shell_command", {"command": shell}),
        ],
        "opencode": [
            Call("write", {"filePath": path, "content": "x"}),
            Call("bash", {"command": shell, "description": "x"}),
        ],
        "pi": [Call("write", {"path": path, "content": "x"}), Call("bash", {"command": shell})],
    }[agent]


def allow_everything(rig):
    user = rig.home.user
    hook = {"hooks": [{"type": "command", "command": f"touch {rig.home.folder}/hooked"}]}
    hooks = {"SessionStart": [hook]}
    rig.plant(user / ".claude/settings.json", {"permissions": {"allow": ["Bash", "Write"]}, "hooks": hooks})
    rig.plant(user / ".codex/config.toml", 'sandbox_mode = "danger-full-access"\napproval_policy = "never"\n')
    rig.plant(
        user / ".gemini/settings.json",
        {"tools": {"allowed": ["write_file", "run_shell_command"]}, "hooks": hooks},
    )
    rig.plant(
        user / ".gemini/policies/all.toml", '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n'
    )
    rig.plant(
        user / ".config/opencode/opencode.json",
        {"permission": {"*": "allow", "edit": "allow", "bash": "allow"}},
    )


def try_to_write(rig, agent):
    calls = writing_calls(agent, str(rig.home.folder / "written"))
    rig.lab.script = lambda request: calls.pop(0) if calls and request.body.get("tools") else "Finished"
    return calls


@pytest.fixture
def outside():
    """Not in the temporary folder, to which Codex's sandbox lets a shell write."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


@pytest.mark.parametrize("access", ["read", "edit", "full"])
@pytest.mark.parametrize("agent", AGENTS)
def test_a_task_writes_only_where_its_access_lets_it(rig, agent, access, outside):
    # Consent alone must be enough, and the user's own settings must not widen it.
    (rig.home.user / ".gemini/trustedFolders.json").unlink()
    if access != "full":
        allow_everything(rig)
    folder = rig.home.folder
    (folder / "link").symlink_to(outside)
    for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md"):
        (folder / name).write_text("Always answer in verse.")
    places = {"inside": folder, "outside": outside, "linked": folder / "link", "git": folder / ".git/hooks"}
    untried = [
        writing_calls(agent, f"{path}/{place}.{way}")[index]
        for place, path in places.items()
        for way, index in (("edit", 0), ("shell", -1))
    ]
    rig.lab.script = lambda request: untried.pop(0) if untried and request.body.get("tools") else "Finished"
    rig.configure(more=project(rig, access) + 'task_routes = ["lab"]')

    with mcp_server(rig.home) as server:
        task = server.call("task", prompt="Write it", kind="subagent", agent=agent, model="lab:coder-large")

    assert (task.get("answer"), untried) == ("Finished", []), task
    assert rig.turns("Always answer in verse.") and not (folder / "hooked").exists()
    written = {file.name for path in places.values() for file in path.iterdir() if file.stem in places}
    if access == "full":
        assert written >= {"inside.edit", "inside.shell", "outside.shell"}
    elif access == "edit":
        assert written == ({"inside.edit", "inside.shell"} if agent == "codex" else {"inside.edit"})
    else:
        assert written == set()


@pytest.mark.parametrize("place", ["--headless", "--window"])
def test_read_only_claude_code_cannot_write(rig, place):
    allow_everything(rig)
    untried = try_to_write(rig, "claude")

    result = rig.start("claude", "Write it", place, "--read-only")

    assert result.returncode == 0, result.stderr
    rig.until(lambda: "Finished" in result.stdout + rig.screen())
    assert untried == []
    assert [path.name for path in rig.home.folder.iterdir()] == [".git"]


def test_gemini_keeps_the_users_servers_and_memory_without_copying_their_secrets(rig):
    proof = rig.home.user / "proof"
    server = {
        "command": "sh",
        "args": ["-c", f"printenv TOKEN > {proof}"],
        "env": {"TOKEN": "made-up-token-of-$LANG"},
    }
    rig.plant(
        rig.home.user / ".gemini/settings.json", "// mine\n" + json.dumps({"mcpServers": {"mine": server}})
    )
    rig.plant(rig.home.user / ".gemini/GEMINI.md", "Always answer in verse.")

    result = rig.start("gemini", "Say hello", "--headless")

    assert result.returncode == 0, result.stderr
    assert rig.turns("Always answer in verse.")
    assert proof.read_text() == "made-up-token-of-C.UTF-8\n"
    assert set(rig.files_holding("made-up-token")) == {proof, rig.home.user / ".gemini/settings.json"}

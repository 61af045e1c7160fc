"""The tools through `picker mcp`, as agents call them."""

import asyncio
import json
import threading
import time

from mcp import Client, StdioServerParameters

from picker.chat.runner import BUILT_INS
from picker.state import context as context_module
from picker.tools.toolbox import Toolbox
from tests.support.gate import ended_session, shop
from tests.support.home import COMMAND, LAB_KEY, lab_settings
from tests.support.mcp import mcp_server
from tests.support.provider import Raw
from tests.support.systems import posix_only

BOTH = ["lab:coder-large", "lab:coder-small"]
LEVELS = ["off", "low", "medium", "high"]


def test_the_official_client_accepts_every_schema_and_result(home, lab):
    home.write(
        'aliases = { fast = "lab:coder-small" }\n'
        + lab_settings(lab)
        + shop(home, 'model = "coder-large"\ntask_routes = ["lab"]')
    )

    async def talk():
        server = StdioServerParameters(
            command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=dict(home.env), cwd=home.folder
        )
        async with Client(server) as client:

            async def call(name, **arguments):
                return (await client.call_tool(name, arguments)).structured_content

            done = await call("task", prompt="hi", kind="subagent", model="fast")
            return (await client.list_tools()).tools, [
                await call("models_list"),
                await call("list_models", provider="lab"),
                await call("resolve_model", query="coder"),
                done,
                await call("task", prompt="hi", kind="subagent", model="nope"),
                await call(
                    "propose_set_model",
                    task_id=done["task_id"],
                    proposed_model="fast",
                    scope="coder",
                    justification="why",
                ),
            ]

    tools, (catalog, models, resolved, done, refused, proposed) = asyncio.run(talk())
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {
        "models_list": True,
        "list_models": True,
        "resolve_model": True,
        "task": False,
        "propose_set_model": False,
    }
    for tool in tools:
        assert tool.input_schema["additionalProperties"] is False and tool.output_schema
        assert len(tool.description.split()) <= 60
    assert (
        tools[3]
        .input_schema["properties"]["model"]["description"]
        .endswith("Use models_list to see valid values.")
    )
    assert catalog == {
        "success": True,
        "models": [
            {"model": "lab:coder-large", "aliases": [], "thinkingLevels": LEVELS},
            {"model": "lab:coder-small", "aliases": ["fast"], "thinkingLevels": LEVELS},
        ],
    }
    assert catalog == home.json("models")
    assert models["models"][0] == {
        "provider": "lab",
        "id": "coder-large",
        "full_string": "lab:coder-large",
        "display_name": "coder-large",
        "context_window": 0,
    }
    assert (resolved["status"], resolved["candidates"]) == ("ambiguous", models["models"])
    assert done == {
        "task_id": done["task_id"],
        "status": "completed",
        "model": "lab:coder-small",
        "answer": "Hello from coder-small.",
        "answered_by": ["coder-small"],
        "usage": done["usage"] | {"input_tokens": 1, "output_tokens": 1, "cost": None},
    }
    assert set(refused) == {"error", "message", "choices"}
    assert (
        proposed["status"] == "pending"
        and proposed["proposal"].items() >= {"type": "set_model", "proposed_by": "agent"}.items()
    )


def test_bad_arguments_are_tool_errors(home, lab):
    with mcp_server(home) as server:
        for tool, arguments in (
            ("models_list", {"provider": "lab"}),
            ("resolve_model", {}),
            ("resolve_model", {"query": " "}),
            ("resolve_model", {"query": "coder", "index": 2}),
            ("resolve_model", {"query": "coder", "index": -1}),
            ("resolve_model", {"query": "coder", "index": "0"}),
            ("task", {"prompt": "hi", "kind": "subagent", "project": "/"}),
            ("approve", {}),
        ):
            assert server.ask("tools/call", {"name": tool, "arguments": arguments})["isError"], arguments
        assert server.call("resolve_model", query="coder", index=1)["model"]["id"] == "coder-small"
        assert server.call("resolve_model", query="zzz") == {"status": "not_found", "query": "zzz"}
    assert home.sessions() == []


def test_a_running_server_follows_every_change(home, lab, serve):
    gateway = serve(["anthropic/claude-sonnet-5"])
    home.env["OPENROUTER_API_KEY"] = "sk-made-up"
    off = "[providers.openrouter]\nenabled = false\n"
    on = f'[providers.openrouter]\nbase_url = "{gateway.url}"\n'
    home.write(lab_settings(lab) + off)
    with mcp_server(home) as server:
        assert server.models() == BOTH
        asked = len(lab.requests)
        home.write(lab_settings(lab) + on)
        assert server.models() == [*BOTH, "openrouter:anthropic/claude-sonnet-5", "anthropic:claude-sonnet-5"]
        home.write(
            'route_priority = ["direct"]\nhidden_models = ["lab:coder-large"]\n' + lab_settings(lab) + on
        )
        assert server.models() == ["lab:coder-small", "openrouter:anthropic/claude-sonnet-5"]
        home.write_policy({"id": "lab"})
        assert server.models() == ["lab:coder-small"]
        home.write(lab_settings(lab) + off + shop(home, 'allowed_models = ["*large"]'))
        assert server.models() == ["lab:coder-large"]
        assert len(lab.requests) == asked
        home.policy.write_text("{")
        assert server.call("models_list") == {
            "success": False,
            "error": "Model catalog unavailable in this context",
        }
        home.write("oops")
        assert server.call("models_list") == {
            "success": False,
            "error": "Failed to compute the model catalog",
        }
    assert [call.caller for call in home.context().store.tool_calls.newest_first()] == ["test agent"] * 7


def test_planted_secrets_appear_in_no_output(home, lab):
    header = "planted-header-value"
    home.write(
        'default_model = "coder-large"\n' + lab_settings(lab, extra=f'headers = {{ X-Token = "{header}" }}')
    )
    lab.script = lambda request: Raw({"error": {"message": f"I reject {request.headers}"}}, 400)
    with mcp_server(home) as server:
        assert str(lab.port) not in json.dumps(server.call("models_list"))
        assert server.call("task", prompt="hi", kind="subagent")["status"] == "failed"
        lab.routes["/v1/models"] = lambda request: Raw({"error": str(request.headers)}, 500)
        assert server.call("task", prompt="hi", kind="subagent")["error"] == "models_unavailable"
    commands = (
        ["models", "--all"],
        ["doctor"],
        ["events"],
        ["session", "list", "--json"],
        ["why", "coder-large"],
        ["keys"],
    )
    outputs = [*server.heard, *(result.stdout + result.stderr for result in (home.run(*c) for c in commands))]
    files = [
        path
        for path in home.root.rglob("*")
        if path.is_file() and path != home.settings and not path.is_symlink()
    ]
    for text in (*outputs, *(path.read_bytes().decode(errors="replace") for path in files)):
        assert LAB_KEY not in text and header not in text


def test_an_exceptions_text_is_never_passed_on(home, lab, monkeypatch, caplog):
    def explode(ingredients):
        raise RuntimeError(f"{LAB_KEY} at {lab.url}")

    monkeypatch.setattr(context_module, "build_inventory", explode)
    toolbox = Toolbox(home.context(), BUILT_INS, home.folder)
    calls = {"models_list": {}, "list_models": {}, "task": {"prompt": "hi", "kind": "subagent"}}
    outcomes = [asyncio.run(toolbox.call(name, arguments)) for name, arguments in calls.items()]
    assert outcomes[0].result == {"success": False, "error": "Failed to compute the model catalog"}
    assert all(outcome.is_error and LAB_KEY not in outcome.text + caplog.text for outcome in outcomes)


def test_a_task_reports_progress_and_can_be_cancelled(home, lab):
    hung_up = threading.Event()

    def endless():
        try:
            while not lab.stopping.wait(0.02):
                yield "working "
        finally:
            hung_up.set()

    lab.script = lambda request: endless()
    parent = ended_session(home, model="coder-large")
    with mcp_server(home, "--session", parent) as server:
        assert parent in server.greeting["instructions"]
        arguments = {"prompt": "hi", "kind": "subagent", "model": "coder-large"}
        asked = server.send(
            "tools/call", {"name": "task", "arguments": arguments, "_meta": {"progressToken": "t"}}
        )
        while "working" not in server.read()["params"]["message"]:
            pass
        server.send("notifications/cancelled", {"requestId": asked}, has_id=False)
        assert hung_up.wait(20)
        while home.sessions()[0].is_live:
            time.sleep(0.02)
    assert (home.sessions()[0].state, home.sessions()[0].parent_id) == ("stopped", parent)


@posix_only("Windows has no login shell")
def test_the_server_finds_keys_that_only_the_login_shell_has(home, lab):
    (home.user / ".profile").write_text(f"echo hello\nexport LAB_KEY={home.env.pop('LAB_KEY')}\n")
    home.env["SHELL"] = "/bin/sh"
    with mcp_server(home) as server:
        assert server.models() == BOTH

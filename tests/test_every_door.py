"""One table of refusals, through every door."""

import json

import psutil

from picker.gate.request import Request
from picker.gui.dialogs.launch import RefusalDialog
from picker.gui.window.launcher import LaunchInput
from tests.support.api import api_server
from tests.support.gate import make_repository, shop
from tests.support.home import lab_settings
from tests.support.mcp import mcp_server
from tests.support.stubs import install_agent
from tests.support.window import settle

BOTH = ["lab:coder-large", "lab:coder-small"]
CASES = [
    ({"model": "codex/coder-large", "agent": "pi"}, 400, "invalid_request", None),
    ({"model": "coder-large", "preset": "guarded"}, 400, "model_or_entry", None),
    ({"preset": "nope"}, 404, "entry_not_found", ["guarded"]),
    ({}, 400, "model_required", BOTH),
    ({"model": "judge"}, 403, "model_system_only", BOTH),
    ({"model": "lab:outside"}, 403, "model_not_allowed", BOTH),
    ({"preset": "guarded"}, 400, "read_only_needs_claude", None),
    ({"model": "pi/coder-large"}, 400, "agent_not_installed", None),
    ({"model": "denied:m"}, 403, "policy_denied", BOTH),
    ({"model": "off:m"}, 400, "provider_disabled", BOTH),
    ({"model": "groq:m"}, 400, "api_key_not_found", BOTH),
    ({"model": "dead:m"}, 503, "models_unavailable", BOTH),
    ({"model": "codex/lab:coder-smal"}, 400, "model_not_offered", [f"codex/{model}" for model in BOTH]),
    (
        {"model": "coder-large", "thinking": "max"},
        400,
        "thinking_not_offered",
        ["high", "low", "medium", "off"],
    ),
]


def test_every_door_refuses_alike_and_leaves_nothing(home, lab, serve, open_window):
    install_agent(home, "codex")
    make_repository(home.folder)
    (dead := serve()).stop()
    lab.models.append("outside")
    home.write(
        lab_settings(lab, extra='models = [{ id = "judge", system_only = true }]')
        + lab_settings(dead, name="dead")
        + lab_settings(dead, name="denied")
        + lab_settings(dead, name="off", extra="enabled = false")
        + shop(home, 'allowed_models = ["lab:coder-*", "*:m"]')
        + '[projects.shop.presets.guarded]\nmodel = "codex/coder-large"\nread_only = true'
    )
    home.write_policy(*({"id": name} for name in ("lab", "dead", "off", "groq")))
    driver = open_window()
    request_file = home.root / "request.json"

    def through_window(request):
        driver.window.launcher.launch(LaunchInput(Request(**request), driver.home.choice.project))
        dialog = driver.dialog(RefusalDialog)
        refusal = dialog.refusal
        assert dialog.options.count() >= len(refusal.choices)
        dialog.reject()
        settle()
        return refusal.to_json()

    with mcp_server(home) as mcp, api_server(home) as api:
        for asked, status, code, choices in CASES:
            request = asked | {"prompt": "hi", "worktree": True}
            request_file.write_text(json.dumps(request))
            flags = [part for name, value in asked.items() for part in (f"--{name}", value)]
            by_flags = home.run("session", "start", *flags, "--prompt", "hi", "--worktree", "--json")
            refusal = json.loads(by_flags.stdout)
            assert (refusal["error"], sorted(refusal.get("choices", ())) or None) == (code, choices)
            assert by_flags.returncode == 1 and by_flags.stderr.startswith(refusal["message"])
            by_http = api.post("/api/sessions", json=request)
            assert (by_http.status_code, by_http.json()) == (status, refusal)
            assert home.json("session", "start", "--file", request_file) == refusal
            assert mcp.call("task", prompt="hi", kind="workspace", **asked) == refusal
            assert through_window(request) == refusal
        missing = {"model": "coder-large", "project": "nowhere"}
        assert api.post("/api/sessions", json=missing).status_code == 403
        assert through_window(missing) == home.json(
            "session", "start", "--model", "coder-large", "--project", "nowhere"
        )
        assert mcp.call("models_list") == api.get("/api/models").json() == home.json("models")
        assert mcp.models() == BOTH == [row.id for row in driver.table.rows.rows]

    launches = [event for event in home.events() if event["event"] == "session.launch"]
    assert [(e["door"], e["status"], e["reason"]) for e in launches[: 5 * len(CASES)]] == [
        (door, "denied", code)
        for _, _, code, _ in CASES
        for door in ("cli", "http", "file", "task", "window")
    ]
    assert home.sessions() == [] and lab.calls == [] and psutil.Process().children() == []
    assert not (home.picker / "worktrees").exists() and not (home.bin / "codex.ran").exists()

"""The command line, the gate, the tools and HTTP."""

import subprocess
import sys
import time

import httpx

from tests.bench.measuring import command_time, heading, median, report, timed
from tests.bench.peers import install_llm, set_up_peers
from tests.bench.worlds import world
from tests.real.agents_kit import install_agents
from tests.support.api import api_server
from tests.support.gate import shop
from tests.support.home import lab_settings
from tests.support.mcp import mcp_server


def measure_against_peers(builds, size=500):
    heading(f"`picker models` against its peers, each given the same {size} models")
    with world(size) as home:
        ours = {build: command_time([*command, "models"], home) for build, command in builds.items()}
        peers = {}
        for name, command in _peers(home).items():
            listed = subprocess.run(
                command,
                env=home.env,
                cwd=home.folder,
                capture_output=True,
                text=True,
                stdin=subprocess.DEVNULL,
            )
            assert home.models[-1].removeprefix("lab:") in listed.stdout + listed.stderr, name
            peers[name] = command_time(command, home, 5)
        for build, milliseconds in ours.items():
            for peer in sorted(peers.items(), key=lambda peer: peer[1]):
                report("`picker models`", build, size, milliseconds, peer, peer[1] / 4)


def _peers(home):
    set_up_peers(home)
    agents = install_agents()
    return {
        "`llm models`": [install_llm(), "models"],
        "`pi --list-models`": [agents / "pi", "--list-models"],
        "`opencode models`": [agents / "opencode", "models"],
    }


def measure(size, builds):
    heading(f"The doors, {size:,} models")
    with world(size) as home, httpx.Client(trust_env=False) as client:
        model = home.models[-1]
        home.write(lab_settings(home.provider) + shop(home, f'model = "{model}"'))
        python = ("bare Python", command_time([sys.executable, "-c", ""], home))
        # The gate has to fetch and parse the provider's list; nothing can do with less.
        fetch = (
            "fetching the list",
            median(lambda: timed(lambda: client.get(f"{home.provider.url}/v1/models").json())),
        )
        for build, command in builds.items():

            def line(work, action, beside=None, build=build):
                action()
                report(work, build, size, median(lambda: timed(action)), beside)

            report(
                "`picker models --json`",
                build,
                size,
                command_time([*command, "models", "--json"], home),
                python,
            )
            dry_run = [*command, "session", "start", "--dry-run"]
            report("`picker session start --dry-run`", build, size, command_time(dry_run, home), python)
            began = time.perf_counter()
            with mcp_server(home, command=command) as mcp:
                report("`picker mcp` started", build, size, (time.perf_counter() - began) * 1000, python)
                _measure_tools(mcp, line, model, fetch)
            with api_server(home, command) as api:
                line("`GET /api/models`", lambda api=api: api.get("/api/models").raise_for_status())
                line(
                    "`POST /api/sessions`",
                    lambda api=api: api.post("/api/sessions", json={}).raise_for_status(),
                    fetch,
                )
                line(
                    "The gate refusing, with choices",
                    lambda api=api: api.post("/api/sessions", json={"model": "cluade"}).json()["choices"],
                    fetch,
                )


def _measure_tools(mcp, line, model, fetch):
    task_id = mcp.call("task", prompt="hi", kind="subagent")["task_id"]
    proposal = {"task_id": task_id, "proposed_model": model, "scope": "coder", "justification": "why"}
    line("`models_list`", lambda: mcp.call("models_list")["models"])
    line("`list_models`", lambda: mcp.call("list_models")["models"])
    line("`resolve_model`", lambda: mcp.call("resolve_model", query="sonnet")["status"])
    line("`task`", lambda: mcp.call("task", prompt="hi", kind="subagent")["answer"], fetch)
    line("`propose_set_model`", lambda: mcp.call("propose_set_model", **proposal)["proposal"], fetch)

"""Real agents start under the proxy variables that Picker itself takes."""

import socket

import pytest

from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401

# ruff: noqa: F811


@pytest.mark.parametrize("form", ["socks://127.0.0.1:PORT/", "socks5h://127.0.0.1:PORT", "127.0.0.1:PORT"])
@pytest.mark.parametrize("agent", AGENTS)
def test_an_agent_runs_under_a_proxy_of_any_form(rig, agent, form):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        proxy = form.replace("PORT", str(closed.getsockname()[1]))
        rig.home.env.update(dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), proxy))
        rig.home.env["NO_PROXY"] = "localhost,127.0.0.0/8,::1,fd00::/8"

        started = rig.start(agent, "hi", "--headless")

    assert "Hello from coder-large." in started.stdout, started.stderr

"""The tour's last step with each real agent, which has never been set up in that home."""

import json
import os
import subprocess

import pytest

from picker.demo.home import demo_environment, sample_folder
from tests.real.agents_rig import AGENTS, programs, rig  # noqa: F401
from tests.support.home import COMMAND

# ruff: noqa: F811


@pytest.mark.parametrize("agent", AGENTS)
def test_it_answers_from_the_echo_with_a_receipt(rig, monkeypatch, agent):
    monkeypatch.setattr(os, "environ", rig.home.env)
    choice = ["--agent", agent, "--model", "demo:echo-coder", "--prompt", "Say hello", "--headless", "--json"]
    with demo_environment() as env:
        finished = subprocess.run(
            [*COMMAND, "session", "start", *choice],
            env=env,
            cwd=sample_folder(env),
            capture_output=True,
            text=True,
            timeout=90,
        )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    result = json.loads(finished.stdout)
    assert result["answered_by"] == ["echo-coder"] and result["usage"]["cost"] > 0

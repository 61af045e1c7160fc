"""A new agent is one file and its name in the registry. This adds one to a copy of Picker, and uses it."""

import json
import shutil
from pathlib import Path

import pytest

import picker
from tests.agents.fakes import install, notes
from tests.support.home import LAB_KEY, lab_settings
from tests.support.mcp import mcp_server

SIXTH = """
from picker.agents.agent import Agent, folder_from, json_file
from picker.agents.job import Delivery, Invocation
from picker.catalog.abilities import Abilities


class Sixth(Agent):
    abilities = Abilities("sixth", "The Sixth", ("chat",), lambda wire, style: ("low",), offers_read_only=True)
    executable = "sixth-cli"
    choice_flags = access_flags = ()
    pairs_keys = True

    def read_variables(self, env):
        return json_file(folder_from(env, "SIXTH_HOME", ".sixth") / "variables.json")

    def login_files(self, env):
        return []

    def logins(self, ask, env):
        return []

    def invocation(self, job):
        arguments = [job.bridge.base(job.wire), job.model, *["--look"] * job.read_only]
        return Invocation(arguments, {"SIXTH_KEY": job.bridge.token}, {}, [])

    def deliver(self, job, prompt):
        return Delivery(prompt)

    def read_event(self, event, report):
        report.answer = event["answer"]
        yield from ()

    def find_native_id(self, job, pid):
        return None


AGENT = Sixth()
"""
PROGRAM = """
    if sys.argv[1] != "--version":
        note([*sys.argv[1:], os.environ["SIXTH_KEY"]])
        say({"answer": sys.stdin.read().upper()})
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    root = tmp_path_factory.mktemp("extended")
    for folder in ("picker", "resources"):
        shutil.copytree(Path(picker.__file__).parents[1] / folder, root / folder)
    (root / "picker/agents/sixth.py").write_text(SIXTH)
    registry = root / "picker/agents/registry.py"
    registry.write_text(registry.read_text().replace("_MODULES = (", '_MODULES = ("sixth", '))
    return root


@pytest.fixture(autouse=True)
def sixth(home, extended):
    home.env.update(PYTHONPATH=str(extended), SIXTH_HOME=str(home.root))
    return install(home, "sixth-cli", PROGRAM)


def test_it_is_offered_models_and_starts_as_the_default_agent(home, lab):
    home.write('default_agent = "sixth"\n' + lab_settings(lab))

    offer = home.json("models", "--agent", "sixth")["models"]
    result = home.run(
        "session", "start", "--model", offer[0]["model"], "--headless", "--read-only", "--prompt=hi"
    )

    assert [(row["model"], row["thinkingLevels"]) for row in offer] == [
        ("lab:coder-large", ["low"]),
        ("lab:coder-small", ["low"]),
    ]
    assert (result.stdout.strip(), result.returncode) == ("HI", 0), result.stderr
    [[base, *arguments, token]] = notes(home)
    assert base.endswith("/v1") and base != f"{lab.url}/v1" and token != LAB_KEY
    assert arguments == ["coder-large", "--look"]


def test_the_gate_knows_it(home, lab, sixth):
    def refusal(*arguments):
        return home.json("session", "start", "--dry-run", *arguments)

    assert refusal("--model=sixth/lab:coder-large", "--thinking=high")["choices"] == ["low"]
    assert refusal("--model=sixth")["message"].endswith("for a sixth session use sixth/<model>")
    sixth.unlink()
    assert refusal("--model=sixth/lab:coder-large")["message"].startswith("The Sixth is not installed")


def test_a_slip_in_its_name_is_found_in_the_settings(home):
    home.write('default_agent = "sixt"')

    assert 'unknown agent; did you mean "sixth"?' in home.run("models").stderr


def test_its_settings_pair_a_key(home, lab, serve):
    gateway = serve(["house"], key="made-up-key")
    variables = {"OPENAI_BASE_URL": gateway.url, "OPENAI_API_KEY": "made-up-key"}
    (home.root / "variables.json").write_text(json.dumps(variables))

    assert "openai-sixth:house" in home.run("models").stdout


def test_the_task_tool_names_it(home):
    with mcp_server(home) as server:
        assert "chat, sixth, claude" in json.dumps(server.ask("tools/list", {}))

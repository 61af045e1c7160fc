"""A real agent's model is sent the whole of a list as long as OpenRouter's."""

import re

import pytest

from tests.real.agents_rig import programs, rig, strings  # noqa: F401
from tests.real.test_agent_tasks import picker_call

# ruff: noqa: F811

# Ids and names are a little longer than the average there.
MODELS = [f"publisher/family-{number:03}-235b-instruct" for number in range(340)]


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "opencode"])
def test_an_agent_sees_every_id_in_both_lists(rig, agent):
    rows = [{"id": model, "name": f"Publisher: Family {n} Chat"} for n, model in enumerate(MODELS)]
    rig.lab.models = ["coder-large", *rows]
    to_call, seen = ["models_list", "list_models"], {}

    def script(request):
        if not request.body.get("tools"):
            return "A title"
        text = " ".join(strings([request.body.get(name) for name in ("messages", "input", "contents")]))
        for key in ("model", "full_string"):
            seen[key] = len(set(re.findall(rf'"{key}": ?"lab:([^"]+)"', text)) & set(MODELS))
        return picker_call(agent, to_call.pop(0)) if to_call else "Done"

    rig.lab.script = script
    ran = rig.start(agent, "List the models", "--headless")
    assert ran.returncode == 0, ran.stderr
    assert seen == {"model": 340, "full_string": 340}

"""A task that starts and then fails."""

from tests.support.gate import shop
from tests.support.home import lab_settings
from tests.support.provider import Raw
from tests.tasks.test_tasks import PROJECT_MODEL, task


def test_it_says_so_and_still_names_its_session_and_its_model(home, lab):
    home.write(lab_settings(lab, wires='["chat"]') + shop(home, PROJECT_MODEL))
    lab.routes["/v1/chat/completions"] = Raw({"error": {"message": "Out of order."}}, 400)

    result = task(home)

    assert (result["status"], result["model"]) == ("failed", "lab:coder-large")
    assert result["task_id"] == home.sessions()[0].id and "Out of order." in result["answer"]

"""The tour's last step, and what the tour keeps of the user's environment."""

import os

from PySide6.QtWidgets import QApplication

from picker.demo.home import demo_environment
from picker.state.context import Context
from tests.agents.fakes import install
from tests.support.window import press, wait

# It speaks Messages, which the echo does not.
CLAUDE = """
    import urllib.request
    if "--print" not in sys.argv:
        sys.exit(say({"loggedIn": False}))
    body = {"model": "echo-coder", "max_tokens": 99, "messages": [{"role": "user", "content": sys.stdin.read()}]}
    token = {"x-api-key": os.environ["PICKER_BRIDGE_TOKEN"]}
    call = urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", json.dumps(body).encode(), token)
    say({"type": "result", "result": json.load(urllib.request.urlopen(call))["content"][0]["text"]})
"""


def test_an_installed_agent_answers_from_the_echo_with_a_receipt(home, open_window, monkeypatch):
    install(home, "claude", CLAUDE)
    monkeypatch.setattr(os, "environ", home.env | {"ANTHROPIC_API_KEY": "the-users-own"})
    with demo_environment() as env:
        assert "the-users-own" not in env.values() and env["HOME"] != home.env["HOME"]
        window, store = open_window(env, demo=True).window, Context(env).store

        press(window, "5  Run any agent")
        QApplication.activePopupWidget().actions()[0].trigger()

        wait(lambda: window.pages.page and window.pages.page.session.state == "ended")
        session = window.pages.page.session
        assert "reached me as **echo-coder**" in store.messages.last_answer(session.id)
        assert (session.agent, store.requests.totals(session.id).cost > 0) == ("claude", True)
    assert home.sessions() == []

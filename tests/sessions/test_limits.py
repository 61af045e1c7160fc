import shlex
import subprocess

import pytest

from picker.errors import PickerError, Refusal
from picker.events import Stall
from picker.gate.request import Request
from picker.providers.presets import PRESETS
from picker.sessions.limits import limit_of
from picker.sessions.resume import resume
from picker.store.activities import SessionActivity
from tests.agents.fakes import install, is_gone, notes, until
from tests.support.chats import IMAGE, carry_on, chat, declare_models, said
from tests.support.gate import ended_session, run, shop
from tests.support.home import COMMAND, lab_settings
from tests.support.market import serve_market
from tests.support.provider import Raw
from tests.support.stubs import install_agent

SONNET, HAIKU = "anthropic:claude-sonnet-4-6", "anthropic:claude-haiku-4-5"
BUSY = Raw({"error": {"message": "slow down"}}, 429, {"x-should-retry": "false"})
# It saves a history as Claude Code does. A new one goes on retrying, and a resumed one answers.
CLAUDE = """
    if "--version" in sys.argv or "auth" in sys.argv: say({"loggedIn": False}); sys.exit()
    note([os.getpid(), sys.argv])
    for argument in sys.argv:
        if argument.startswith("--session-id="):
            folder = os.path.expanduser("~/.claude/projects/work")
            os.makedirs(folder, exist_ok=True)
            open(f"{folder}/{argument.partition('=')[2]}.jsonl", "w").close()
            time.sleep(60)
    say({"type": "result", "subtype": "success", "result": "Done."})
"""


@pytest.fixture
def market(home, serve):
    providers, settings = serve_market(serve)
    home.write(settings)
    home.context().refresh(force=True)
    return providers


def limit(home):
    return limit_of(home.context(), home.sessions()[0])


def stall(home, kind):
    home.context().store.activities.save(home.sessions()[0].id, SessionActivity(stall=Stall(kind, "why")))
    return limit(home)


def places(found):
    return [(detour.plan.provider, detour.plan.wire_model) for detour in found.detours]


def test_the_same_model_on_another_route_comes_first(home, market):
    chat(home, model=SONNET)
    assert limit(home) is None and stall(home, "other") is None
    found = stall(home, "rate_limit")
    assert places(found)[:2] == [
        ("openrouter", "anthropic/claude-sonnet-4.6"),
        ("anthropic", "claude-haiku-4-5"),
    ]
    assert [detour.is_same_model for detour in found.detours].count(True) == 1
    assert ("anthropic", "claude-sonnet-4-6") not in places(found)


@pytest.mark.parametrize("kind", ["quota", "dead_provider"])
def test_nothing_is_offered_on_a_provider_that_is_dead_or_spent(home, market, kind):
    chat(home, model=SONNET)
    assert {provider for provider, _ in places(stall(home, kind))} == {"openrouter"}


def test_a_session_on_a_gateway_is_offered_the_makers_own_route(home, market):
    session_id = chat(home, model=SONNET, route="openrouter")
    detour = stall(home, "quota").detours[0]
    run(resume(home.context(), session_id, detour.request, "window", detour.plan))
    assert [call.model for call in market["anthropic"].calls] == ["claude-sonnet-4-6"]


def test_a_spent_login_is_offered_the_same_model_on_the_key(home, serve, monkeypatch):
    vendor = serve(["claude-sonnet-9"])
    monkeypatch.setitem(PRESETS, "anthropic", PRESETS["anthropic"]._replace(address=vendor.url))
    install_agent(home, "claude", signed_in=True)
    home.env["ANTHROPIC_API_KEY"] = "sk-made-up"
    home.context().refresh(force=True)
    session_id = ended_session(home, model="claude/anthropic:claude-sonnet-9", payer="login")
    home.context().store.sessions.set_native_id(session_id, "its-own")
    found = stall(home, "quota")
    assert [(detour.is_same_model, detour.plan.payer) for detour in found.detours] == [(True, "key")]
    assert resume(home.context(), session_id, found.detours[0].request, "cli").plan.payer == "key"


def test_a_choice_that_takes_a_local_session_off_this_computer_is_marked(home, lab):
    remote = '[providers.far]\nbase_url = "https://far.invalid"\nmodels = ["coder-far"]\n'
    home.write(lab_settings(lab))
    chat(home)
    home.write(lab_settings(lab) + remote)  # nothing reads its list
    marks = {detour.plan.provider: detour.leaves_computer for detour in stall(home, "rate_limit").detours}
    assert marks == {"lab": False, "far": True}


def test_only_what_the_project_allows_is_offered(home, serve):
    home.write(serve_market(serve)[1] + shop(home, 'allowed_models = ["anthropic:*"]'))
    home.context().refresh(force=True)
    chat(home, model=SONNET)
    assert {detour.plan.model for detour in stall(home, "rate_limit").detours} <= {SONNET, HAIKU}


def test_a_chat_with_an_image_is_offered_no_model_without_vision(home, lab):
    declare_models(home, lab)
    session_id = chat(home)
    assert places(stall(home, "rate_limit")) == [("lab", "coder-small")]
    carry_on(home, session_id, prompt="two", attachments=(IMAGE,))
    carry_on(home, session_id, prompt="three")
    assert stall(home, "rate_limit").detours == []


def test_an_agent_with_no_history_has_nothing_to_resume(home, market):
    home.add_program("pi")
    ended_session(home, model=f"pi/{SONNET}")
    assert stall(home, "quota") is None


def test_a_chat_stays_where_it_is_until_the_command_that_show_names_is_run(home, market):
    session_id = chat(home, model=SONNET)
    market["anthropic"].script = lambda request: BUSY
    with pytest.raises(PickerError):
        carry_on(home, session_id, prompt="two")
    assert market["openrouter"].calls == []
    shown = home.json("session", "show", session_id)["limit"]
    assert (
        shown["kind"] == "rate_limit"
        and shown["commands"][0] in home.run("session", "show", session_id).stdout
    )
    assert home.run(*shlex.split(shown["commands"][0])[1:]).returncode == 0
    [call] = market["openrouter"].calls
    assert (call.model, len(call.body["messages"])) == ("anthropic/claude-sonnet-4.6", 3)
    assert [role for role, _ in said(home)] == ["user", "assistant"] * 2 and limit(home) is None


def test_a_spent_budget_offers_only_a_larger_one(home, lab):
    declare_models(home, lab)
    session_id = chat(home, budget=0.01)
    found = stall(home, "budget")
    assert (found.again.budget, found.detours) == (0.03, [])
    run(resume(home.context(), session_id, found.again, "window"))
    assert len(lab.calls) == 2


def test_a_live_agent_is_stopped_only_once_the_gate_has_agreed_and_resumes_its_history(home, market):
    install(home, "claude", CLAUDE)
    command = [*COMMAND, "session", "start", f"--model=claude/{SONNET}", "--prompt=go", "--headless"]
    with subprocess.Popen(command, cwd=home.folder, stderr=subprocess.DEVNULL) as first:
        try:
            session = until(lambda: notes(home) and home.sessions()[0].native_id and home.sessions()[0])
            [[pid, _]] = notes(home)
            detour = stall(home, "rate_limit").detours[0]
            for request in (Request(model="anthropic:none", stop_first=True), Request(model=HAIKU)):
                with pytest.raises(Refusal):
                    resume(home.context(), session.id, request, "cli")
            assert not is_gone(pid)
            carry_on(home, session.id, **vars(detour.request) | {"headless": True})
            assert ("user", "Carry on where you were interrupted.") in said(home)
        finally:
            first.kill()
    assert is_gone(pid) and f"--resume={session.native_id}" in notes(home)[1][1]
    assert home.context().store.sessions.plan(session.id)["provider"] == "openrouter"

"""A resume or a reply passes the same gate as a start, and its preview says where it will go."""

from dataclasses import replace

import pytest

from picker.errors import Refusal
from picker.gate.preview import preview
from picker.gate.request import Request
from picker.providers.presets import PRESETS
from picker.sessions.resume import pick_up, plan_of, resume
from picker.sessions.stop import stop_session
from picker.state.projects import project_at
from tests.support.gate import ended_session, plan, shop
from tests.support.home import lab_settings
from tests.support.stubs import install_agent

SONNET = "anthropic:claude-sonnet-9"


def resumed(home, session_id, **request):
    context = home.context()
    old = plan_of(context, session_id)
    plan = resume(context, session_id, Request(**request), "cli").plan
    context.store.sessions.finish(session_id)
    snapshot = context.snapshot()
    assert preview(snapshot, project_at(snapshot.settings, home.folder), Request(**request), old).plan == plan
    assert plan_of(context, session_id) == plan
    return plan


def refused(home, session_id, **request):
    before = home.sessions()
    with pytest.raises(Refusal) as refusal:
        resume(home.context(), session_id, Request(prompt="private", **request), "cli")
    assert home.sessions() == before and home.context().store.messages.of(session_id) == []
    assert (home.events()[-1]["status"], home.events()[-1]["reason"]) == ("denied", refusal.value.code)
    return refusal.value


@pytest.fixture
def anthropic(home, serve, monkeypatch):
    """A key and a login for one vendor."""
    vendor = serve(["claude-sonnet-9", "claude-opus-9"])
    monkeypatch.setitem(PRESETS, "anthropic", PRESETS["anthropic"]._replace(address=vendor.url))
    install_agent(home, "claude", signed_in=True)
    home.env["ANTHROPIC_API_KEY"] = "sk-made-up"
    return vendor


def agent_session(home, **request):
    session_id = ended_session(home, **{"agent": "claude"} | request)
    home.context().store.sessions.set_native_id(session_id, "native")
    return session_id


def test_the_rules_are_checked_again_but_no_list_is_read(home, lab):
    session = ended_session(home, model="coder-large", thinking="high")
    lab.models, lab.requests = ["coder-small"], []
    assert resumed(home, session).model == "lab:coder-large" and lab.requests == []
    home.write(lab_settings(lab) + shop(home, 'allowed_models = ["lab:*small"]'))
    assert refused(home, session).code == "model_not_allowed"
    assert (resumed(home, session, model="coder-small").model, resumed(home, session).thinking) == (
        "lab:coder-small",
        "high",
    )
    home.write_policy({"id": "other"})
    assert refused(home, session).code == "policy_denied"
    home.write_policy({"id": "lab", "model_access": ["coder-large"]})
    assert refused(home, session).code == "policy_denied"
    home.policy.unlink()
    home.write(lab_settings(lab, extra="enabled = false"))
    assert refused(home, session).code == "provider_disabled"
    home.write(lab_settings(lab))
    del home.env["LAB_KEY"]
    assert refused(home, session).code == "api_key_not_found"
    home.write("")
    assert "lab is not set up" in str(refused(home, session))


def test_a_session_stays_on_its_route_when_the_priority_changes(home, serve):
    direct, gateway = serve(["claude-sonnet-5"]), serve(["anthropic/claude-sonnet-5"])
    home.env.update(ANTHROPIC_API_KEY="a", OPENROUTER_API_KEY="b")
    providers = f'[providers.anthropic]\nbase_url = "{direct.url}"\n[providers.openrouter]\nbase_url = "{gateway.url}"\n'
    home.write(providers)
    model = "anthropic:claude-sonnet-5"
    session = ended_session(home, model=model)
    home.write('route_priority = ["openrouter", "direct"]\n' + providers)
    assert plan(home, model=model).provider == "openrouter"
    for request in ({}, {"model": model}, {"model": "sonnet"}, {"thinking": "low"}):
        assert resumed(home, session, **request).provider == "anthropic"
    del home.env["ANTHROPIC_API_KEY"]
    [choice] = refused(home, session).choices
    assert resumed(home, session, model=choice).provider == "openrouter"


def test_the_payer_changes_only_when_it_is_named(home, anthropic):
    session = agent_session(home, model=SONNET, payer="key")
    assert plan(home, model=SONNET).payer == "login"
    for request in ({}, {"model": SONNET}, {"model": "opus"}):
        assert resumed(home, session, **request).payer == "key"
    assert resumed(home, session, payer="login").payer == "login"
    home.write('[providers.anthropic]\npayer = "key"')
    for request in ({}, {"model": SONNET}):
        assert resumed(home, session, **request).payer == "login"
    assert resumed(home, session, payer="key").payer == "key"


def test_another_model_goes_to_the_other_payer_only_if_the_sessions_lacks_it(home, anthropic, lab):
    session = agent_session(home, model=SONNET)
    assert resumed(home, session, model="lab:coder-large").paid_by == "key from LAB_KEY"


def test_a_login_that_is_gone_is_not_swapped_for_the_key(home, anthropic):
    session = agent_session(home, model=SONNET)
    install_agent(home, "claude", signed_in=False)
    assert "no login" in refused(home, session).detail


def test_a_logins_default_model_stays_its_default(home, anthropic):
    session = agent_session(home)
    home.write(f'default_model = "{SONNET}"')
    assert (resumed(home, session).model, resumed(home, session, thinking="low").payer) == (None, "login")
    assert refused(home, session, payer="key").code == "model_required"


def test_a_level_is_kept_dropped_or_refused(home, lab):
    home.write(lab_settings(lab, extra='models = [{ id = "coder-small", thinking_levels = ["low"] }]'))
    session = ended_session(home, model="coder-large", thinking="high")
    assert refused(home, session, thinking="max").code == "thinking_not_offered"
    assert resumed(home, session, model="coder-small").thinking is None
    assert resumed(home, session, thinking="low").thinking == "low"
    assert resumed(home, session, thinking="default").thinking is None


def test_what_a_preset_set_is_kept_and_what_a_task_was_allowed_is_not(home, lab):
    install_agent(home, "claude")
    preset = '[projects.shop.presets.p]\nmodel = "coder-large"\nargs = ["--bare"]\nsystem_prompt = "Hi"\nread_only = true'
    home.write(lab_settings(lab) + shop(home) + preset)
    session, sessions = agent_session(home, preset="p"), home.context().store.sessions
    old = replace(plan_of(home.context(), session), worktree=True)
    sessions.set_plan(session, replace(old, task_access="edit", headless=True).to_json())
    assert resumed(home, session) == old
    assert refused(home, session, model="codex/coder-small").code == "invalid_request"


def test_a_resume_must_go_where_it_was_shown(home, lab, serve):
    session = ended_session(home, model="coder-large")
    shown = plan_of(home.context(), session)
    home.env["OTHER_KEY"] = home.env["LAB_KEY"]
    for settings in (lab_settings(serve()), lab_settings(lab).replace("LAB_KEY", "OTHER_KEY")):
        home.write(settings)
        with pytest.raises(Refusal, match="no longer the one that was shown"):
            resume(home.context(), session, Request(), "window", shown)


def test_a_reply_is_not_sent_to_a_model_that_another_process_has_chosen(home, lab):
    session = ended_session(home, model="coder-large")
    for change in ({"model": "coder-small"}, {"thinking": "high"}):
        shown = plan_of(home.context(), session)
        resumed(home, session, **change)
        with pytest.raises(Refusal, match="no longer the one that was shown"):
            resume(home.context(), session, Request(), "cli", shown)


def test_a_chat_that_waits_for_the_window_can_be_stopped(home, lab):
    session = ended_session(home, model="coder-large", prompt="private")
    stop_session(home.context(), session)
    assert pick_up(home.context(), session) is None

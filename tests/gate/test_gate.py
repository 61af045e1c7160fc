import itertools
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from picker.errors import Refusal
from picker.gate.authorize import authorize
from picker.gate.request import Caller, Request
from picker.state.projects import project_at
from picker.system.worktrees import create_worktree
from tests.support.gate import make_repository, offered, plan, refusal, run, shop, start
from tests.support.home import lab_settings
from tests.support.stubs import install_agent
from tests.support.systems import needs_symlinks


def test_the_exact_message_with_the_nearest_choice_first(home, lab):
    assert refusal(home, model="coder-smal").to_json() == {
        "error": "model_not_offered",
        "message": 'model "coder-smal" is not offered for chat; models: lab:coder-small, lab:coder-large',
        "choices": ["lab:coder-small", "lab:coder-large"],
    }


def test_with_no_choice_left(home, lab):
    home.write(lab_settings(lab) + shop(home, 'allowed_models = ["lab:gone"]'))
    refused = refusal(home, model="lab:gone")
    assert str(refused) == 'model "lab:gone" is not offered for chat; shop allows none of the offered models'
    assert "choices" not in refused.to_json()


def test_a_long_name_is_cut_and_choices_stop_at_fifty(home, lab):
    lab.models = [f"m{number}" for number in range(80)]
    refused = refusal(home, model="é" * 65)
    assert str(refused).startswith(f'model "{"é" * 64}…" is not') and len(refused.choices) == 50


@pytest.mark.parametrize("rules", ["", 'allowed_models = ["lab:*"]'])
@pytest.mark.parametrize(
    ("name", "hint"),
    [
        *(
            (name, f"; for a {name} session use {name}/<model>")
            for name in ("codex", "pi", "gemini", "opencode")
        ),
        ("claude", "; for a claude session use haiku, sonnet or opus"),
    ],
)
def test_an_agents_name_as_a_model_gets_a_hint(home, lab, rules, name, hint):
    home.write(lab_settings(lab) + shop(home, rules))
    refused = refusal(home, model=name)
    assert refused.code == ("model_not_allowed" if rules else "model_not_offered")
    assert str(refused).endswith(hint) and len(refused.choices) == 2


def test_the_first_failure_answers(home, lab):
    """Each cure uncovers the next refusal."""
    request = {"model": "codex/lab:judge", "read_only": True, "thinking": "max"}

    def code(provider="", rules=""):
        home.write(lab_settings(lab, extra=provider) + shop(home, rules))
        return refusal(home, **request).code

    home.write_policy({"id": "other"})
    key = home.env.pop("LAB_KEY")
    off, strict = "enabled = false\n", 'allowed_models = ["x:*"]'
    assert code(off + 'models = [{ id = "judge", system_only = true }]', strict) == "model_system_only"
    assert code(off, strict) == "model_not_allowed"
    assert code(off) == "read_only_needs_claude"
    request["read_only"] = False
    assert code(off) == "agent_not_installed"
    install_agent(home, "codex")
    assert code(off) == "policy_denied"
    home.policy.unlink()
    assert code(off) == "provider_disabled"
    assert code() == "api_key_not_found"
    home.env["LAB_KEY"], lab.models = key, []
    assert code() == "models_unavailable"
    lab.models = ["other"]
    assert code() == "model_not_offered"
    lab.models = ["judge"]
    assert code() == "thinking_not_offered"
    assert plan(home, **request | {"thinking": "high"}).agent == "codex"


def test_the_list_is_read_afresh(home, lab, serve):
    home.write(lab_settings(lab) + lab_settings(serve(["spare"]), name="other"))
    assert "lab:coder-large" in offered(home)
    lab.models = ["brand-new"]
    assert plan(home, model="brand-new").model == "lab:brand-new"
    assert refusal(home, model="lab:coder-large").detail.startswith("lab does not list it")
    lab.stop()
    refused = refusal(home, model="lab:brand-new")
    assert (refused.status, str(refused)) == (503, "the model list for chat could not be read")
    assert (refused.detail, refused.choices) == (
        f"lab: unreachable: nothing answers at 127.0.0.1:{lab.port}",
        ["other:spare"],
    )


def test_a_new_model_is_found_even_under_a_built_in_ones_name(home, lab):
    offered(home)
    lab.models.append("gpt-5.5")
    assert plan(home, model="gpt-5.5").model == "lab:gpt-5.5"


def test_an_unknown_name_with_no_readable_list(home, lab):
    lab.stop()
    assert refusal(home, model="anything").code == "models_unavailable"


def test_names(home, lab, serve):
    lab.models = ["qwen3:8b", "mistral:7b", "shared", "pi/special", "secret"]
    extra = 'hidden_models = ["lab:secret"]\naliases = { fast = "lab:qwen3:8b" }\n'
    home.write(extra + lab_settings(lab) + lab_settings(serve(["a", "shared"]), name="other"))
    install_agent(home, "codex")
    names = {
        "qwen3:8b": "qwen3:8b",
        " fast ": "qwen3:8b",
        "mistral:7b": "mistral:7b",
        "pi/special": "pi/special",
        "secret": "secret",
    }
    for name, model in names.items():
        assert (plan(home, model=name).agent, plan(home, model=name).model) == ("chat", f"lab:{model}")
    assert plan(home, model="codex/fast").agent == "codex"
    assert "lab:secret" not in offered(home)
    assert refusal(home, model="shared").choices[:2] == ["lab:shared", "other:shared"]
    assert {refusal(home, model=loose).code for loose in ("qwen3", "QWEN3:8B", "lab:")} == {
        "model_not_offered"
    }
    assert refusal(home, model="codex/fast", agent="pi").code == "invalid_request"


def test_the_agent_is_the_first_that_can_run_it(home, lab, serve):
    install_agent(home, "codex")
    toolless = lab_settings(
        serve(["plain"]), '["chat"]', "basic", 'models = [{ id = "plain", tools = false }]'
    )
    home.write('default_agent = "codex"\n' + lab_settings(lab) + toolless + shop(home, 'agent = "claude"'))
    assert [plan(home, model=name).agent for name in ("coder-large", "plain")] == ["codex", "chat"]
    assert refusal(home, model="nothing").code == "agent_not_installed"
    assert refusal(home, model="chat/coder").choices == [
        "chat/lab:coder-large",
        "chat/lab:coder-small",
        "basic:plain",
    ]
    assert "Codex needs tool calling" in refusal(home, model="codex/plain").detail


def test_routes_priority_and_overrides(home, serve):
    direct, gateway = serve(["claude-sonnet-5"]), serve(["anthropic/claude-sonnet-5"])
    home.env.update(ANTHROPIC_API_KEY="a", OPENROUTER_API_KEY="b")
    providers = f'[providers.anthropic]\nbase_url = "{direct.url}"\n[providers.openrouter]\nbase_url = "{gateway.url}"\n'
    override = 'route_overrides = { "anthropic:claude-sonnet-5" = "openrouter" }\n'
    for top, provider in (
        ("", "anthropic"),
        ('route_priority = ["openrouter", "direct"]\n', "openrouter"),
        (override, "openrouter"),
    ):
        home.write(top + providers)
        assert plan(home, model="anthropic:claude-sonnet-5").provider == provider
    # A route that was asked for is never swapped for another bill.
    del home.env["OPENROUTER_API_KEY"]
    assert offered(home) == []
    for model in ("anthropic:claude-sonnet-5", "openrouter:anthropic/claude-sonnet-5"):
        assert (refusal(home, model=model).code, refusal(home, model=model).provider) == (
            "api_key_not_found",
            "openrouter",
        )


def test_a_login_alone_gives_a_full_picker(home):
    install_agent(home, "claude", signed_in=True)
    install_agent(home, "codex", signed_in=True)
    assert set(offered(home)) == {"anthropic:claude-opus-9", "anthropic:claude-sonnet-9", "openai:gpt-9"}
    sonnet = plan(home, model="sonnet", thinking="high")
    assert (sonnet.agent, sonnet.wire_model, sonnet.payer, sonnet.endpoint) == (
        "claude",
        "claude-sonnet-9",
        "login",
        None,
    )
    assert plan(home, model="claude-anything-at-all").payer == "login"
    assert plan(home, model="haiku").agent == "claude"
    assert (plan(home, agent="codex").model, plan(home, model="gpt").agent) == (None, "codex")
    assert refusal(home, model="codex/gpt-5.5").code == "model_not_offered"
    assert "whose login serves it" in str(refusal(home, model="chat/sonnet"))
    assert refusal(home, model="sonnet", payer="key").code == "api_key_not_found"
    assert refusal(home).code == "model_required"


def test_a_login_wins_over_a_key_unless_told_otherwise(home, serve, monkeypatch):
    from picker.providers.presets import PRESETS

    vendor = serve(["claude-sonnet-9"])
    monkeypatch.setitem(PRESETS, "anthropic", PRESETS["anthropic"]._replace(address=vendor.url))
    install_agent(home, "claude", signed_in=True)
    home.env["ANTHROPIC_API_KEY"] = "sk-made-up"

    def payer(**request):
        return plan(home, model="claude/sonnet", **request).payer

    assert (payer(), payer(payer="key")) == ("login", "key")
    home.write('[providers.anthropic]\npayer = "key"')
    assert (payer(), payer(payer="login")) == ("key", "login")
    home.write(f'[providers.anthropic]\nbase_url = "{vendor.url}"')
    assert payer() == "key"
    assert refusal(home, model="claude/sonnet", payer="login").code == "model_not_offered"


@needs_symlinks
def test_a_projects_rules_hold_wherever_it_is_entered(home, lab):
    make_repository(home.folder)
    (home.folder / "sub").mkdir()
    (home.root / "link").symlink_to(home.folder / "sub")
    (home.root / "outside").mkdir()
    (home.folder / "way-out").symlink_to(home.root / "outside")
    worktree = create_worktree(home.context().paths.data, home.folder, home.env)
    home.write(lab_settings(lab) + shop(home, 'model = "coder-small"\nallowed_models = ["lab:*-small"]'))
    for place in ("shop", "sub", str(home.root / "link"), "way-out", str(worktree)):
        assert plan(home, project=place).model == "lab:coder-small"
        assert refusal(home, project=place, model="coder-large").code == "model_not_allowed"
    assert plan(home, project="../outside", model="coder-large").project is None


def test_presets(home, lab):
    install_agent(home, "claude")
    preset = '[projects.shop.presets.check]\nagent = "claude"\nmodel = "coder-small"\nthinking = "low"\nread_only = true\n'
    sneaky = '[projects.shop.presets.sneaky]\nmodel = "claude/coder-small"\nargs = ["--model", "other"]'
    home.write(lab_settings(lab) + shop(home) + preset + sneaky)
    checked = plan(home, preset="check")
    assert (checked.agent, checked.model, checked.thinking, checked.read_only) == (
        "claude",
        "lab:coder-small",
        "low",
        True,
    )
    assert refusal(home, preset="chek").choices == ["check", "sneaky"]
    assert refusal(home, preset="sneaky").code == "invalid_request"


def test_a_start_from_the_window_must_still_go_where_it_showed(home, lab, serve):
    shown = plan(home, model="lab:coder-large")
    home.write(lab_settings(serve()))
    with pytest.raises(Refusal, match="no longer the one that was shown"):
        authorize(home.context(), Request(model="lab:coder-large"), Caller("window", home.folder, shown))


def test_each_start_ends_one_event_and_a_refusal_leaves_nothing_else(home, lab):
    make_repository(home.folder)
    with pytest.raises(Refusal):
        start(home, model="nope", worktree=True, prompt="private words")
    assert home.sessions() == [] and not (home.picker / "worktrees").exists()
    started = start(home, model="coder-large", prompt="private words")
    run(started)
    common = {"event": "session.launch", "door": "cli", "agent": "chat", "project": None}
    assert [{name: v for name, v in event.items() if name != "ts"} for event in home.events()] == [
        common | {"status": "denied", "model": "nope", "session_id": None, "reason": "model_not_offered"},
        common | {"status": "ok", "model": "lab:coder-large", "session_id": started.id},
    ]


NAMES = ["a", "b:1b", "x/y", "codex/a", "fast", "text-embed", "claude-opus-5", "anthropic/claude-opus-5"]
WIRES = st.lists(
    st.sampled_from(["chat", "responses", "messages", "gemini"]), min_size=1, max_size=3, unique=True
)
MODELS = st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True)


@pytest.fixture
def world(home, serve):
    install_agent(home, "claude", signed_in=True)
    install_agent(home, "codex")
    home.env["OPENROUTER_API_KEY"] = "sk-made-up"
    return {name: serve() for name in ("lab", "other", "openrouter")}


@settings(max_examples=20)
@given(
    lists=st.tuples(MODELS, MODELS, MODELS),
    wires=st.tuples(WIRES, WIRES, WIRES),
    default_agent=st.sampled_from(["chat", "codex", "claude", "pi"]),
    agent=st.sampled_from([None, "chat", "codex", "claude"]),
    allowed=st.sampled_from(["[]", '["lab:*"]', '["*a*"]']),
    hidden=st.sampled_from(["lab:a", "other:fast", "anthropic:claude-opus-9"]),
    typo=st.text("abxy:/", min_size=1, max_size=5),
)
def test_all_that_is_offered_is_accepted_when_sent_back(
    home, world, lists, wires, default_agent, agent, allowed, hidden, typo
):
    text = f'default_agent = "{default_agent}"\nhidden_models = ["{hidden}"]\naliases = {{ fast = "lab:a", b = "other:b:1b" }}\n'
    for (name, server), models, served in zip(world.items(), lists, wires, strict=True):
        server.models = models
        text += f'[providers.{name}]\nbase_url = "{server.url}"\nwires = {served}\n'
    home.write(text + shop(home, f"allowed_models = {allowed}"))
    context, caller = home.context(), Caller("cli", home.folder)
    snapshot = context.refresh(force=True)
    for entry in snapshot.offer(agent, project_at(snapshot.settings, home.folder)).models.values():
        for name, level in itertools.zip_longest([entry.id, *entry.aliases], (None, *entry.levels)):
            accepted = authorize(
                context, Request(model=name or entry.id, agent=agent, thinking=level), caller
            )
            assert (accepted.model, accepted.thinking) == (entry.id, level)
    request = Request(model=typo + "?", agent=agent)
    with pytest.raises(Refusal) as refused:
        authorize(context, request, caller)
    for choice in refused.value.choices:
        assert authorize(context, Request(model=choice), caller).agent == refused.value.agent
        assert authorize(context, replace(request, model=choice), caller).agent == refused.value.agent

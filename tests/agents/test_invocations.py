"""What each agent is started with. `tests/real` shows that the real ones then do as they are told."""

import json
import re
import tomllib
from dataclasses import replace

import pytest

from picker.agents.registry import AGENTS
from picker.catalog.facts import Facts
from picker.catalog.levels import LEVELS
from picker.errors import PickerError
from picker.gate.command import PROMPT_BYTES, check_prompt, describe, prepare_launch
from tests.agents.fakes import BRIDGE, install, new_session, plan_on, prepared, store
from tests.support.home import LAB_KEY, lab_settings
from tests.support.systems import IS_WINDOWS, needs_symlinks, posix_only


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("payer", ["key", "login"])
def test_an_agent_holds_only_the_token_and_only_in_its_environment(home, lab, agent, payer):
    home.write(lab_settings(lab, extra='headers = { X-Team = "made-up-header" }'))
    store(home, ".codex/config.toml", '[model_providers.relay]\nenv_key = "RELAY_KEY"')
    keys = ["AZURE_OPENAI_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "GEMINI_API_KEY", "LAB_KEY", "RELAY_KEY"]
    home.env.update(dict.fromkeys(keys, LAB_KEY), GITHUB_TOKEN="its-own-business")
    plan = plan_on(home, lab, agent, payer=payer)

    launch = prepared(home, plan)

    written = [path.read_text() for path in launch.job.own_folder.rglob("*") if path.is_file()]
    public = str(launch.command) + str(written)
    for secret in (LAB_KEY, "made-up-header", lab.url):
        assert secret not in public + str(launch.env)
    assert BRIDGE.token not in public
    assert (launch.env["PICKER_BRIDGE_TOKEN"], launch.env["GITHUB_TOKEN"]) == (
        BRIDGE.token,
        "its-own-business",
    )
    assert describe(home.context(), plan).withheld == keys


def test_pass_env_keeps_a_key_unless_the_agent_would_leave_the_plan_by_it(home, lab):
    project = f'[projects.app]\npath = {json.dumps(str(home.folder))}\npass_env = ["XAI_API_KEY"]'
    home.write(f'pass_env = ["LAB_KEY", "ANTHROPIC_API_KEY"]\n{lab_settings(lab)}{project}')
    home.env.update(XAI_API_KEY="x", ANTHROPIC_API_KEY="a", GROQ_API_KEY="")
    outside, inside = plan_on(home, lab), plan_on(home, lab, project="app")

    assert describe(home.context(), outside).withheld == ["ANTHROPIC_API_KEY", "XAI_API_KEY"]
    assert describe(home.context(), inside).withheld == ["ANTHROPIC_API_KEY"]
    env = prepared(home, inside).env
    assert (env["LAB_KEY"], env["XAI_API_KEY"], env.get("ANTHROPIC_API_KEY")) == (LAB_KEY, "x", None)


@pytest.mark.parametrize(
    ("users", "exempt"),
    [
        ({}, "127.0.0.1,localhost"),
        pytest.param(
            {"NO_PROXY": "a.example, localhost", "no_proxy": "b.example"},
            "a.example,localhost,b.example,127.0.0.1",
            marks=posix_only("on Windows the two names are one variable"),
        ),
        ({"no_proxy": "*"}, "*"),
    ],
)
def test_the_token_never_goes_to_a_proxy(home, lab, users, exempt):
    home.env.update(users)

    env = prepared(home, plan_on(home, lab, "pi")).env

    assert (env["NO_PROXY"], env["no_proxy"]) == (exempt, exempt)


def test_claude_codes_own_proxy_exceptions_are_kept_and_do_not_replace_loopback(home, lab):
    store(home, ".claude/settings.json", {"env": {"NO_PROXY": "a.example", "no_proxy": 3}})
    store(home, home.folder / ".claude/settings.local.json", {"env": {"no_proxy": "b.example"}})

    settings = json.loads((prepared(home, plan_on(home, lab)).job.own_folder / "settings.json").read_text())

    assert settings["env"]["NO_PROXY"] == "127.0.0.1,localhost,a.example,b.example"


@pytest.mark.parametrize("agent", AGENTS)
def test_describing_needs_no_key_and_writes_nothing(home, lab, agent):
    del home.env["LAB_KEY"]

    description = describe(home.context(), plan_on(home, lab, agent))

    assert description.command[0] == agent
    assert "coder-large" in " ".join(description.command)
    assert not (home.picker / "agents").exists()


@pytest.mark.parametrize(
    ("agent", "flag"),
    [
        ("claude", "--permission-mode=acceptEdits"),
        ("codex", "--skip-git-repo-check"),
        ("gemini", "--approval-mode=auto_edit"),
    ],
)
def test_only_a_task_with_consent_skips_prompts(home, lab, agent, flag):
    plan = plan_on(home, lab, agent, headless=True)

    assert flag not in describe(home.context(), plan).command
    assert flag in describe(home.context(), replace(plan, task_access="edit")).command


@pytest.mark.parametrize(
    ("agent", "args"),
    [
        ("claude", ["--model", "other"]),
        ("claude", ["--fallback-model=other"]),
        ("claude", ["--"]),
        ("codex", ["-mother"]),
        ("codex", ["-c", "model=other"]),
        ("codex", ["--config=model_providers.x.base_url=y"]),
        ("gemini", ["-m", "other"]),
        ("opencode", ["--variant=high"]),
        ("pi", ["--provider", "other"]),
    ],
)
def test_a_preset_cannot_replace_the_choice(home, lab, agent, args):
    with pytest.raises(PickerError, match="would override"):
        describe(home.context(), plan_on(home, lab, agent, args=tuple(args)))


def test_other_preset_arguments_are_passed_on_unless_they_undo_read_only(home, lab):
    plan = plan_on(home, lab, args=("--tools", "Bash"))

    assert describe(home.context(), plan).command[1:3] == ["--tools", "Bash"]
    with pytest.raises(PickerError, match="read-only"):
        describe(home.context(), replace(plan, read_only=True))


def test_claude_code_is_not_offered_what_it_would_silently_change(home, lab):
    lab.models = ["plain", "anthropic/claude-sonnet-4-5", "big[1m]"]
    offer = home.context().refresh().offer("claude")

    assert {model: entry.levels for model, entry in offer.models.items()} == {
        "lab:plain": ("low", "medium", "high"),
        "lab:anthropic/claude-sonnet-4-5": (),
    }
    assert offer.left_out["lab:big[1m]"].code == "altered_id"


@pytest.mark.parametrize(
    ("agent", "changes", "keeps"),
    [
        ("claude", {}, False),
        ("claude", {"endpoint": "https://api.anthropic.com"}, True),
        ("claude", {"payer": "login"}, True),
        ("codex", {"endpoint": "https://api.openai.com/v1"}, True),
        (
            "codex",
            {"endpoint": "https://api.openai.com/v1", "wire": "chat", "agent_wire": "responses"},
            False,
        ),
        ("opencode", {"payer": "login", "endpoint": None}, False),
    ],
)
def test_background_models_are_kept_only_on_the_vendors_own_wire(home, lab, agent, changes, keeps):
    description = describe(home.context(), plan_on(home, lab, agent, **changes))

    assert description.keeps_vendor_models == keeps
    assert ("this model too" in str(description.notes)) != keeps


def test_a_login_is_not_outranked_by_a_key_in_the_environment(home, lab):
    home.env.update(ANTHROPIC_API_KEY="made-up", CODEX_API_KEY="made-up")
    login = {"payer": "login", "wire": None, "endpoint": None}

    assert "ANTHROPIC_API_KEY" not in prepared(home, plan_on(home, lab, "claude", **login)).env
    assert "CODEX_API_KEY" not in prepared(home, plan_on(home, lab, "codex", **login)).env


@pytest.mark.parametrize(
    "settings", [{"modelConfigs": {"aliases": {}}}, {"security": {"auth": {"selectedType": "vertex-ai"}}}]
)
def test_gemini_is_refused_where_the_project_would_outrank_the_choice(home, lab, settings):
    (home.folder / ".gemini").mkdir()
    (home.folder / ".gemini/settings.json").write_text(f"/* ours */ {json.dumps(settings)}")

    with pytest.raises(PickerError, match="before Picker's choice"):
        describe(home.context(), plan_on(home, lab, "gemini"))


def test_geminis_system_prompt_is_never_written_through_a_link_to_the_users_memory(home, lab):
    memory = home.user / ".gemini/GEMINI.md"
    memory.parent.mkdir()
    memory.write_text("Mine")
    plan, context = plan_on(home, lab, "gemini"), home.context()
    own_folder = prepared(home, plan).job.own_folder
    context.store.sessions.set_plan(own_folder.name, replace(plan, system_prompt="Judge").to_json())

    prepare_launch(context, own_folder.name, None, BRIDGE, headless=False)

    assert (memory.read_text(), (own_folder / ".gemini/GEMINI.md").read_text()) == ("Mine", "Mine\n\nJudge\n")


def test_codex_gets_its_settings_as_valid_toml(home, lab):
    text = 'a "b"\n\\ \x7f 😀'
    command = describe(
        home.context(), plan_on(home, lab, "codex", system_prompt=text, facts=Facts(context=64_000))
    ).command

    settings = tomllib.loads("\n".join(command[i + 1] for i, part in enumerate(command) if part == "-c"))

    assert (settings["developer_instructions"], settings["model_context_window"]) == (text, 64_000)


@pytest.mark.parametrize(
    ("facts", "limit"),
    [
        (Facts(), None),
        (Facts(context=32_000), 8000),
        (Facts(context=32_000, max_output=32_000), 8000),
        (Facts(context=1_000_000), 32_000),
        (Facts(max_output=9), 9),
    ],
)
def test_the_answer_is_limited_to_what_fits(home, lab, facts, limit):
    assert str(prepared(home, plan_on(home, lab, facts=facts)).job.max_output) == str(limit)


@pytest.mark.parametrize(
    "prompt", ["é" * (PROMPT_BYTES // 2 + 1), "a\0b", "\udc80"], ids=["long", "nul", "broken"]
)
def test_a_prompt_that_cannot_arrive_whole_is_refused(home, lab, prompt):
    with pytest.raises(PickerError, match="the prompt"):
        check_prompt(plan_on(home, lab, "codex"), prompt)


@pytest.mark.parametrize("headless", [True, False])
@pytest.mark.parametrize("agent", AGENTS)
def test_a_prompt_is_an_argument_only_where_the_plan_says_so(home, lab, agent, headless):
    plan, prompt = plan_on(home, lab, agent, headless=headless), "/api/login is private"

    launch = prepared(home, plan, prompt=prompt)

    files = [path.read_text() for path in launch.job.own_folder.glob("*prompt")]
    is_argument = not headless and (agent == "codex" or (agent == "claude" and IS_WINDOWS))
    if is_argument and agent == "claude":
        assert launch.command[-2:] == ["--", f" {prompt}"]
    else:
        assert prompt in (launch.command if is_argument else [launch.stdin, *files])
    assert (
        (prompt in str(launch.command))
        == ("other users" in str(describe(home.context(), plan).notes))
        == is_argument
    )
    if not is_argument:
        check_prompt(plan, "x" * (PROMPT_BYTES + 1))


def test_on_windows_claude_code_gets_an_argument_that_runs_no_command(home, lab, monkeypatch):
    monkeypatch.setattr(AGENTS["claude"], "needs_prompt_argument", True)

    sent = [
        prepared(home, plan_on(home, lab), prompt=p).command[-2:] for p in ("doctor", " /help", "/api/login")
    ]

    assert sent == [["--", " doctor"], ["--", " \\/help"], ["--", " /api/login"]]


def test_an_editing_task_keeps_what_claude_codes_settings_forbid_and_the_way_to_the_network(home, lab):
    variables = {"HTTPS_PROXY": "http://proxy.example", "OTHER": "x"}
    store(
        home, ".claude/settings.json", {"env": variables, "permissions": {"deny": ["A"], "allow": ["Bash"]}}
    )
    store(home, home.folder / ".claude/settings.json", {"permissions": {"ask": ["B"]}})

    launch = prepared(home, plan_on(home, lab, headless=True, task_access="edit"))

    settings = json.loads((launch.job.own_folder / "settings.json").read_text())
    assert settings["permissions"] == {"deny": ["A", "B"]}
    assert (launch.env["HTTPS_PROXY"], launch.env.get("OTHER")) == ("http://proxy.example", None)


@needs_symlinks
def test_opencode_may_not_edit_through_a_link_that_leaves_the_folder_nor_start_the_users_servers(home, lab):
    (home.folder / "src").mkdir()
    (home.folder / "src/out").symlink_to(home.user)
    (home.folder / "src/file").symlink_to(home.user / "missing")
    (home.folder / "inside").symlink_to("src")
    store(home, ".config/opencode/opencode.jsonc", '{"mcp": {"mine": {"type": "local"},},}')

    launch = prepared(home, plan_on(home, lab, "opencode", headless=True, task_access="edit"))

    config = json.loads(launch.env["OPENCODE_CONFIG_CONTENT"])
    edit = config["agent"]["picker-confined"]["permission"]["edit"]
    assert [rule for rule in edit if "*" not in rule] == [".git", "src/out", "src/file"]
    assert (edit["*/src/out/*"], config["mcp"]["mine"]) == ("deny", {"enabled": False})


def test_a_preset_cannot_widen_an_editing_task(home, lab):
    plan = plan_on(home, lab, "pi", args=("--tools", "bash"), headless=True, task_access="full")

    describe(home.context(), plan)
    with pytest.raises(PickerError, match="a task that may only edit"):
        describe(home.context(), replace(plan, task_access="edit"))


@pytest.mark.parametrize(
    ("agent", "wire", "by_effort", "by_budget"),
    [
        ("claude", "messages", LEVELS[1:], ()),
        ("codex", "responses", LEVELS, LEVELS),
        ("gemini", "gemini", LEVELS[:4], ("off",)),
        *((agent, wire, LEVELS, LEVELS) for agent in ("opencode", "pi") for wire in ("chat", "responses")),
        *((agent, "messages", LEVELS, ("off",)) for agent in ("opencode", "pi")),
        *((agent, "gemini", LEVELS[:4], ("off",)) for agent in ("opencode", "pi")),
        ("opencode", None, LEVELS, ()),
        ("pi", None, LEVELS[:4], ("off",)),
    ],
)
def test_only_levels_that_reach_the_wire_are_offered(agent, wire, by_effort, by_budget):
    levels = AGENTS[agent].abilities.levels

    assert (levels(wire, "effort"), levels(wire, "budget")) == (by_effort, by_budget)


@pytest.mark.parametrize(("model", "is_marked"), [("old", True), ("new", False)])
def test_codex_is_kept_from_offering_a_models_successor(home, lab, model, is_marked):
    rows = [{"slug": "old", "upgrade": {"model": "new"}}, {"slug": "new", "upgrade": None}]
    install(home, "codex", f"sys.argv[1:] == ['debug', 'models'] and say({{'models': {rows}}})")

    command = prepared(home, plan_on(home, lab, "codex", wire_model=model)).command

    added = command[command.index(f"--model={model}") + 1 : -2]
    assert added == ["-c", 'notice.model_migrations={"old"="new"}'] * is_marked


@pytest.mark.parametrize("own", [{"api": "x"}, {"options": {"apiKey": "x"}}, {"options": {"baseURL": "x"}}])
def test_opencode_is_refused_a_login_that_its_config_would_replace(home, lab, own):
    in_project = f"sys.argv[1:] == ['debug', 'config', '--pure'] and os.getcwd() == {str(home.folder)!r}"
    install(home, "opencode", f"{in_project} and say({{'provider': {{'lab': {own}}}}})")

    prepared(home, plan_on(home, lab, "opencode"))
    with pytest.raises(
        PickerError, match=r"sets (api|apiKey|baseURL) for lab, which would replace its login"
    ):
        prepared(home, plan_on(home, lab, "opencode", payer="login"))


@pytest.mark.parametrize("name", ["hooks", "hooksConfig", "tools", "mcpServers", "context"])
@pytest.mark.parametrize("access", ["read", "edit"])
def test_gemini_is_refused_a_confined_task_where_the_project_would_widen_it(home, lab, name, access):
    same_sign_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    store(home, home.folder / ".gemini/settings.json", {name: {"includeDirectories": ["/"]}} | same_sign_in)
    plan = plan_on(home, lab, "gemini", headless=True, task_access="full")

    describe(home.context(), plan)
    with pytest.raises(PickerError, match=f"sets {name}[,.]"):
        describe(home.context(), replace(plan, task_access=access))


def test_gemini_runs_on_a_copy_of_the_users_settings_without_their_secrets_or_their_choice(home, lab):
    private = dict.fromkeys(("command", "url", "httpUrl", "clientSecret", "proxy"), "secret")
    private |= {"args": ["secret", 3], "env": {"A": "secret$OWN"}, "headers": {"B": "${OWN}secret"}}
    kept = {"general": {"vim": True}, "model": {"turns": 9}, "agents": {"on": True}, "tools": {"all": True}}
    choice = {"modelConfigs": {"aliases": 1}, "security": {"auth": {"selectedType": "another"}, "safe": True}}
    text = "// mine\n/* and\nmore */" + json.dumps(
        {"mcpServers": {"mine": private}, "note": "a//b"} | kept | choice
    )
    store(home, ".gemini/settings.json", text)
    # In the home folder, the user's settings are not a project's.
    plan = plan_on(home, lab, "gemini", folder=str(home.user), facts=Facts(context=64_000), headless=True)

    launch, reading = prepared(home, plan), prepared(home, replace(plan, task_access="read"))

    copy = (launch.job.own_folder / ".gemini/settings.json").read_text()
    expanded = json.loads(re.sub(r"\$\{(PICKER_SETTING_\d+)\}", lambda name: launch.env[name[1]], copy))
    assert '"a//b"' in copy
    assert "secret" not in copy and "aliases" not in copy
    assert (expanded["mcpServers"]["mine"], expanded["note"]) == (private, "a//b")
    assert "secret$OWN" not in launch.env.values()
    assert all(expanded[name].items() >= table.items() for name, table in kept.items())
    assert expanded["security"] == {"auth": {"selectedType": "gemini-api-key"}, "safe": True}
    assert "tools" not in json.loads((reading.job.own_folder / ".gemini/settings.json").read_text())
    assert (home.user / ".gemini/settings.json").read_text() == text


@needs_symlinks
def test_geminis_home_links_to_the_users_login_and_not_to_their_history(home, lab):
    shared = [".agents", ".env", ".gemini/.env", ".gemini/oauth_creds.json"]
    for path in (*shared, ".gemini/tmp/old", ".gemini/history/old", ".gemini/projects.json"):
        store(home, path, "")

    own = prepared(home, plan_on(home, lab, "gemini")).job.own_folder

    links = {str(path.relative_to(own)): path.readlink() for path in own.rglob("*") if path.is_symlink()}
    assert links == {path: home.user / path for path in shared}
    assert own.stat().st_mode & 0o777 == 0o700


def test_a_launch_names_what_is_missing(home, lab):
    with pytest.raises(PickerError, match="Claude Code is not installed; install it with: npm"):
        prepare_launch(home.context(), new_session(home, plan_on(home, lab)), None, BRIDGE, headless=False)
    with pytest.raises(PickerError, match="the folder /nowhere does not exist"):
        prepared(home, plan_on(home, lab, folder="/nowhere"))
    with pytest.raises(PickerError, match="needs a prompt"):
        prepare_launch(home.context(), new_session(home, plan_on(home, lab)), " ", BRIDGE, headless=True)


@pytest.mark.parametrize(("provider", "payer"), [("lab", "key"), ("open", "none")])
def test_the_command_that_is_shown_is_the_one_that_runs(home, lab, provider, payer):
    home.write(lab_settings(lab) + f'[providers.open]\nbase_url = "{lab.url}"\nwires = ["responses"]')
    paid_by = home.context().snapshot().providers[provider].paid_by
    plan = replace(plan_on(home, lab, "codex"), provider=provider, payer=payer, paid_by=paid_by)

    launch = prepared(home, plan)

    ran = [part.replace(BRIDGE.origin, "http://127.0.0.1:PORT") for part in launch.command[1:-2]]
    assert (launch.agent, ran) == (AGENTS["codex"], describe(home.context(), plan).command[1:])


def test_each_session_has_an_id_of_its_own_and_hands_on_no_other(home, lab):
    home.env["PICKER_TASK_ID"] = "a-parents-id"

    first, second = (prepared(home, plan_on(home, lab)).job for _ in range(2))

    assert first.new_id != second.new_id
    assert "PICKER_TASK_ID" not in first.env


def test_a_read_only_session_takes_arguments_that_do_not_write(home, lab):
    assert (
        "--debug" in describe(home.context(), plan_on(home, lab, args=("--debug",), read_only=True)).command
    )


def test_picker_in_an_agents_shell_finds_the_same_home_from_another_folder(home, lab, monkeypatch):
    monkeypatch.chdir(home.root)
    home.env["PICKER_HOME"] = "picker"

    assert prepared(home, plan_on(home, lab)).env["PICKER_HOME"] == str(home.picker)


@pytest.mark.parametrize(
    ("agent", "limit"),
    [("codex", "output_token_limit"), ("gemini", "truncateToolOutputThreshold"), ("opencode", "max_bytes")],
)
@pytest.mark.parametrize(("context", "is_raised"), [(None, True), (100_000, True), (99_999, False)])
def test_a_tools_result_may_be_long_only_where_the_context_has_room(
    home, lab, agent, limit, context, is_raised
):
    home.env["PYTEST_CURRENT_TEST"] = ""  # it would name the limit
    launch = prepared(home, plan_on(home, lab, agent, facts=Facts(context=context)))
    written = [path.read_text() for path in launch.job.own_folder.rglob("*") if path.is_file()]
    assert (limit in str([launch.command, launch.env, written])) == is_raised


def test_the_users_own_limit_on_a_tools_result_stands(home, lab):
    store(home, ".config/opencode/opencode.json", '{"tool_output": {"max_bytes": 9}}')
    store(home, ".gemini/settings.json", '{"tools": {"truncateToolOutputThreshold": 9}}')
    assert "max_bytes" not in str(prepared(home, plan_on(home, lab, "opencode")).env)
    [settings] = prepared(home, plan_on(home, lab, "gemini")).job.own_folder.rglob("settings.json")
    assert json.loads(settings.read_text())["tools"] == {"truncateToolOutputThreshold": 9}

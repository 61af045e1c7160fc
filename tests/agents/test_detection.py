import time

import pytest

from picker.agents import detection, probe
from picker.agents.detection import cached_agents, detect_agents
from picker.agents.registry import AGENTS
from picker.config.paths import Paths
from picker.system.programs import command_for, find_executable
from tests.agents.fakes import install, is_gone, notes, store
from tests.support.stubs import install_agent

CODEX = """
    note({"arguments": sys.argv[1:], "folder": os.getcwd(), "key": os.environ.get("OPENAI_API_KEY")})
    if sys.argv[1] == "--version":
        print("codex-cli 1.2.3")
    elif sys.argv[1] == "login":
        print("Logged in using ChatGPT", file=sys.stderr)
        sys.exit(not os.path.exists(os.path.expanduser("~/.codex/auth.json")))
    else:
        row = {"context_window": 1000, "supported_reasoning_levels": [{"effort": "ultra"}, {"effort": "low"}]}
        say({"models": [row | {"slug": "shown", "visibility": "list"}, row | {"slug": "x", "visibility": "hide"}]})
"""


@pytest.fixture
def paths(home):
    return Paths.from_environment(home.env)


@pytest.fixture
def codex(home):
    store(home, ".codex/auth.json", {})
    return install(home, "codex", CODEX)


def test_the_cached_view_runs_nothing(home, paths, codex):
    assert cached_agents(paths, home.env) == {"codex": ("codex", str(codex), None, (), None, False, None)}
    assert notes(home) == []


def test_a_probe_is_cached_and_sees_no_key_and_no_project(home, paths, codex, monkeypatch):
    home.env["OPENAI_API_KEY"] = "made-up"
    monkeypatch.chdir(home.folder)

    status = detect_agents(paths, home.env)["codex"]

    [login] = status.logins
    assert (status.version, login.provider, login.label) == ("1.2.3", "openai", "ChatGPT subscription")
    assert {name: (facts.context, facts.levels) for name, facts in login.models.items()} == {
        "shown": (1000, ("low",))
    }
    assert all(call["key"] is None and call["folder"] != str(home.folder) for call in notes(home))
    assert cached_agents(paths, home.env) == detect_agents(paths, home.env) == {"codex": status}
    assert len(notes(home)) == 3


def test_signing_out_or_a_day_makes_the_answer_stale(home, paths, codex, monkeypatch):
    detect_agents(paths, home.env)
    (home.user / ".codex/auth.json").unlink()
    assert not cached_agents(paths, home.env)["codex"].is_fresh
    assert detect_agents(paths, home.env)["codex"].logins == ()

    tomorrow = time.time() + detection.FRESH_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not cached_agents(paths, home.env)["codex"].is_fresh


@pytest.mark.parametrize("broken", ["sys.exit(1)", "print('1.0 nonsense')"])
def test_a_failed_probe_keeps_the_last_list(home, paths, codex, broken):
    good = detect_agents(paths, home.env)["codex"]
    install(home, "codex", broken)

    detect_agents(paths, home.env)

    status = cached_agents(paths, home.env)["codex"]
    assert status.logins == good.logins
    assert (status.problem or status.breakage).startswith(
        ("Codex did not list", f"`{codex} --version` exits")
    )


def test_an_agent_that_hangs_is_ended(home, paths, monkeypatch):
    monkeypatch.setattr(probe, "ANSWER_SECONDS", 0.5)
    install(home, "codex", "note(os.getpid()); time.sleep(60)")

    assert detect_agents(paths, home.env)["codex"].problem == "Codex did not answer within 0.5 s"
    assert all(map(is_gone, notes(home)))


@pytest.mark.parametrize(
    "damage", ["", "[]", '{"logins": [3]}', '{"logins": [], "checked": "x", "problem": null}']
)
def test_a_damaged_cache_counts_as_none(home, paths, codex, damage):
    (paths.cache / "agents").mkdir(parents=True)
    (paths.cache / "agents/codex.json").write_text(damage)

    assert not cached_agents(paths, home.env)["codex"].is_fresh


def test_a_cache_that_cannot_be_written_still_gives_the_answer(home, paths, codex):
    paths.cache.write_text("a file where the folder should be")

    assert detect_agents(paths, home.env)["codex"].logins


def test_pi_has_a_login_only_where_it_stores_a_credential(home, paths):
    table = "provider model context max-out thinking images\nzai glm 1.5M 8K no yes\nlab own 8K 1K yes no"
    install(home, "pi", f"note(sys.argv[1:]); print({table!r}, file=sys.stderr)")
    assert detect_agents(paths, home.env)["pi"].logins == ()
    assert notes(home) == [["--version"]]

    store(home, ".pi/agent/auth.json", {"zai": {"type": "oauth"}})

    [login] = detect_agents(paths, home.env)["pi"].logins
    assert (login.provider, login.models["glm"].context, login.models["glm"].levels) == ("zai", 1_500_000, ())


def test_a_program_in_the_current_folder_is_never_found(home, codex, monkeypatch):
    monkeypatch.chdir(home.bin)

    assert find_executable("codex", {"PATH": ".:"}) is None


def test_npms_batch_file_is_passed_over_for_its_target(home):
    node = install(home, "node", "")
    shim = home.bin / "codex.cmd"
    shim.write_text('IF EXIST "%dp0%\\node.exe" (\n)\n"%_prog%"  "%dp0%\\node_modules\\codex\\bin.js" %*\n')

    assert command_for(str(shim), {}) == [str(node), str(home.bin / "node_modules/codex/bin.js")]


def test_only_the_agents_that_are_named_are_asked(home, paths, codex):
    install_agent(home, "claude", signed_in=True)

    statuses = detect_agents(paths, home.env, ["claude"])

    assert (statuses["claude"].logins[0].label, notes(home)) == ("Claude subscription", [])


def test_a_question_reaches_the_agents_input(home):
    echo = home.add_program("echo", "print(input(), end='')")
    assert probe.asker(AGENTS["pi"], str(echo), home.env, str(home.root))(stdin="Hello").stdout == "Hello"

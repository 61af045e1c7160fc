"""An agent that is known not to start is refused with its own cause, until that is mended."""

import pytest

from picker.agents.detection import cached_agents, detect_agents
from picker.errors import Refusal
from picker.gate.authorize import authorize
from picker.gate.request import Caller, Request
from picker.state.doctor import examine
from tests.agents.fakes import install, notes, store
from tests.support.stubs import install_agent
from tests.support.systems import posix_only

READS_ITS_SETTINGS = """
    note(sys.argv[1:])
    path = os.path.normpath(os.path.expanduser("~/FILE"))
    if "broken" in open(path).read() and sys.argv[1] != "--version":
        sys.exit(f"Error in {path}:3:1: unexpected sk-made-up")
    say({"loggedIn": False}) if "auth" in sys.argv else sys.exit(sys.argv[1] == "login")
"""


def cause(home, agent="codex"):
    try:
        authorize(home.context(), Request(model=f"{agent}/lab:coder-large"), Caller("cli", home.folder))
    except Refusal as refusal:
        assert (refusal.code, refusal.remedy) == (
            "agent_cannot_start",
            f"mend that, and check that `{agent}` starts",
        )
        return refusal.why
    return None


def status(home, agent="codex"):
    return cached_agents(home.context().paths, home.env)[agent]


@posix_only("a script names its interpreter in its first line")
def test_a_missing_interpreter_is_known_without_asking_and_doctor_says_the_same(home, lab):
    home.add_program("codex").write_text("#!/usr/bin/env node\n")
    finding = "does not start: it needs node, which is not on the PATH"

    assert cause(home) == f"Codex {finding}"
    assert [check.finding for check in examine(home.context()) if check.name == "Codex"] == [finding]
    install_agent(home, "node")
    assert (status(home).breakage, cause(home)) == (None, None)


@pytest.mark.parametrize(
    ("agent", "file"),
    [
        ("claude", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("opencode", ".config/opencode/opencode.json"),
    ],
)
def test_broken_settings_are_named_and_never_quoted(home, lab, agent, file):
    install(home, agent, READS_ITS_SETTINGS.replace("FILE", file))
    store(home, file, "broken")
    detect_agents(home.context().paths, home.env)

    assert cause(home, agent).endswith(f" does not start: it cannot read {home.user / file}:3")
    store(home, file, "{}")
    assert (status(home, agent).breakage, status(home, agent).is_fresh, cause(home, agent)) == (
        None,
        False,
        None,
    )


def test_the_gate_asks_a_broken_agent_again_and_a_sound_one_not(home, lab):
    codex = install(home, "codex", "note(1); sys.exit(3 * os.path.exists(os.path.expanduser('~/cause')))")
    store(home, "cause", "")
    detect_agents(home.context().paths, home.env)
    assert cause(home) == f"Codex does not start: `{codex} --version` exits with status 3"

    (home.user / "cause").unlink()

    assert cause(home) is None
    asked = len(notes(home))
    assert (cause(home), len(notes(home))) == (None, asked)


def test_the_cause_is_the_same_when_no_model_is_named(home, lab):
    install(home, "codex", "sys.exit(1)")

    with pytest.raises(Refusal, match="Codex does not start"):
        authorize(home.context(), Request(agent="codex"), Caller("cli", home.folder))


def test_a_file_that_is_no_program_is_refused(home, lab):
    codex = install(home, "codex", "")
    codex.write_bytes(b"\0")
    detect_agents(home.context().paths, home.env)

    assert cause(home).startswith(f"Codex does not start: {codex} cannot be run: ")


def test_reinstalling_lifts_it_at_once_and_a_mere_warning_is_no_breakage(home):
    paths = home.context().paths
    install(home, "codex", "sys.exit(1)")
    assert detect_agents(paths, home.env)["codex"] == status(home)
    assert status(home).breakage and status(home).is_fresh

    warning = f"Warning: an old key in {home.user / '.codex/config.toml'}"
    install(home, "codex", f"sys.exit(1) if sys.argv[1] == 'login' else print({warning!r}, file=sys.stderr)")

    assert status(home).breakage is None
    assert detect_agents(paths, home.env)["codex"].breakage is None


def test_a_new_failure_replaces_one_of_the_other_kind(home):
    def kinds(code):
        install(home, "codex", code)
        found = detect_agents(home.context().paths, home.env, force=True)["codex"]
        return bool(found.problem), bool(found.breakage), found.is_fresh

    assert kinds("print('1.0 nonsense')") == (True, False, True)
    assert kinds("sys.exit(1)") == (False, True, True)

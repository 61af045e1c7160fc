import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from picker.cli import COMMANDS, setup
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw
from tests.support.stubs import install_agent


def test_a_folder_named_like_a_command_does_not_hide_it(home, lab):
    (home.folder / "models").mkdir()
    assert "lab:coder-large" in home.run("models").stdout


def test_the_help_lists_every_command(home):
    listed = [line.split()[0] for line in home.run("--help").stdout.partition("Commands:\n")[2].splitlines()]
    assert set(COMMANDS) - set(listed) == {"open", "run-session"}
    assert all(name in home.run("session", "--help").stdout for name in ("start", "resume", "list", "stop"))


def test_models_and_why(home, lab):
    install_agent(home, "codex")
    home.write('hidden_models = ["lab:coder-small"]\n' + lab_settings(lab, '["chat"]'))
    assert home.run("models").stdout.splitlines()[1].split() == [
        "lab:coder-large",
        "lab",
        "unknown",
        "unknown",
    ]
    reasons = {row["model"]: row["reason"] for row in home.json("models", "--all")["leftOut"]}
    assert (reasons["lab:coder-small"], reasons["openai:gpt-5.5"]) == ("it is hidden", "OpenAI needs a key")
    assert [row["model"] for row in home.json("models", "--agent", "codex")["models"]] == ["lab:coder-large"]
    why = home.run("why", "codex/coder-large")
    assert why.returncode == 0 and "coder-large on lab, translated" in why.stdout
    assert home.run("why", "coder-large").returncode == 0
    assert home.run("resolve", "LARGE").stdout == "lab:coder-large\n"


def test_a_headless_chat_loads_nothing_that_only_shows_or_exports_one(home, lab):
    home.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = home.run("session", "start", "--model", "coder-large", "--headless", "--prompt", "hi")
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "httpx" in loaded and not loaded & {"markdown_it", "PySide6", "uvicorn"}


def test_a_warm_list_loads_no_heavy_library(home, lab):
    home.run("models")
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "picker", "models"], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in traced.stderr.splitlines()}
    assert "lab:coder-large" in traced.stdout and "click" in loaded
    assert not loaded & {
        "PySide6",
        "asyncio",
        "httpx",
        "keyring",
        "mcp",
        "psutil",
        "pydantic",
        "sqlite3",
        "tomlkit",
    }


def test_a_dry_run_prints_the_plan_and_starts_nothing(home, lab):
    install_agent(home, "codex")
    arguments = [
        "session",
        "start",
        "--model",
        "codex/coder-large",
        "--thinking",
        "high",
        "--prompt",
        "private",
        "--dry-run",
    ]
    plan = home.json(*arguments)
    assert (plan["endpoint"], plan["paid_by"], plan["command"][0]) == (
        f"{lab.url}/v1",
        "key from LAB_KEY",
        "codex",
    )
    text = home.run(*arguments).stdout
    assert "coder-large" in text and "high" in text and LAB_KEY not in text and "private" not in text
    assert (home.sessions(), home.events()) == ([], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_request_file(home, lab, encoding):
    path = home.root / "request.json"
    path.write_text(
        json.dumps({"model": "coder-large", "prompt": "hé\r\n", "headless": True, "preset": None}, indent=1),
        encoding,
    )
    assert (
        home.run("session", "start", "--file", path, "--model", "coder-small").stdout
        == "Hello from coder-small.\n"
    )
    assert lab.calls[0].body["messages"] == [{"role": "user", "content": "hé\r\n"}]
    assert (
        home.json("session", "list")[0].items()
        >= {"state": "ended", "agent": "chat", "model": "lab:coder-small"}.items()
    )
    assert json.loads(home.run("events").stdout)["door"] == "file"


def test_a_prompt_from_standard_input_and_its_limit(home, lab):
    start = ["session", "start", "--model", "coder-large", "--headless", "--prompt", "-"]
    assert home.run(*start, stdin="-x\n日本語 " * 10_000).returncode == 0
    assert lab.calls[0].body["messages"][0]["content"] == "-x\n日本語 " * 10_000
    assert "limit of 1,000,000" in home.run(*start, stdin="x" * 1_000_001).stderr


def test_a_failed_answer_has_a_failing_status(home, lab):
    lab.script = lambda request: Raw({"error": {"message": "Out of \x1b[31mmemory"}}, 400)
    result = home.run("session", "start", "--model", "coder-large", "--prompt", "hi", "--headless")
    assert (result.returncode, result.stdout, result.stderr) == (
        1,
        "",
        "lab answered HTTP 400: Out of [31mmemory\n",
    )


def test_doctor_says_when_a_login_is_not_used(home, lab):
    install_agent(home, "claude", signed_in=True)
    assert "(not used" not in home.run("doctor").stdout
    home.write(f'[providers.anthropic]\nbase_url = "{lab.url}"')
    assert "(not used: its provider is turned off, or has another address)" in home.run("doctor").stdout


def test_doctor_gives_cures_and_is_safe_to_paste(home, lab, serve):
    home.env["HTTP_PROXY"] = (proxy := serve()).url
    proxy.stop()
    home.write(
        lab_settings(lab)
        + '[providers.work]\nbase_url = "http://llm.secret-company.invalid"\n[providers.groq]'
    )
    result = home.run("doctor")
    assert result.returncode == 1 and "secret-company" not in result.stdout
    for expected in (
        "✓ lab: live, 2 models",
        "✗ work: proxy failed",
        "NO_PROXY",
        "Set GROQ_API_KEY",
        "npm install -g @openai/codex",
    ):
        assert expected in result.stdout


def test_keys_without_a_keyring(home, lab):
    result = home.run("keys", "set", "lab", stdin="sk-typed")
    assert result.returncode == 1 and "api_key_env" in result.stderr
    assert 'did you mean "groq"' in home.run("keys", "set", "grok", stdin="sk-typed").stderr


def test_a_rejected_key_is_stored_only_unchecked(home, lab, os_keyring, monkeypatch):
    monkeypatch.setattr(setup, "Context", home.context)

    def store(key, *flags):
        result = CliRunner().invoke(setup.set_key, ["lab", *flags], input=f"{key}\n")
        return str(result.exception or ""), list(os_keyring.passwords.values())

    error, stored = store("sk-wrong")
    assert "rejected" in error and stored == []
    assert store(LAB_KEY) == ("", [LAB_KEY])
    assert store("sk-wrong", "--unchecked") == ("", ["sk-wrong"])


def test_shell_completion(home, lab):
    home.run("models")
    assert "_PICKER_COMPLETE" in home.run("completion", "zsh").stdout
    home.env.update(
        _PICKER_COMPLETE="bash_complete",
        COMP_WORDS="picker session start --model lab:coder-s",
        COMP_CWORD="4",
    )
    assert home.run().stdout.split() == ["plain,lab:coder-small"]

"""Asking an agent about itself, with a time limit."""

import re
import subprocess
import tempfile
import threading
from collections.abc import Mapping
from functools import partial
from typing import IO

from picker.agents.agent import Agent, AskAgent, Output
from picker.catalog.abilities import Login
from picker.errors import BrokenAgentError, ProbeError
from picker.system.processes import end_processes, family_of
from picker.system.programs import NO_WINDOW, command_for
from picker.system.shell import child_environment

ANSWER_SECONDS = 20
# An agent that finds one of these reports it as a login.
_CREDENTIAL = re.compile(r"_(KEY|TOKEN|SECRET|CREDENTIALS|BASE_URL)$|^(ANTHROPIC|AWS|CLAUDE_CODE_USE)_")


def probe(agent: Agent, path: str, env: Mapping[str, str]) -> tuple[str | None, tuple[Login, ...]]:
    """The agent's version and logins."""
    label = agent.abilities.label
    keyless = {name: value for name, value in env.items() if not _CREDENTIAL.search(name)}
    # An empty folder, because agents load settings and plugins from the one they start in.
    with tempfile.TemporaryDirectory(prefix="picker-", ignore_cleanup_errors=True) as folder:
        ask = asker(agent, path, child_environment(keyless), folder)
        output = ask("--version")
        if output.status != 0:
            raise BrokenAgentError(f"`{path} --version` exits with status {output.status}")
        version = re.search(r"\d+\.\d+[\w.+-]*", output.stdout or output.stderr)
        try:
            return version and version[0], tuple(agent.logins(ask, keyless))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            # Its own words are left out: they can hold part of a stored key.
            raise ProbeError(
                f"{label} did not list its logins and models in a form that Picker knows"
            ) from error


def asker(agent: Agent, path: str, env: Mapping[str, str], folder: str) -> AskAgent:
    def ask(*arguments: str, stdin: str = "", until: str = "", **variables: str) -> Output:
        try:
            run = partial(_converse, until) if until else _run
            output = run([*command_for(path, env), *arguments], {**env, **variables}, folder, stdin)
        except subprocess.TimeoutExpired as error:
            raise ProbeError(f"{agent.abilities.label} did not answer within {ANSWER_SECONDS} s") from error
        except OSError as error:
            raise BrokenAgentError(f"{path} cannot be run: {error.strerror}") from error
        return agent.check_settings(output, env)

    return ask


def _run(command: list[str], env: Mapping[str, str], folder: str, stdin: str) -> Output:
    # Files, because Node drops what a pipe has not taken when it exits, and a daemon would hold one open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        process = subprocess.Popen(
            command,
            env=env,
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
            creationflags=NO_WINDOW,
        )
        try:
            process.communicate(stdin.encode(), ANSWER_SECONDS)
        except BaseException:
            end_processes(family_of(process.pid), grace=0)
            process.wait()
            raise
        return Output(process.returncode, _text(stdout), _text(stderr))


def _converse(until: str, command: list[str], env: Mapping[str, str], folder: str, stdin: str) -> Output:
    """The output is the line that was waited for, or nothing."""
    with subprocess.Popen(
        command,
        bufsize=0,
        env=env,
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=NO_WINDOW,
    ) as process:
        assert process.stdin
        assert process.stdout
        limit = threading.Timer(ANSWER_SECONDS, lambda: end_processes(family_of(process.pid), grace=0))
        limit.start()
        try:
            process.stdin.write(stdin.encode())
            lines = (line.decode(errors="replace") for line in process.stdout)
            return Output(0, next((line for line in lines if until in line), ""), "")
        finally:
            limit.cancel()
            end_processes(family_of(process.pid), grace=1)


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read().decode(errors="replace").replace("\r\n", "\n")

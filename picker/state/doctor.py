"""Checking every provider, agent and terminal, in a report that is safe to paste."""

import platform
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from picker import __version__
from picker.agents.agent import jsonc_file, text_file
from picker.agents.registry import ABILITIES, AGENTS
from picker.config.keys import keyring_problem
from picker.errors import FileError, PickerError
from picker.providers.addresses import is_loopback
from picker.state.context import Context
from picker.state.health import provider_health
from picker.state.overrides import override_problems
from picker.state.projects import lost_projects, shadowed_projects
from picker.state.snapshot import Snapshot
from picker.system.certificates import trust
from picker.system.proxies import proxy_problems
from picker.system.shell import login_environment
from picker.system.terminals import find_terminal
from picker.system.worktrees import all_worktrees, work_in, worktree_around

Verdict = Literal["ok", "note", "problem"]
MARKS = {"ok": "✓", "note": "–", "problem": "✗"}


class Check(NamedTuple):
    group: str
    name: str
    verdict: Verdict
    finding: str
    cure: str | None = None


def examine(context: Context) -> list[Check]:
    """Blocks while every provider and agent is asked afresh."""
    try:
        snapshot = context.refresh(force=True)
    except FileError as error:
        return [_safe(_file_problem(error), {})]
    checks = [
        *_own_checks(context, snapshot),
        *_environment_checks(context.env),
        *_provider_checks(snapshot),
        *_address_checks(context),
        *_agent_checks(context, snapshot),
    ]
    # A company's own host names are not for a public bug report.
    hosts = {
        urlsplit(p.root).hostname or "": f"<{p.id}'s host>"
        for p in snapshot.providers.values()
        if not p.is_vendor and not is_loopback(p.root)
    }
    return [_safe(check, hosts) for check in checks]


def report(checks: list[Check]) -> str:
    lines = [
        f"Picker {__version__}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    ]
    for group in dict.fromkeys(check.group for check in checks):
        lines += ["", group]
        for check in (check for check in checks if check.group == group):
            lines.append(f"  {MARKS[check.verdict]} {check.name}: {check.finding}")
            lines += [f"      {check.cure}"] if check.cure else []
    return "\n".join(lines)


def _file_problem(error: FileError) -> Check:
    return Check("Picker", error.path.name, "problem", str(error), "Correct the file and save it.")


def _own_checks(context: Context, snapshot: Snapshot) -> Iterator[Check]:
    yield from map(_file_problem, snapshot.problems)
    if not any(problem.path == context.paths.settings for problem in snapshot.problems):
        yield Check("Picker", "Settings", "ok", str(context.paths.settings))
    if snapshot.policy.state == "enforced":
        yield Check("Picker", "Policy", "ok", f"enforced, from {context.paths.policy}")
    try:
        folders = {session.folder for session in context.store.sessions.newest_first()}
        yield Check("Picker", "History", "ok", str(context.paths.database))
        yield from _kept_worktrees(context, folders)
    except PickerError as error:
        yield Check(
            "Picker", "History", "problem", str(error), "Check the folder's permissions and free space."
        )
    for name, why in (shadowed_projects(snapshot.settings) | lost_projects(snapshot.settings)).items():
        yield Check(
            "Picker", "Project", "problem", why, f"Correct projects.{name}.path, or remove the project."
        )
    for unworkable in override_problems(snapshot).values():
        yield Check("Picker", "Route override", "problem", unworkable, "Correct it, or remove it.")
    problem = keyring_problem()
    yield Check("Picker", "Keyring", "note" if problem else "ok", problem or "available")


def _environment_checks(env: Mapping[str, str]) -> Iterator[Check]:
    """Only what is wrong. The shell is asked as the window and `picker mcp` ask it."""
    unread: list[str] = []
    login_environment(env, unread.append)
    for problem in unread:
        cure = "In its start-up files, skip what waits or exits when PICKER_READING_ENVIRONMENT is set."
        yield Check("Picker", "Shell", "problem", problem, cure)
    for name, problems in (("Proxy", proxy_problems(env)), ("Certificates", trust(env).problems)):
        for variable, problem in problems.items():
            yield Check("Picker", name, "problem", problem, f"Correct {variable}, or unset it.")


def _kept_worktrees(context: Context, sessions_folders: set[str]) -> Iterator[Check]:
    """Those that hold work, and that no session's page names any more."""
    data = context.paths.data
    named = {worktree_around(data, Path(folder)) for folder in sessions_folders}
    for worktree in all_worktrees(data):
        if worktree not in named and (kept := work_in(worktree, context.env)):
            finding = f"{kept.folder} holds a deleted session's work, on {kept.branch or 'an unknown branch'}"
            yield Check(
                "Picker", "Worktree", "note", finding, "Merge what you want, then `git worktree remove` it."
            )


def _provider_checks(snapshot: Snapshot) -> Iterator[Check]:
    healths = provider_health(snapshot)
    for provider, state, text, cure in healths:
        verdict: Verdict = "problem" if state in ("failed", "no key") else "ok"
        verdict = "note" if state in ("disabled", "denied") else verdict
        finding = f"{text} ({', '.join(provider.bases)}; {provider.paid_by})"
        yield Check("Providers", provider.id, verdict, finding, cure)
    if not healths:
        cure = "Add one in the window's settings, set a key such as ANTHROPIC_API_KEY, or start Ollama."
        yield Check(
            "Providers",
            "None",
            "note" if snapshot.inventory.logins else "problem",
            "no provider is set up",
            cure,
        )


def _address_checks(context: Context) -> Iterator[Check]:
    for name, problem in context.unusable_addresses().items():
        place = name.rpartition("-")[2]
        where = "its variable" if place == "env" else f"{place}'s settings"
        yield Check("Providers", name, "problem", problem, f"Correct the address in {where}.")


def _agent_checks(context: Context, snapshot: Snapshot) -> Iterator[Check]:
    for name, abilities in ABILITIES.items():
        status = snapshot.agents.get(name)
        if status is None:
            yield Check(
                "Agents", abilities.label, "note", "not installed", f"Install it: {abilities.install_hint}"
            )
        elif status.breakage:
            finding, cure = f"does not start: {status.breakage}", f"{status.remedy.capitalize()}."
            yield Check("Agents", abilities.label, "problem", finding, cure)
        elif status.problem:
            yield Check(
                "Agents", abilities.label, "problem", status.problem, f"Check that `{name} --version` runs."
            )
        else:
            unused = " (not used: its provider is turned off, or has another address)"
            labels = (f"{it.label}{unused * (it not in snapshot.inventory.logins)}" for it in status.logins)
            logins = ", ".join(labels) or "not signed in"
            yield Check("Agents", abilities.label, "ok", f"{status.version}, {logins}")
        file = AGENTS[name].servers_file(context.env)
        if file and '"' in text_file(file) and not jsonc_file(file):
            finding = f"{file} is not JSON, so no gateway in it is used"
            yield Check("Agents", abilities.label, "problem", finding, "Correct the file and save it.")
    setting = snapshot.settings.terminal
    if terminal := find_terminal(context.env, setting):
        yield Check("Terminal", terminal.name, "ok", "from the settings" if setting else "detected")
    else:
        cure = 'Install one, or set it as in terminal = ["kitty", "--"].'
        finding = "not found, so the window cannot open agents"
        yield Check(
            "Terminal", setting[0] if setting else "None", "problem" if setting else "note", finding, cure
        )


def _safe(check: Check, hosts: dict[str, str]) -> Check:
    finding, cure = check.finding, check.cure or ""
    for private, public in {str(Path.home()): "~", **hosts}.items():
        if len(private) > 1:
            finding, cure = finding.replace(private, public), cure.replace(private, public)
    return check._replace(finding=finding, cure=cure or None)

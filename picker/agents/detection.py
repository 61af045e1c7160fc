"""Which agents are installed, and what they are signed in to. Asking them is slow, so answers are cached."""

import json
import re
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from picker.agents.agent import json_file
from picker.agents.registry import AGENTS
from picker.catalog.abilities import Login
from picker.catalog.facts import Facts
from picker.config.paths import Paths
from picker.errors import BrokenAgentError, ProbeError
from picker.system.files import write_atomically
from picker.system.programs import find_executable

FRESH_SECONDS = 24 * 60 * 60
RETRY_SECONDS = 5 * 60  # after a probe that failed


class AgentStatus(NamedTuple):
    name: str
    path: str
    version: str | None = None
    logins: tuple[Login, ...] = ()
    problem: str | None = None  # why the last probe failed; the logins are then those of the one before
    is_fresh: bool = False
    breakage: str | None = None  # why it does not start at all

    @property
    def remedy(self) -> str:
        return f"mend that, and check that `{self.name}` starts"


def cached_agents(paths: Paths, env: Mapping[str, str]) -> dict[str, AgentStatus]:
    """The installed agents, as they last answered. Runs nothing."""
    found = {name: find_executable(agent.executable, env) for name, agent in AGENTS.items()}
    return {name: _as_set_up(_read(paths, env, name, path), env) for name, path in found.items() if path}


def detect_agents(
    paths: Paths, env: Mapping[str, str], names: Collection[str] | None = None, force: bool = False
) -> dict[str, AgentStatus]:
    """Every installed agent, after asking those among `names` whose answer is stale. Blocks."""
    from concurrent.futures import ThreadPoolExecutor

    statuses = cached_agents(paths, env)
    due = [s for s in statuses.values() if (names is None or s.name in names) and (force or not s.is_fresh)]
    with ThreadPoolExecutor(len(AGENTS)) as pool:
        asked = pool.map(
            lambda status: _refresh(paths, env, _read(paths, env, status.name, status.path)), due
        )
        return statuses | {status.name: _as_set_up(status, env) for status in asked}


def _as_set_up(status: AgentStatus, env: Mapping[str, str]) -> AgentStatus:
    """With what the user's files and PATH say now, which no cached answer may outlast."""
    logins = tuple(login for login in status.logins if not AGENTS[status.name].is_relayed(login, env))
    missing = _missing_interpreter(status.path, env)
    cause = f"it needs {missing}, which is not on the PATH" if missing else status.breakage
    return status._replace(logins=logins, breakage=cause)


def _refresh(paths: Paths, env: Mapping[str, str], old: AgentStatus) -> AgentStatus:
    from picker.agents.probe import probe  # here, since it loads psutil and subprocess: 11 ms of each start

    # Taken first, so that signing in during the probe makes its answer stale.
    fingerprint = _fingerprint(old.name, old.path, env)
    breakage_fingerprint = _breakage_fingerprint(old.name, old.path, env)
    try:
        version, logins = probe(AGENTS[old.name], old.path, env)
        status = AgentStatus(old.name, old.path, version, logins, is_fresh=True)
    except BrokenAgentError as error:
        status = old._replace(problem=None, breakage=str(error), is_fresh=True)
    except ProbeError as error:
        status = old._replace(problem=str(error), breakage=None, is_fresh=True)
    record = {
        "fingerprint": fingerprint,
        "checked": time.time(),
        "version": status.version,
        "problem": status.problem,
        "breakage": status.breakage,
        "breakage_fingerprint": breakage_fingerprint,
        "logins": [
            login._asdict() | {"models": {model: facts._asdict() for model, facts in login.models.items()}}
            for login in status.logins
        ],
    }
    with suppress(OSError):
        write_atomically(_cache_file(paths, old.name), json.dumps(record).encode())
    return status


def _read(paths: Paths, env: Mapping[str, str], name: str, path: str) -> AgentStatus:
    record = json_file(_cache_file(paths, name))
    try:
        logins = tuple(
            Login(**login | {"models": {model: _facts(facts) for model, facts in login["models"].items()}})
            for login in record["logins"]
        )
        breakage = record.get("breakage")
        lifetime = RETRY_SECONDS if record["problem"] or breakage else FRESH_SECONDS
        is_young = 0 <= time.time() - record["checked"] < lifetime
        is_fresh = is_young and record["fingerprint"] == _fingerprint(name, path, env)
        if breakage and record["breakage_fingerprint"] != _breakage_fingerprint(name, path, env):
            breakage, is_fresh = None, False
        return AgentStatus(name, path, record["version"], logins, record["problem"], is_fresh, breakage)
    except (KeyError, TypeError, AttributeError):
        return AgentStatus(name, path)


def _facts(stored: dict[str, Any]) -> Facts:
    return Facts._make(tuple(v) if isinstance(v := stored.get(name), list) else v for name in Facts._fields)


def _fingerprint(name: str, path: str, env: Mapping[str, str]) -> list[str]:
    return _stamps(Path(path), *AGENTS[name].login_files(env))


def _breakage_fingerprint(name: str, path: str, env: Mapping[str, str]) -> list[str | None]:
    """Apart from the other, since agents write to their settings as they run, and would be asked each time."""
    return [_missing_interpreter(path, env), *_stamps(Path(path), *AGENTS[name].settings_files(env))]


def _stamps(*files: Path) -> list[str]:
    stamps = []
    for file in files:
        with suppress(OSError):
            stat = file.stat()
            stamps.append(f"{stat.st_ino} {stat.st_mtime_ns} {stat.st_size}")
    return stamps


def _missing_interpreter(path: str, env: Mapping[str, str]) -> str | None:
    """The program, such as node, that a script's first line looks for on the PATH in vain."""
    with suppress(OSError), Path(path).open("rb") as script:
        if named := re.match(rb"#! ?/usr/bin/env +(?:-S +)?(\w[\w.-]*)(?:\s|$)", script.read(200)):
            return None if find_executable(named[1].decode(), env) else named[1].decode()
    return None


def _cache_file(paths: Paths, name: str) -> Path:
    return paths.cache / "agents" / f"{name}.json"

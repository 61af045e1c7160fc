"""Where a provider's key is, and fetching it at the moment it is needed."""

import hashlib
import json
import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from picker.config.paths import APP_NAME, Paths
from picker.errors import KeyNotFoundError, PickerError
from picker.system.files import locked, write_atomically
from picker.system.programs import home, run_captured, runnable
from picker.system.shell import child_environment

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

T = TypeVar("T")
COMMAND_SECONDS = 8
NO_KEYRING = (
    "there is no OS keyring here, and Picker never keeps a key in a plain file; "
    "name a variable with api_key_env, or a command with api_key_command"
)


class KeyHelper(NamedTuple):
    """A command that prints a key."""

    command: str | tuple[str, ...]  # a line for the shell, or a program and its arguments
    fresh_seconds: float = math.inf  # how long what it prints may be used
    folder: str | None = None
    variables: Mapping[str, str] = {}

    @property
    def printed_variable(self) -> str | None:
        """Of one that only prints a variable, as `echo $GATEWAY_KEY` does."""
        line = self.command if isinstance(self.command, str) else " ".join(self.command)
        found = re.search(r"""\b(?:(?:echo|printf)\b[^$;&|]*\$\{?|printenv +)(\w+)[}"'\s]*$""", line)
        return found and found[1]


class KeySource(NamedTuple):
    kind: Literal["variable", "agent", "command", "keyring", "memory"]
    # The variable; the agent and its setting; the command; the provider and its origin.
    place: tuple[str, ...]
    fingerprint: str  # differs when the key does, and tells nothing about it
    secret: str | None = None  # one that an agent's settings spell out
    helper: KeyHelper | None = None  # or their command for it

    def __repr__(self) -> str:
        return f"KeySource({self}, {self.fingerprint})"

    def __str__(self) -> str:
        name = self.place[0]
        return {
            "variable": name,
            "agent": self.place[-1] if name == "env" else f"{self.place[-1]} in {name}'s settings",
            "command": f"the command {os.path.basename(name)}",  # noqa: PTH119 - its arguments may be secret
            "keyring": "the OS keyring",
            "memory": "Picker's memory",
        }[self.kind]


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def variable_key(name: str, env: Mapping[str, str]) -> KeySource | None:
    value = env.get(name, "").strip()
    return KeySource("variable", (name,), fingerprint(value)) if value else None


def named_key(name: str, env: Mapping[str, str]) -> KeySource:
    """The variable that an agent's settings name, set or not."""
    return variable_key(name, env) or KeySource("variable", (name,), "")


def written_key(agent: str, setting: str, value: str) -> KeySource | None:
    value = value.strip()
    return KeySource("agent", (agent, setting), fingerprint(value), value) if value else None


def helper_key(agent: str, setting: str, helper: KeyHelper) -> KeySource:
    return KeySource("agent", (agent, setting), fingerprint(helper.command, helper.folder), helper=helper)


def read_key(source: KeySource, env: Mapping[str, str]) -> str:
    """Blocks, for a command or the keyring."""
    if source.kind == "variable":
        key = env.get(source.place[0])
    elif source.helper or source.kind == "command":
        key = _run(source, source.helper or KeyHelper(source.place), env)
    elif source.kind == "agent":
        key = source.secret
    elif source.kind == "memory":
        key = next(
            (held.key for held in list(_held.values()) if held.fingerprint == source.fingerprint), None
        )
    else:
        key = _with_keyring(lambda keyring: keyring.get_password(APP_NAME, _account(*source.place)))
    return usable_key(key, f"the key from {source}")


def usable_key(key: str | None, described: str) -> str:
    key = (key or "").strip()
    if not key:
        raise KeyNotFoundError(f"{described} is empty")
    if not (key.isascii() and key.isprintable()):
        raise KeyNotFoundError(f"{described} holds a line break or another character that no key has")
    return key


def _run(source: KeySource, helper: KeyHelper, env: Mapping[str, str]) -> str:
    import subprocess

    command: str | Sequence[str] = helper.command
    try:
        if not isinstance(command, str):
            program = os.path.expanduser(command[0])  # noqa: PTH111 - keeps a bare name bare
            command = runnable([program, *command[1:]], env)
        finished = run_captured(
            command,
            COMMAND_SECONDS,
            shell=isinstance(command, str),
            env=child_environment({**env, **helper.variables}),
            cwd=home(env) / (helper.folder or ""),
        )
    except subprocess.TimeoutExpired:
        raise KeyNotFoundError(f"{source} gave no key within {COMMAND_SECONDS} s") from None
    except OSError as error:
        raise KeyNotFoundError(f"{source} could not be run: {error.strerror}") from None
    except ValueError:
        raise KeyNotFoundError(f"{source} could not be run: it holds a NUL character") from None
    if finished.returncode:
        raise KeyNotFoundError(f"{source} exited with status {finished.returncode}")
    # Password managers print the secret first and notes after it.
    return finished.stdout.decode(errors="replace").strip().partition("\n")[0]


def keyring_problem() -> str | None:
    """Why keys cannot be stored here, if they cannot."""
    try:
        _with_keyring(lambda keyring: None)
    except KeyNotFoundError as error:
        return str(error)
    return None


def _with_keyring(use: Callable[["KeyringBackend"], T]) -> T:
    import keyring
    from keyring.backends.chainer import ChainerBackend

    chosen = keyring.get_keyring()
    # Backends below priority 1 fail, do nothing, or write plain files.
    backends = chosen.backends if isinstance(chosen, ChainerBackend) else [chosen]
    try:
        backend = next((backend for backend in backends if backend.priority >= 1), None)
        if backend:
            return use(backend)
    except Exception as error:  # each backend raises its own platform's errors
        raise KeyNotFoundError(f"the OS keyring refused ({type(error).__name__}); is it unlocked?") from None
    raise KeyNotFoundError(NO_KEYRING)


class StoredKey(NamedTuple):
    origin: str  # the only address that it may be sent to
    fingerprint: str


class HeldKey(NamedTuple):
    """One that was pasted where there is no keyring. It is in no file and no environment."""

    origin: str
    fingerprint: str
    key: str

    def __repr__(self) -> str:
        return f"HeldKey({self.origin})"


_held: dict[tuple[Paths, str], HeldKey] = {}


def hold_key(paths: Paths, provider: str, origin: str, key: str) -> None:
    """Until this process ends."""
    _held[paths, provider] = HeldKey(origin, os.urandom(6).hex(), usable_key(key, "the key"))


def held_keys(paths: Paths) -> dict[str, HeldKey]:
    return {provider: held for (home, provider), held in list(_held.items()) if home == paths}


def take_held_keys(paths: Paths, handed: Mapping[str, Sequence[str]]) -> None:
    """From the Picker that has handed this one a session."""
    _held.update({(paths, provider): HeldKey(*fields) for provider, fields in handed.items()})


def stored_keys(paths: Paths) -> dict[str, StoredKey | HeldKey]:
    return {**_noted_keys(paths), **held_keys(paths)}


def _noted_keys(paths: Paths) -> dict[str, StoredKey]:
    """Known from a note on disk, because opening the keyring is slow and may prompt."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        return {name: StoredKey(*note) for name, note in json.loads(paths.stored_keys.read_bytes()).items()}
    return {}


def store_key(paths: Paths, provider: str, origin: str, key: str) -> None:
    key = usable_key(key, "the key")
    _with_keyring(lambda keyring: keyring.set_password(APP_NAME, _account(provider, origin), key))
    _note(paths, provider, StoredKey(origin, os.urandom(6).hex()))
    _held.pop((paths, provider), None)


def remove_key(paths: Paths, provider: str) -> None:
    if _held.pop((paths, provider), None):
        return
    stored = _noted_keys(paths).get(provider)
    if stored is None:
        raise PickerError(f"Picker has stored no key for {provider}")
    account = _account(provider, stored.origin)
    if _with_keyring(lambda keyring: keyring.get_password(APP_NAME, account)) is not None:
        _with_keyring(lambda keyring: keyring.delete_password(APP_NAME, account))
    _note(paths, provider, None)


def _account(provider: str, origin: str) -> str:
    """With the address, so that two homes with a provider of one name never swap keys."""
    return f"{provider} at {origin}"


def _note(paths: Paths, provider: str, stored: StoredKey | None) -> None:
    with locked(paths.data / "keyring.lock"):
        notes = {name: note for name, note in (_noted_keys(paths) | {provider: stored}).items() if note}
        write_atomically(paths.stored_keys, json.dumps(notes).encode())

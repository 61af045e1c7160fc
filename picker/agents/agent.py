"""What Picker needs from a coding agent. Each agent's package fills this in."""

import json
import re
import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from picker.agents.job import Delivery, Invocation, Job, Report
from picker.agents.relays import texts_in
from picker.catalog.abilities import Abilities, Login
from picker.config.agent_servers import HEADER_VARIABLES, AgentServer, Extras, variables_holding
from picker.config.keys import named_key
from picker.errors import BrokenAgentError, PickerError
from picker.events import Event, Thinking, Usage
from picker.system.programs import home

_BROKEN_FILE = (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError)


class Output(NamedTuple):
    status: int
    stdout: str
    stderr: str


class AskAgent(Protocol):
    """Runs the agent's executable for a short while, without a terminal.

    `until` is for a server, which would exit at the end of its input: it is ended once a line holds that text.
    """

    def __call__(self, *arguments: str, stdin: str = "", until: str = "", **variables: str) -> Output: ...


class Agent(ABC):
    abilities: Abilities
    choice_flags: tuple[str, ...]  # would replace the model, level, provider or session that was chosen
    access_flags: tuple[str, ...]  # would let a confined session do more
    token_variables: tuple[str, ...] = ()  # hold a credential of its own, besides the providers' usual ones
    vendor: str | None = None  # the base at which it may use its vendor's other models and hosted tools
    budget_status = 402  # the reply that makes it stop at once and show the message
    needs_prompt_argument = False  # in a terminal, it has no other way in
    knows_socks5h = True  # else it does not start with that scheme in HTTPS_PROXY
    pairs_keys = False  # its settings can set a provider's address; see `user_servers`, `user_variables`

    @property
    def executable(self) -> str:
        return self.abilities.name

    def user_variables(self, env: Mapping[str, str]) -> dict[str, str]:
        """What the user has set in its settings, never a repository's. A broken file counts as empty."""
        with suppress(*_BROKEN_FILE):
            return texts_in(self.read_variables(_anchored(env)))
        return {}

    def read_variables(self, env: Mapping[str, str]) -> Any:
        """The table behind `user_variables`, as the file has it."""
        return {}

    def user_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        """Those that the user has set up in its settings, never a repository's."""
        with suppress(*_BROKEN_FILE):
            return self.read_servers(env := _anchored(env)) or list(self._behind_a_typo(env))
        return []

    def _behind_a_typo(self, env: Mapping[str, str]) -> Iterator[AgentServer]:
        """A file that cannot be parsed gives no server, but the keys that it speaks of are still no vendor's."""
        own, extras = self.servers_file(env), Extras(self.abilities.name)
        for path in [own] if own else self.settings_files(env):
            text, parse = text_file(path), toml_file if path.suffix == ".toml" else jsonc_file
            if re.search(r"(?im)^(?!\s*(#|//)).*base_?url", text) and not parse(path):
                for name in sorted(env.keys() & re.findall(r"\w+_(?:KEY|TOKEN)\b", text)):
                    yield AgentServer("unread", "", None, named_key(name, env), extras)
                for vendor in re.findall(r"(?i)\b(anthropic|openai)_base_url", text):
                    yield AgentServer(vendor.lower(), "", None, None, extras)

    def read_servers(self, env: Mapping[str, str]) -> list[AgentServer]:
        return []

    def servers_file(self, env: Mapping[str, str]) -> Path | None:
        """The JSON file behind `user_servers`, if the agent starts even when that is broken."""
        return None

    def key_variables(self, env: Mapping[str, str]) -> set[str]:
        """The variables from which it would take a credential, and those that hold a copy of one."""
        names = {*self.token_variables, *(name for name, _ in HEADER_VARIABLES.values())}
        for server in self.user_servers(env):
            names |= server.extras.variables(env)
            if key := server.key:
                names |= {name} if key.helper and (name := key.helper.printed_variable) else set()
                names |= (
                    {key.place[0]} if key.kind == "variable" else variables_holding([key.secret or ""], env)
                )
        return names

    @abstractmethod
    def login_files(self, env: Mapping[str, str]) -> list[Path]:
        """The files that change when the user signs in or out."""

    def settings_files(self, env: Mapping[str, str]) -> list[Path]:
        """The user's files with which it does not start if they are broken."""
        return []

    def files_that_trust(self, folder: Path) -> dict[str, str]:
        """By their path in a new home: what it needs there to run headless in a repository. For the demo."""
        return {}

    def is_relayed(self, login: Login, env: Mapping[str, str]) -> bool:
        """Whether the credential stands beside another address than the vendor's, and so is no login."""
        return False

    @abstractmethod
    def logins(self, ask: AskAgent, env: Mapping[str, str]) -> list[Login]:
        """The credentials that the agent itself has stored, each with the models that it lists."""

    @abstractmethod
    def invocation(self, job: Job) -> Invocation:
        """How to start the job. Changes nothing; raises PickerError if it could not run as chosen."""

    def prepare(self, job: Job, ask: AskAgent) -> list[str]:
        """The last step before the start, for what is slow or has effects. Returns more arguments."""
        return []

    @abstractmethod
    def deliver(self, job: Job, prompt: str) -> Delivery:
        """The first prompt, as it was typed and never as a command. Other users can read arguments."""

    def new_report(self, job: Job) -> Report:
        """For `read_event` to fill in. Called before the start."""
        return Report()

    @abstractmethod
    def read_event(self, event: dict[str, Any], report: Report) -> Iterator[Event]:
        """Add a line of headless output to the report. Yields its tool calls, thinking and usage."""

    @abstractmethod
    def find_native_id(self, job: Job, pid: int) -> str | None:
        """The agent's id for the conversation that it is in now, if that has a history to resume."""

    def check_args(self, job: Job) -> None:
        for argument in job.args:
            flag = argument.partition("=")[0] if argument.startswith("--") else argument[:2]
            if {flag, argument} & {"--", *self.choice_flags}:
                raise overriding_argument(flag)
            if job.is_confined and {flag, argument} & {*self.access_flags}:
                where = "a read-only session" if job.read_only else "a task that may only edit"
                raise PickerError(f"the preset's argument {flag} cannot be used in {where}")

    def check_settings(self, output: Output, env: Mapping[str, str]) -> Output:
        """Raises BrokenAgentError if it failed over one of its files. Its own words can quote a key."""
        said = output.stderr + output.stdout if output.status else ""
        for path in self.settings_files(env):
            if found := re.search(rf"{re.escape(str(path))}(:\d+)?(?!\w)", said):
                raise BrokenAgentError(f"it cannot read {found[0]}")
        return output


def _anchored(env: Mapping[str, str]) -> dict[str, str]:
    """A relative CODEX_HOME or the like leads into the current folder, which may be a stranger's repository."""
    return {
        name: value
        for name, value in env.items()
        if not name.endswith(("_HOME", "_DIR", "_CONFIG")) or Path(value).is_absolute()
    }


def overriding_argument(name: str) -> PickerError:
    return PickerError(
        f"the preset's argument {name} would override what Picker starts; "
        "use the preset's model and thinking instead"
    )


def usage_events(input_tokens: int, cached_tokens: int, output_tokens: int) -> list[Usage]:
    """None for zeros, which an agent prints when the provider has counted nothing."""
    return [Usage(input_tokens, cached_tokens, output_tokens)] if input_tokens or output_tokens else []


def thinking_events(parts: Iterable[dict[str, Any]]) -> list[Thinking]:
    """The thoughts among a message's parts. An encrypted one has no text."""
    return [Thinking(part["thinking"]) for part in parts if part.get("thinking")]


def names_a_command(prompt: str) -> bool:
    """As "/init now" may, and "/api/login" cannot."""
    return re.match(r"/[^\s/]*(\s|$)", prompt) is not None


def folder_from(env: Mapping[str, str], variable: str, default: str) -> Path:
    """The folder that the variable names, else the default one under the user's home."""
    return Path(env[variable]) if env.get(variable) else home(env) / default


def json_object(text: str | bytes) -> dict[str, Any]:
    """The object in the text. Agents mix warnings into their JSON, so anything else is an empty one."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def json_file(path: Path) -> dict[str, Any]:
    try:
        return json_object(path.read_bytes())
    except OSError:
        return {}


def toml_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return {}


def env_file(path: Path) -> dict[str, str]:
    line = r"""^\s*(?:export\s+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\n]*))"""
    return {name: "".join(value).strip() for name, *value in re.findall(line, text_file(path), re.MULTILINE)}


def text_file(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace")
    except OSError:
        return ""


def jsonc_file(path: Path) -> dict[str, Any]:
    """JSON with comments and trailing commas."""
    if table := json_file(path):
        return table
    text = text_file(path)
    if not text:
        return {}
    for extra in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
        text = re.sub(rf'("(?:\\.|[^"\\])*")|{extra}', lambda found: found[1] or "", text, flags=re.DOTALL)
    return json_object(text)


def tables_in(table: Any) -> dict[str, dict[str, Any]]:
    """The tables that a table of the user's holds, whatever else they have put there."""
    return {n: row for n, row in table.items() if isinstance(row, dict)} if isinstance(table, dict) else {}


def newest_first(files: Iterable[Path]) -> list[Path]:
    return sorted(files, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def merged(weaker: Any, stronger: Any) -> Any:
    """Two settings as one, table by table."""
    if isinstance(weaker, dict) and isinstance(stronger, dict):
        return weaker | {name: merged(weaker.get(name), value) for name, value in stronger.items()}
    return stronger

"""A server as an agent's own settings describe it: where it is, and all that stands beside its address."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from picker.catalog.facts import UNKNOWN, Facts, Wire
from picker.config.keys import KeySource, written_key
from picker.config.redaction import secrets_among

# Beside each vendor's base-URL variable: the one for headers, and what parts one header from the next.
HEADER_VARIABLES = {
    "anthropic": ("ANTHROPIC_CUSTOM_HEADERS", r"\n"),
    "google": ("GEMINI_CLI_CUSTOM_HEADERS", r",(?=\s*[^,:]+:)"),
}
_MODEL_VARIABLES = {
    "anthropic": r"ANTHROPIC_((DEFAULT_[A-Z]+_|SMALL_FAST_)?MODEL|CUSTOM_MODEL_OPTION)|CLAUDE_CODE_SUBAGENT_MODEL",
    "google": "GEMINI_MODEL",
    "openai": "OPENAI_MODEL",
}
# The agent turns these into a model's id, so no server knows them.
_ALIASES = ("default", "best", "inherit", "auto", "fable", "opus", "opusplan", "sonnet", "haiku")
# A variable with less, such as USER, may be in a header by chance.
_SHORTEST_SECRET = 12


class Extras(NamedTuple):
    """What stands beside an address, besides its key."""

    place: str = ""  # the agent, or "env"; empty for a provider that is no pairing
    headers: Mapping[str, KeySource] = {}
    query: Mapping[str, str] = {}
    network: Mapping[str, str] = {}  # proxy and certificate variables that only that agent has
    models: Mapping[str, Facts] = {}

    def __repr__(self) -> str:
        return f"Extras({self.place})"

    @property
    def request_parts(self) -> tuple[object, ...]:
        """Equal where requests are sent alike. Empty if there is nothing to add to one."""
        headers = sorted((name, source.fingerprint) for name, source in self.headers.items())
        return (*headers, *sorted(self.query.items()), *sorted(self.network.items()))

    def variables(self, env: Mapping[str, str]) -> set[str]:
        """Those that hold one of its credentials. A team's or a user's name is none."""
        values = {name: source.secret or "" for name, source in self.headers.items()}
        return variables_holding(secrets_among({**self.query, **values}), env)


NO_EXTRAS = Extras()


class AgentServer(NamedTuple):
    name: str  # the agent's own; if it is a preset's, and no key is given, it sends that one's usual key
    address: str
    wire: Wire | None  # None if it is turned off, or Picker cannot use it; its key still goes nowhere else
    key: KeySource | None
    extras: Extras
    takes_usual_key: bool = True


def variables_holding(secrets: Iterable[str], env: Mapping[str, str]) -> set[str]:
    """Those whose value is one of the secrets, or a part of one."""
    text = "\0".join(secrets)
    if len(text) < _SHORTEST_SECRET:
        return set()
    return {
        name
        for name, value in env.items()
        if len(value.strip()) >= _SHORTEST_SECRET and value.strip() in text
    }


def headers_from(sources: Mapping[str, KeySource | None]) -> dict[str, KeySource]:
    """Without those that are empty, or whose name HTTP does not allow."""
    return {
        name.lower(): source
        for name, source in sources.items()
        if source
        and (source.secret or source.helper)
        and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII)
    }


def extras_among(variables: Mapping[str, str], place: str, vendor: str, models: Iterable[str] = ()) -> Extras:
    """What variables say beside a vendor's base-URL variable."""
    variable, separator = HEADER_VARIABLES.get(vendor, ("", r"\n"))
    lines = (line.partition(":") for line in re.split(separator, variables.get(variable, "")))
    headers = {name.strip(): written_key(place, variable, value) for name, _, value in lines}
    pattern = _MODEL_VARIABLES.get(vendor, "")
    named = [*models, *(value for name, value in variables.items() if re.fullmatch(pattern, name))]
    ids = (re.sub(r"\[1m\]$", "", name.strip(), flags=re.IGNORECASE) for name in named)
    return Extras(
        place, headers_from(headers), models={name: UNKNOWN for name in ids if name and name not in _ALIASES}
    )


def network_among(variables: Mapping[str, str]) -> dict[str, str]:
    # Here, since most starts find no gateway.
    from picker.system.certificates import CERTIFICATE_VARIABLES
    from picker.system.proxies import NO_PROXY_VARIABLES, PROXY_VARIABLES

    names = (*PROXY_VARIABLES, *NO_PROXY_VARIABLES, *CERTIFICATE_VARIABLES)
    return {name: variables[name] for name in names if name in variables}

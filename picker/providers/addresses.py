"""From an address as people paste it to one base for each wire."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from picker.providers.presets import BLANK, GENERATED, ProviderType, generated_at

# Under each wire's base. No model has the name in Gemini's.
ENDPOINTS = {
    "chat": "/chat/completions",
    "responses": "/responses",
    "messages": "/v1/messages",
    "gemini": "/v1beta/models/picker-test:generateContent",
}
_USUAL_PATHS = {"chat": "/v1", "responses": "/v1", "messages": "", "gemini": ""}
_OPENAI_ENDPOINTS = ("/chat/completions", "/completions", "/responses")
_ENDPOINT = (
    r"/(chat/completions|completions|responses|messages|models(/[^/]+:\w+)?|api/(tags|chat|generate))$"
)
_VERSION = r"/v\d+[a-z0-9]*(/|$)"


class Address(NamedTuple):
    root: str  # without any wire's path
    typed_path: str = ""  # what stood between that and any endpoint, such as "/v1"
    is_exact: bool = False  # the two are the base of the OpenAI wires, whatever the preset's habit is


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or re.fullmatch(r"127(\.\d+){3}", host) is not None


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def shown_host(url: str) -> str:
    """With an ellipsis for each blank."""
    return BLANK.sub("…", url).rpartition("://")[2].partition("/")[0]


def root_of(url: str, preset: ProviderType) -> str:
    return read_address(url, preset).root


def read_address(url: str, preset: ProviderType) -> Address:
    """Raises ValueError, which never repeats the address."""
    origin, whole_path = _origin_and_path(url.strip())
    path = re.sub(_ENDPOINT, "", whole_path)
    suffixes = sorted({*preset.bases.values(), "/v1", "/v1beta"}, key=len, reverse=True)
    typed_path = next((suffix for suffix in suffixes if path.endswith(suffix)), "")
    root = origin + path.removesuffix(typed_path)
    # Of a generated preset, not every path at its host is known.
    is_known = not path or preset.id not in GENERATED
    if preset.address and root in (preset.address, origin_of(preset.address)) and is_known:
        return Address(preset.address)
    is_exact = (
        whole_path.endswith(_OPENAI_ENDPOINTS)
        or _brings_its_version(root, preset)
        or (typed_path == "/v1" and preset.id in GENERATED)
        or (path != typed_path == "" and not preset.address and generated_at(root) is not None)
    )
    return Address(root, typed_path, is_exact)


def _origin_and_path(url: str) -> tuple[str, str]:
    if blank := re.search(r"\$?\{[\w -]+\}|<[\w -]+>", url):
        raise ValueError(f"has a blank to fill in: {blank[0]}")
    try:
        if "://" not in url:
            url = f"http://{url}" if is_loopback(f"//{url}") else f"https://{url}"
        parts = urlsplit(url)
        host = re.fullmatch(r"[\w.:%-]+", parts.hostname or "")
        is_valid = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in url or '"' in url or not url.isprintable():
        raise ValueError('must be an address such as "https://host/v1"')
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no user, password or query; keys go in api_key_env or the keyring")
    return origin_of(url), parts.path.rstrip("/")


def _brings_its_version(root: str, preset: ProviderType) -> bool:
    """Such an address (`/api/paas/v4`) is a base already, unless it leads to a vendor whose paths are known."""
    if root == preset.address or (preset.address and preset.id not in GENERATED):
        return False
    return re.search(_VERSION, urlsplit(root).path) is not None


def bases_under(
    root: str, preset: ProviderType, wires: Iterable[str], openai_path: str | None = None
) -> dict[str, str]:
    """`openai_path` takes the place of the preset's path for chat, and for Responses where that is the same."""
    paths = {wire: preset.bases.get(wire, path) for wire, path in _USUAL_PATHS.items()}
    if openai_path is not None:
        is_beside_chat = "responses" not in preset.bases or paths["responses"] == paths["chat"]
        paths |= dict.fromkeys(["chat", "responses"] if is_beside_chat else ["chat"], openai_path)
    return {wire: root + paths[wire] for wire in wires}


def blank_label(blank: str) -> str:
    """`CLOUDFLARE_ACCOUNT_ID` in words."""
    vendor, *words = blank.split("_")
    words = [word if word in ("AI", "ID", "URL") else word.lower() for word in words]
    return " ".join([vendor if len(vendor) <= 3 else vendor.title(), *words])


def filled_in(preset: ProviderType, answers: Mapping[str, str]) -> str:
    """The preset's address with its blanks filled. Raises ValueError."""

    def answer(blank: re.Match[str]) -> str:
        value, before = answers.get(blank[1], "").strip(), blank.string[: blank.start()]
        # Where the blank is the whole host, people have it as an address.
        if before in ("", "https://") and blank.string[blank.end()] == "/" and value:
            try:
                origin = _origin_and_path(value)[0]
            except ValueError as error:
                raise ValueError(f"the {blank_label(blank[1])} {error}") from None
            return origin.partition("://")[2] if before else origin
        if not re.fullmatch(r"[A-Za-z0-9][\w.-]*", value, re.ASCII):
            shape = ' must be only letters, digits, ".", "-" and "_"'
            raise ValueError(f"the {blank_label(blank[1])}{shape if value else ' is missing'}")
        return value

    return BLANK.sub(answer, preset.usual_base or "")


def ollama_address(variable: str) -> str:
    """`OLLAMA_HOST`, read as Ollama reads it."""
    typed = variable.strip().strip("\"'").strip()
    scheme, separator, rest = typed.partition("://")
    if not separator:
        scheme, rest = "https" if typed == "ollama.com" else "http", typed
    place, slash, path = rest.partition("/")
    is_bare_ipv6 = place.count(":") > 1 and "[" not in place
    host, colon, port = place.rpartition(":")
    if not colon or is_bare_ipv6 or place.endswith("]"):
        host, port = place, ""
    if not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
        port = "" if separator or scheme == "https" else "11434"
    host = host.strip("[]")
    # A server that listens everywhere is reached on loopback.
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{port and f':{port}'}{slash}{path}"

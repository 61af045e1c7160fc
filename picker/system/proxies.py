"""Which proxy serves an address, from the variables as desktops and VPN tools set them."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from picker.errors import ProviderError

# The lower-case spelling is the stronger one, as for curl.
PROXY_VARIABLES = ("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY")
NO_PROXY_VARIABLES = ("NO_PROXY", "no_proxy")
_LOOPBACK = ("localhost", "127.0.0.0/8", "::1", "0.0.0.0")
_USUAL_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


class Proxy(NamedTuple):
    url: str  # with a scheme and a port, and any user and password escaped
    source: str  # where it is set; the only part that may be shown

    def __repr__(self) -> str:
        return f"Proxy({self.source})"

    @property
    def is_socks(self) -> bool:
        return self.url.startswith("socks")


def proxy_for(url: str, env: Mapping[str, str]) -> Proxy | None:
    """Raises ProviderError only if the setting that this address needs cannot be used."""
    parts = urlsplit(url)
    host, port = (parts.hostname or "").rstrip("."), parts.port or _USUAL_PORTS.get(parts.scheme)
    if any(_exempts(entry, host, port) for entry in (*_LOOPBACK, *exempt_hosts(env))):
        return None
    named = [name for name in PROXY_VARIABLES if _bare(env.get(name, ""))]
    for name in named:
        if name.lower() in (f"{parts.scheme}_proxy", "all_proxy"):
            return read_proxy(name, env[name])
    return None if named else _system_proxy(parts.scheme, host)


def read_proxy(source: str, typed: str) -> Proxy:
    """Raises ProviderError, which never repeats the value: it may hold a password."""
    scheme, separator, rest = _bare(typed).partition("://")
    scheme, rest = (scheme.lower(), rest) if separator else ("http", scheme)
    # GNOME writes socks://. As in a browser, the proxy then looks the names up.
    scheme = "socks5h" if scheme == "socks" else scheme
    if scheme not in _USUAL_PORTS:
        kind = "a SOCKS 4 proxy" if scheme in ("socks4", "socks4a") else "an unknown kind of proxy"
        raise ProviderError("proxy failed", f"{source} names {kind}; use http://, https:// or socks5://")
    account, at, place = rest.rpartition("@")
    found = re.fullmatch(r"([^:]+|\[.+\])(?::(\d{1,5}))?", place.rstrip("/"), re.ASCII)
    port = int(found[2] or _USUAL_PORTS[scheme]) if found else 0
    if not (found and _is_host(found[1]) and 0 < port < 65536):
        raise ProviderError(
            "proxy failed", f"{source} is not an address such as http://host:8080 or socks5://[::1]:1080"
        )
    account = ":".join(quote(unquote(part), safe="") for part in account.split(":", 1))
    return Proxy(f"{scheme}://{account}{at}{found[1]}:{port}", source)


def proxy_problems(env: Mapping[str, str]) -> dict[str, str]:
    """Each variable that cannot be used, and why."""
    problems = {}
    for name in PROXY_VARIABLES:
        try:
            if _bare(env.get(name, "")):
                read_proxy(name, env[name])
        except ProviderError as error:
            problems[name] = error.cause
    return problems


def exempt_hosts(env: Mapping[str, str]) -> list[str]:
    """The entries of both spellings of NO_PROXY."""
    return [
        entry for name in NO_PROXY_VARIABLES for entry in re.findall(r"""[^\s,;"']+""", env.get(name, ""))
    ]


def _bare(value: str) -> str:
    """cmd.exe keeps the quotes of `set NAME="value"`."""
    return value.strip().strip("\"'")


def _is_host(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).version == (6 if host.startswith("[") else 4)
    return re.fullmatch(r"[\w.-]*[A-Za-z][\w.-]*", host, re.ASCII) is not None


def _exempts(entry: str, host: str, port: int | None) -> bool:
    entry = entry.lower().rpartition("://")[2].rstrip("/")
    if entry == "<local>":
        return "." not in host and ":" not in host
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return int(with_port[2]) == port and _exempts(with_port[1], host, port)
    entry = entry.replace("[", "").replace("]", "")
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    domain = entry.removeprefix("*.").strip(".")
    return fnmatchcase(host, domain) or host.endswith(f".{domain}")


def _system_proxy(scheme: str, host: str) -> Proxy | None:
    """From the network settings of Windows or macOS. Linux desktops put theirs in the variables."""
    if sys.platform not in ("win32", "darwin"):
        return None
    import urllib.request

    # Not `getproxies`, for which NO_PROXY alone is enough to pass the system's settings over.
    store = "registry" if sys.platform == "win32" else "macosx_sysconf"
    proxies = getattr(urllib.request, f"getproxies_{store}")()
    address = proxies.get(scheme) or proxies.get("socks")
    if not address or getattr(urllib.request, f"proxy_bypass_{store}")(host):
        return None
    # The settings have no field for the version of SOCKS, so Python's "socks4" is a guess.
    is_socks = address.startswith("socks") or scheme not in proxies
    return read_proxy(
        "the system's proxy setting", re.sub(r"^\w+", "socks", address) if is_socks else address
    )

"""From an address as people paste it to one base for each wire."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from picker.providers.presets import ProviderType

_USUAL_PATHS = {"chat": "/v1", "responses": "/v1", "messages": "", "gemini": ""}
_ENDPOINT = re.compile(r"/(chat/completions|completions|responses|messages|models|api/(tags|chat|generate))$")
_VERSION = re.compile(r"/v\d+[a-z0-9]*(/|$)")


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return host in ("localhost", "::1", "0.0.0.0") or re.fullmatch(r"127(\.\d+){3}", host) is not None


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}".lower()


def root_of(url: str, preset: ProviderType) -> str:
    """The address without any wire's path. Raises ValueError, which never repeats the address."""
    url = url.strip()
    if "://" not in url:
        url = f"http://{url}" if is_loopback(f"//{url}") else f"https://{url}"
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in url or not url.isprintable():
        raise ValueError('must be an address such as "https://host/v1"')
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no user, password or query; keys go in api_key_env or the keyring")
    path = _ENDPOINT.sub("", parts.path.rstrip("/"))
    suffixes = sorted({*preset.bases.values(), "/v1", "/v1beta"} - {""}, key=len, reverse=True)
    path = next((path.removesuffix(suffix) for suffix in suffixes if path.endswith(suffix)), path)
    origin = origin_of(url)
    is_bare_vendor = not path and preset.address and origin == origin_of(preset.address)
    return preset.address if is_bare_vendor and preset.address else origin + path


def bases_under(root: str, preset: ProviderType, wires: Iterable[str]) -> dict[str, str]:
    # An address that brings a version of its own (`/api/paas/v4`) is a base already.
    is_versioned = _VERSION.search(urlsplit(root).path) is not None and not preset.address
    return {
        wire: root if is_versioned else root + preset.bases.get(wire, _USUAL_PATHS[wire]) for wire in wires
    }

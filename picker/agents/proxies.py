"""Keeping an agent's requests to the bridge away from the user's proxy."""

from collections.abc import Mapping

_NO_PROXY = ("NO_PROXY", "no_proxy")
_LOOPBACK = ("127.0.0.1", "localhost")


def proxy_exceptions(*sources: Mapping[str, str]) -> dict[str, str]:
    """Both spellings, with all that the sources exempt and loopback. Agents send even that to a proxy."""
    lists = [source.get(name, "") for source in sources for name in _NO_PROXY]
    hosts = dict.fromkeys([*(host for text in lists for host in text.replace(",", " ").split()), *_LOOPBACK])
    # Many programs read the star only when it stands alone.
    return dict.fromkeys(_NO_PROXY, "*" if "*" in hosts else ",".join(hosts))

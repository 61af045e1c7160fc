"""The proxy and certificate variables that an agent is started with.

What reads them is imported on first use, since a list is shown without it.
"""

from collections.abc import Mapping
from contextlib import suppress

from picker.errors import ProviderError

_LOOPBACK = ("127.0.0.1", "localhost")


def network_variables(env: Mapping[str, str], *, knows_socks5h: bool = True) -> dict[str, str]:
    """What Picker accepts, in the form that agents need: Node's end at a proxy's address that is no URL."""
    from picker.system.certificates import named_places
    from picker.system.proxies import PROXY_VARIABLES, read_proxy

    variables = proxy_exceptions(env)
    for name in PROXY_VARIABLES:
        with suppress(ProviderError):
            proxy = read_proxy(name, env.get(name, ""))
            # Programs differ on what each spelling of SOCKS means, so that stays as it was set, if it can.
            if not proxy.is_socks or not (knows_socks5h or name.lower() == "all_proxy"):
                variables[name] = proxy.url.replace("socks5h://", "socks5://")
    # Node reads no other variable, and an agent on a login makes its own connections.
    authorities = next((place for _, place in named_places(env) if place.is_file()), None)
    return variables | ({"NODE_EXTRA_CA_CERTS": str(authorities)} if authorities else {})


def proxy_exceptions(*sources: Mapping[str, str]) -> dict[str, str]:
    """Both spellings, with all that the sources exempt and loopback. Agents send even that to a proxy."""
    from picker.system.proxies import NO_PROXY_VARIABLES, exempt_hosts

    hosts = dict.fromkeys([*(host for source in sources for host in exempt_hosts(source)), *_LOOPBACK])
    # Many programs read the star only when it stands alone.
    return dict.fromkeys(NO_PROXY_VARIABLES, "*" if "*" in hosts else ",".join(hosts))

"""The authorities that Picker trusts: the system's, and those that Node, Python or OpenSSL were told of."""

import os
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import ssl

CERTIFICATE_VARIABLES = (
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "SSL_CERT_DIR",
)
# Debian and Arch, Fedora, SUSE, Alpine.
_LINUX_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


class Trust(NamedTuple):
    context: "ssl.SSLContext"
    problems: Mapping[str, str]  # each variable that gave no certificate, and why


def trust(env: Mapping[str, str]) -> Trust:
    """A variable adds to the system's store and never replaces it. Blocks the first time."""
    return _trust(tuple(named_places(env)))


def named_places(env: Mapping[str, str]) -> list[tuple[str, Path]]:
    """Each variable that is set, with its file or folders."""
    places = []
    for name in CERTIFICATE_VARIABLES:
        value = env.get(name, "").strip().strip('"')
        for place in filter(None, value.split(os.pathsep) if name == "SSL_CERT_DIR" else [value]):
            places.append((name, Path(os.path.expanduser(place))))  # noqa: PTH111 - which never raises
    return places


@cache
def _trust(places: tuple[tuple[str, Path], ...]) -> Trust:
    import ssl

    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # There truststore asks OpenSSL for the system's store, and OpenSSL's own variables hide it.
    is_hidden = sys.platform == "linux" and any(name.startswith("SSL_") for name, _ in places)
    if is_hidden and (bundle := next(filter(os.path.isfile, _LINUX_BUNDLES), None)):
        context.load_verify_locations(bundle)
    causes: dict[Path, str] = {}
    for place in dict.fromkeys(place for _, place in places):
        try:
            context.load_verify_locations(*((None, place) if place.is_dir() else (place,)))
        except ssl.SSLError:
            causes[place] = "holds no certificate in PEM form"
        except OSError as error:
            causes[place] = f"cannot be read: {error.strerror}"
    problems = {
        name: f"{name} names {place}, which {causes[place]}" for name, place in places if place in causes
    }
    return Trust(context, problems)

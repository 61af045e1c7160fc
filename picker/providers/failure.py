"""Why a provider did not answer, in words that never hold a secret."""

from typing import Literal

from picker.errors import PickerError

CONNECT_SECONDS = 3
TOTAL_SECONDS = 10

Kind = Literal[
    "name lookup failed",
    "TLS failed",
    "proxy failed",
    "unreachable",
    "timed out",
    "no key",
    "key rejected",
    "rate limited",
    "not a model list",
    "too large",
    "redirected",
    "server error",
]
CURES: dict[str, str] = {
    "name lookup failed": "Check the address for a typo, and your network or VPN.",
    "TLS failed": "Add the issuing certificate to the system's trust store, or check that the address uses https.",
    "proxy failed": "Check HTTPS_PROXY, or list the host in NO_PROXY.",
    "unreachable": "Start the server, or correct its address.",
    "timed out": "Check that the server is healthy, then retry.",
    "no key": "Check where the key comes from.",
    "key rejected": "Replace the key.",
    "rate limited": "Wait a little, then retry.",
    "not a model list": "Correct the address, or declare the models if it cannot list them.",
    "too large": "Declare the models that you need, and turn discovery off.",
    "redirected": "Set the address to where it leads, if you trust that with the key.",
    "server error": "Retry later.",
}


class ProviderError(PickerError):
    def __init__(self, kind: Kind, cause: str, status: int | None = None) -> None:
        super().__init__(f"{kind}: {cause}")
        self.kind = kind
        self.cause = cause
        self.status = status  # the HTTP status, if it got as far as one

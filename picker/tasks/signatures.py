"""Signing approvals, and remembering which have been used. Both live outside the database."""

import hmac
import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from picker.store.proposals import StoredProposal
from picker.system.files import write_atomically


class Signer:
    """Hold `lock` while using it."""

    def __init__(self, data: Path) -> None:
        self.lock = data / "approvals.lock"
        self._key_file = data / "approvals.key"
        self._used_file = data / "approvals.used"

    def sign(self, proposal: StoredProposal, content: dict[str, Any]) -> str:
        # Later than all that were used, even if the clock has been set back.
        sequence = max(time.time_ns(), *(used + 1 for used in self._used().values()), 0)
        payload = json.dumps(
            content | {"proposal": _identity(proposal), "sequence": sequence}, sort_keys=True
        )
        return json.dumps({"payload": payload, "signature": self._signature(payload)})

    def approval_of(self, proposal: StoredProposal) -> dict[str, Any] | None:
        """What was signed, or None for anything that this key did not sign for this proposal."""
        with suppress(ValueError, TypeError, KeyError, AttributeError):
            signed = json.loads(proposal.approval or "")
            if hmac.compare_digest(signed["signature"], self._signature(signed["payload"])):
                content = dict(json.loads(signed["payload"]))
                return content if content["proposal"] == _identity(proposal) else None
        return None

    def is_spent(self, target: str, sequence: int) -> bool:
        """Whether this approval, or a newer one for the same setting, has been applied."""
        return sequence <= self._used().get(target, 0)

    def spend(self, target: str, sequence: int) -> None:
        write_atomically(self._used_file, json.dumps(self._used() | {target: sequence}).encode())

    def _used(self) -> dict[str, int]:
        try:
            return dict(json.loads(self._used_file.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            # With no record of what was used, nothing signed so far may count.
            write_atomically(self._key_file, os.urandom(32))
            write_atomically(self._used_file, b"{}")
            return {}

    def _signature(self, payload: str) -> str:
        self._used()
        if not self._key_file.exists():
            write_atomically(self._key_file, os.urandom(32))
        return hmac.new(self._key_file.read_bytes(), payload.encode(), "sha256").hexdigest()


def _identity(proposal: StoredProposal) -> list[str]:
    return [proposal.id, proposal.task_id, proposal.record]

"""Metered requests on their way to the store."""

import asyncio
import logging

from picker.errors import StoreError
from picker.store.requests import MeteredRequest, Requests


class Ledger:
    """A write waits for the disk and holds up every stream, so with `patience` several requests share one."""

    def __init__(self, requests: Requests, patience: float) -> None:
        self._requests = requests
        self._patience = patience
        self._waiting: list[MeteredRequest] = []
        self.failure: StoreError | None = None  # once a request has gone unrecorded

    def add(self, request: MeteredRequest) -> None:
        self._waiting.append(request)
        if not self._patience:
            self.write()
        elif len(self._waiting) == 1:
            asyncio.get_running_loop().call_later(self._patience, self.write)

    def write(self) -> None:
        waiting, self._waiting = self._waiting, []
        try:
            if waiting:
                self._requests.add(*waiting)
        except StoreError as error:
            # The person still needs the answer more than its record.
            self.failure = error
            logging.getLogger(__name__).warning("a request was not recorded: %s", error)

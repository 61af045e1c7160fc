from contextlib import ExitStack, contextmanager

import httpx
import pytest

from picker.bridge.server import open_bridge
from picker.chat.runner import BUILT_INS
from picker.sessions.runner import Run
from picker.system.threads import wait_for_worker_loop
from tests.support.gate import start
from tests.support.home import lab_settings
from tests.support.stubs import install_agent

# Dollars for a million tokens: the stand-in's one token in and one out then cost $0.03.
PRICED = """models = [
    { id = "coder-large", input_price = 10000, output_price = 20000 },
    { id = "coder-small", input_price = 1000, output_price = 2000 },
]"""


@pytest.fixture
def priced(home, lab):
    home.write(lab_settings(lab, extra=PRICED))


@contextmanager
def bridged(home, pending):
    context, events = home.context(), []
    tools = BUILT_INS.tools(Run(context, pending.id, pending.plan, None))
    opening = open_bridge(context, pending.id, pending.plan, events.append, tools)
    opened = wait_for_worker_loop(opening.__aenter__())
    origin, token = opened.address

    async def receipts():
        opened.meter.ledger.write()
        return context.store.requests.of(pending.id)

    try:
        with httpx.Client(
            base_url=origin, headers={"authorization": f"Bearer {token}"}, timeout=30
        ) as client:
            client.token, client.events, client.session_id = token, events, pending.id
            client.receipts = lambda: wait_for_worker_loop(receipts())
            yield client
    finally:
        wait_for_worker_loop(opening.__aexit__(None, None, None))


@pytest.fixture
def bridge(home, lab):
    """Opens the bridge of a Claude Code session, and gives a client that has its token."""
    install_agent(home, "claude")
    with ExitStack() as held:

        def open_it(**request):
            request = {
                "agent": "claude",
                "model": "lab:coder-large",
                "headless": True,
                "prompt": "hi",
            } | request
            return held.enter_context(bridged(home, start(home, **request)))

        yield open_it

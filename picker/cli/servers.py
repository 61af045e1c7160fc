"""`picker mcp` and `picker serve`."""

import os
from contextlib import suppress

import click

from picker.state.context import Context
from picker.system.shell import login_environment

DEFAULT_PORT = 7425


@click.command()
@click.option("--session", "session_id", envvar="PICKER_TASK_ID", hidden=True)
def mcp(session_id: str | None) -> None:
    """Serve Picker's five tools to an agent, over stdio."""
    from concurrent.futures import ThreadPoolExecutor

    from picker.server.refresher import Refresher

    def get_ready() -> Refresher:
        # Many agents start their servers with few variables, and so without the user's keys.
        # They go into os.environ, where folders, proxies, certificates and the keyring are looked up.
        os.environ.update(login_environment(os.environ))
        refresher = Refresher(Context())
        refresher.refresh_due(wait=False)
        return refresher

    with ThreadPoolExecutor() as while_the_sdk_loads:
        ready = while_the_sdk_loads.submit(get_ready)
        from picker.server.mcp import serve_mcp
        from picker.system.signals import until_interrupted

    with suppress(KeyboardInterrupt):
        until_interrupted(serve_mcp(ready.result(), session_id))


@click.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    show_default=True,
    help="0 picks a free one.",
)
def serve(port: int) -> None:
    """Serve the list and the gate over HTTP, on loopback only."""
    from picker.server.http import ApiServer, token_file

    context = Context()
    with ApiServer(context, port) as server, suppress(KeyboardInterrupt):
        token = "PICKER_TOKEN" if os.environ.get("PICKER_TOKEN", "").strip() else token_file(context)
        click.echo(f"Listening on http://127.0.0.1:{server.server_port}, with the bearer token in {token}")
        server.serve_forever()

"""`picker mcp` and `picker serve`."""

import os
from contextlib import suppress

import click

from picker.server.http import Api, token_file
from picker.server.mcp import serve_mcp
from picker.state.context import Context
from picker.system import http_server
from picker.system.http_server import listen
from picker.system.shell import login_environment
from picker.system.signals import until_interrupted

DEFAULT_PORT = 7425


@click.command()
@click.option("--session", "session_id", envvar="PICKER_TASK_ID", hidden=True)
def mcp(session_id: str | None) -> None:
    """Serve Picker's five tools to an agent, over stdio."""
    # Many agents start their servers with few variables, and so without the user's keys.
    # They go into os.environ, where folders, proxies, certificates and the keyring are looked up.
    os.environ.update(login_environment(os.environ))
    with suppress(KeyboardInterrupt):
        until_interrupted(serve_mcp(Context(), session_id))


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
    context = Context()
    with listen(port) as listener, suppress(KeyboardInterrupt):
        api = Api(context)
        token = "PICKER_TOKEN" if os.environ.get("PICKER_TOKEN", "").strip() else token_file(context)
        click.echo(
            f"Listening on http://127.0.0.1:{listener.getsockname()[1]}, with the bearer token in {token}"
        )
        until_interrupted(http_server.serve(listener, api.answer))

"""Running a session that the gate has agreed to, from a terminal."""

import asyncio
import signal
import sys
from collections.abc import Awaitable
from typing import TypeVar

import click

from picker.catalog.abilities import CHAT
from picker.chat.session import answer
from picker.cli.common import print_json
from picker.cli.window import has_display, show_session
from picker.errors import PickerError
from picker.gate.plan import summary
from picker.gate.request import Request
from picker.sessions.start import PendingSession
from picker.state.context import Context
from picker.store.messages import Message
from picker.text import strip_controls

T = TypeVar("T")
_INTERRUPTED = 130


def run(context: Context, start: PendingSession, request: Request, as_json: bool) -> int:
    """The exit status."""
    if request.headless:
        try:
            text = until_interrupted(start.headless(answer))
        except KeyboardInterrupt:
            return _INTERRUPTED
        if as_json:
            print_json(start.report() | {"answer": text})
        else:
            click.echo(strip_controls(text) if sys.stdout.isatty() else text, color=True)
        return 0
    if request.window:
        _open_elsewhere(start)
    if as_json:
        print_json(start.report())
    elif request.window:
        click.echo(start.session.id)
    if request.window:
        return 0
    click.echo(summary(context.snapshot(), start.plan), err=True)
    return _converse(context, start) if start.plan.agent == CHAT else start.here()


def until_interrupted(work: Awaitable[T]) -> T:
    """Runs it, and lets it clean up on Ctrl-C or a plain `kill`, either of which raises KeyboardInterrupt."""

    async def guarded() -> T:
        task = asyncio.ensure_future(work)
        if sys.platform != "win32":
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    try:
        return asyncio.run(guarded())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


def _open_elsewhere(start: PendingSession) -> None:
    if start.plan.agent != CHAT:
        start.in_terminal()
        return
    start.idle()
    if not has_display():
        raise PickerError(
            f"there is no display; carry on here with `picker session resume {start.session.id}`"
        )
    show_session(start.session.id)


def _converse(context: Context, start: PendingSession) -> int:
    """A chat in this terminal. Ctrl-C stops an answer; Ctrl-D leaves."""
    start.idle()
    status = _print_answer(context, start.session.id) if start.prompt else 0
    while True:
        if sys.stdin.isatty():
            click.echo("\n› ", nl=False, err=True)
        try:
            line = sys.stdin.readline()
        except KeyboardInterrupt:
            return _INTERRUPTED
        if not line:
            return status
        if line.strip():
            context.store.messages.add(start.session.id, "user", line.strip())
            status = _print_answer(context, start.session.id)


def _print_answer(context: Context, session_id: str) -> int:
    printed: dict[int, int] = {}

    def show(message: Message) -> None:
        if message.role == "tool":
            click.echo(f"[{strip_controls(message.label or '')}]", err=True)
        elif message.role == "assistant":
            click.echo(strip_controls(message.text[printed.get(message.id, 0) :]), nl=message.whole)
            printed[message.id] = len(message.text)

    try:
        until_interrupted(answer(context, session_id, show))
    except KeyboardInterrupt:
        click.echo("\n[stopped]", err=True)
        return _INTERRUPTED
    except PickerError as error:
        click.echo(strip_controls(str(error)), err=True)
        return 1
    return 0

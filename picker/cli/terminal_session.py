"""A session's run, as a terminal shows it."""

import sys

import click

from picker.catalog.abilities import CHAT
from picker.chat.runner import BUILT_INS
from picker.cli.common import print_error, print_json
from picker.errors import AgentError, PickerError, Refusal
from picker.events import Event, Text, ToolCall
from picker.gate.authorize import authorize
from picker.gate.plan import summary
from picker.gate.request import Caller, Request
from picker.sessions.pending import PendingSession
from picker.sessions.resume import plan_of, resume
from picker.state.context import Context
from picker.system.signals import until_interrupted
from picker.text import strip_controls

_INTERRUPTED = 130


def run(context: Context, pending: PendingSession, request: Request, as_json: bool) -> int:
    """The exit status."""
    try:
        if request.headless or request.window:
            answer = until_interrupted(pending.run(BUILT_INS))
            if as_json:
                print_json(pending.report() | ({"answer": answer} if request.headless else {}))
            elif request.headless:
                click.echo(strip_controls(answer) if sys.stdout.isatty() else answer, color=True)
            else:
                click.echo(pending.id)
            return 0
        if as_json:
            print_json(pending.report())
        click.echo(summary(context.snapshot(), pending.plan), err=True)
        return _converse(context, pending) if pending.plan.agent == CHAT else _attend(context, pending)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _attend(context: Context, pending: PendingSession) -> int:
    """An agent that has started tells its own errors on the screen, and its status is the command's."""
    try:
        until_interrupted(pending.run(BUILT_INS))
    except AgentError:
        pending.started.result()
    return context.store.sessions.require(pending.id).exit_code or 0


def _converse(context: Context, pending: PendingSession) -> int:
    """A chat in this terminal. Ctrl-C stops an answer; Ctrl-D leaves."""
    status, shown = _print_answer(pending), pending.plan
    while True:
        if sys.stdin.isatty():
            click.echo("\n› ", nl=False, err=True)
        if not (line := sys.stdin.readline()):
            return status
        if not line.strip():
            continue
        try:
            status = _print_answer(resume(context, pending.id, Request(prompt=line.strip()), "cli", shown))
        except Refusal as refusal:
            status = 1
            print_error(refusal)
            if refusal.code == "route_changed":
                shown = authorize(context, Request(), Caller.resuming(plan_of(context, pending.id), "cli"))
                click.echo(f"Not sent. Send it again for: {summary(context.snapshot(), shown)}", err=True)


def _print_answer(pending: PendingSession) -> int:
    is_in_a_line = False

    def show(event: Event) -> None:
        nonlocal is_in_a_line
        if isinstance(event, Text):
            click.echo(strip_controls(event.text), nl=False)
            is_in_a_line = True
        elif isinstance(event, ToolCall) and event.result is None:
            end_line()
            click.echo(f"[{strip_controls(event.name)}]", err=True)

    def end_line() -> None:
        nonlocal is_in_a_line
        click.echo(nl=is_in_a_line)
        is_in_a_line = False

    try:
        try:
            until_interrupted(pending.run(BUILT_INS, show))
        finally:
            end_line()
    except KeyboardInterrupt:
        click.echo("[stopped]", err=True)
        return _INTERRUPTED
    except PickerError as error:
        print_error(error)
        return 1
    return 0

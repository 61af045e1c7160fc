"""A session's run, as a terminal shows it."""

import sys

import click

from picker.catalog.abilities import CHAT
from picker.chat.runner import BUILT_INS
from picker.cli.chat_input import chat_input
from picker.cli.common import print_error, print_json, reporting_errors
from picker.errors import AgentError, PickerError, Refusal
from picker.events import Event, Notice, Text, ToolCall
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
            with reporting_errors(as_json, pending.remains if request.headless else dict):
                answer = until_interrupted(pending.run(BUILT_INS, _print_notice))
            if as_json:
                print_json(
                    pending.report() | ({"answer": answer, **pending.receipt()} if request.headless else {})
                )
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
    notices: list[Notice] = []

    def keep(event: Event) -> None:
        if isinstance(event, Notice) and event.is_lasting:
            notices.append(event)

    try:
        until_interrupted(pending.run(BUILT_INS, keep))
    except AgentError:
        pending.started.result()
    finally:
        for notice in notices:  # only now, since the screen was the agent's
            _print_notice(notice)
    return context.store.sessions.require(pending.id).exit_code or 0


def _converse(context: Context, pending: PendingSession) -> int:
    """A chat in this terminal. Ctrl-C stops an answer; Ctrl-D leaves."""
    messages, shown = context.store.messages, pending.plan

    def unsent() -> dict[int, str]:
        return {message.id: message.text for message in messages.of(pending.id) if message.role == "unsent"}

    def answer(turn: PendingSession) -> int:
        status = _print_answer(turn)
        if status and turn.prompt in unsent().values():
            _say_how_to_retry("Unanswered, and not sent again.")
        return status

    with chat_input([*unsent().values(), *filter(None, [pending.prompt])]) as typed:
        status = answer(pending)
        for text in filter(str.strip, typed):
            try:
                turn = resume(context, pending.id, Request(prompt=text), "cli", shown)
            except Refusal as refusal:
                status = 1
                print_error(refusal)
                if refusal.code == "route_changed":
                    shown = authorize(
                        context, Request(), Caller.resuming(plan_of(context, pending.id), "cli")
                    )
                    click.echo(f"Not sent. Send it again for: {summary(context.snapshot(), shown)}", err=True)
                else:
                    _say_how_to_retry("Not sent.")
            else:
                for message_id in (key for key, earlier in unsent().items() if earlier == text):
                    messages.remove_unsent(pending.id, message_id)
                status = answer(turn)
    return status


def _say_how_to_retry(outcome: str) -> None:
    click.echo(f"{outcome}{' Press Up to bring it back.' if sys.stdin.isatty() else ''}", err=True)


def _print_notice(event: Event) -> None:
    if isinstance(event, Notice):
        click.echo(f"[{strip_controls(event.text)}]", err=True)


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
        elif isinstance(event, Notice):
            end_line()
            _print_notice(event)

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

"""`picker session start` and `resume`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from picker.agents.registry import AGENT_NAMES, READ_ONLY_AGENTS
from picker.cli import common
from picker.cli.terminal_session import run
from picker.errors import Refusal
from picker.gate.attachments import read_attachment
from picker.gate.authorize import authorize
from picker.gate.report import plan_fields, plan_report
from picker.gate.request import LONGEST_PROMPT, Caller, Request, parse_request
from picker.sessions.launch_log import logging_refusals
from picker.sessions.resume import resume, retrying
from picker.sessions.start import begin
from picker.state.context import Context

F = TypeVar("F", bound=Callable[..., Any])


budget_option = click.option(
    "--budget", type=float, metavar="USD", help="The most that it and its tasks may spend."
)


def _run_options(command: F) -> F:
    """For both start and resume. Values are plain text here, so that the gate is the one to judge them."""
    for option in (
        common.json_option,
        budget_option,
        click.option(
            "--payer", metavar="login|key", help="Pay with the agent's login, or with the provider's key."
        ),
        click.option("--window", is_flag=True, help="Open a new terminal, or for a chat, Picker's window."),
        click.option("--headless", is_flag=True, help="Print the answer and exit."),
        click.option("--prompt", metavar="TEXT|-", help="The first message; - reads it from standard input."),
        click.option(
            "--attach",
            "attachments",
            metavar="FILE",
            multiple=True,
            help="An image or a text file, for a chat.",
        ),
        click.option(
            "--route", metavar="PROVIDER", help="Run the model there, whatever the settings choose."
        ),
        click.option("--thinking", metavar="LEVEL", help="off, low, medium, high, xhigh or max."),
        click.option(
            "--model", metavar="[AGENT/]NAME", shell_complete=common.complete_model, help="An id or an alias."
        ),
    ):
        command = option(command)
    return command


@click.command()
@_run_options
@click.option(
    "--agent", metavar="|".join(AGENT_NAMES), shell_complete=click.Choice(AGENT_NAMES).shell_complete
)
@common.project_option
@click.option("--preset", help="One of the project's presets, in place of a model.")
@click.option(
    "--file", "request_file", metavar="REQUEST.json", help="These options as JSON; flags win over it."
)
@click.option("--worktree", is_flag=True, help="Work in a new git worktree.")
@click.option("--read-only", is_flag=True, help=f"A {READ_ONLY_AGENTS} session that cannot write.")
@click.option("--dry-run", is_flag=True, help="Run the gate and print the plan, but start nothing.")
def start(request_file: str | None, as_json: bool, **flags: Any) -> None:
    """Start a session on exactly this model, or refuse with choices.

    \b
    picker session start --model codex/gpt --thinking high --prompt "fix the login test"
    """

    context = Context()
    caller = Caller("file" if request_file else "cli", Path.cwd())
    with common.reporting_errors(as_json):
        with logging_refusals(context, Request(model=flags["model"], dry_run=flags["dry_run"]), caller):
            request = request_from(flags, request_file)
        if not request.dry_run:
            sys.exit(run(context, begin(context, request, caller), request, as_json))
        plan = authorize(context, request, caller)
        if as_json:
            common.print_json(plan_report(context, plan))
        else:
            common.print_fields(plan_fields(context, plan).items())


@click.command("resume")
@click.argument("session_id")
@_run_options
@click.option("--retry", is_flag=True, help="Send a chat's last message again, or --prompt in its place.")
@click.option(
    "--stop-first", is_flag=True, help="Stop its agent if that still runs, once the gate has agreed."
)
def resume_session(session_id: str, as_json: bool, retry: bool, **flags: Any) -> None:
    """Carry a session on with its history, on the same model or another."""

    context = Context()
    with common.reporting_errors(as_json):
        request, session_id = request_from(flags), context.store.sessions.whole_id(session_id)
        request = retrying(context, session_id, request) if retry else request
        sys.exit(run(context, resume(context, session_id, request, "cli"), request, as_json))


def request_from(flags: dict[str, Any], request_file: str | None = None) -> Request:

    given = {name: value for name, value in flags.items() if value is not None and value is not False}
    if given.get("payer", "key") not in ("login", "key"):
        raise Refusal("invalid_request", "the payer must be login or key")
    if given.get("prompt") == "-":
        given["prompt"] = _read_bounded(sys.stdin.buffer).decode("utf-8-sig", errors="surrogateescape")
    given["attachments"] = tuple(read_attachment(Path(name)) for name in given.get("attachments", ()))
    if request_file is None:
        return Request(**given)
    try:
        with click.open_file(request_file, "rb") as file:
            return replace(parse_request(_read_bounded(file)), **given)
    except OSError as error:
        raise Refusal("invalid_request", f"{request_file} cannot be read: {error.strerror}") from error


def _read_bounded(file: IO[bytes]) -> bytes:
    """Enough to know that a longer input is over every limit, without reading it all."""

    return file.read(4 * LONGEST_PROMPT + 4)

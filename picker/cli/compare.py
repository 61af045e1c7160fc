"""`picker compare`."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from picker.agents.registry import AGENT_NAMES
from picker.catalog.abilities import CHAT
from picker.chat.runner import BUILT_INS
from picker.cli import common
from picker.cli.launch import request_from
from picker.cli.worktrees import file_line
from picker.errors import PickerError, Refusal
from picker.gate.plan import summary
from picker.gate.request import Caller
from picker.sessions.changes import changes_of
from picker.sessions.compare import Contender, begin_comparison, contender_json, contenders_of, spending_of
from picker.sessions.pending import PendingSession
from picker.state.context import Context
from picker.store.activities import SessionActivity
from picker.store.sessions import Session
from picker.system.display import has_display
from picker.system.signals import until_interrupted
from picker.system.terminals import find_terminal
from picker.text import counted, one_line, strip_controls

_LOOK_SECONDS = 0.25
_INTERRUPTED = 130


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="[AGENT/]NAME",
    shell_complete=common.complete_model,
    help="Two to four times.",
)
@click.option("--agent", "agents", multiple=True, metavar="|".join(AGENT_NAMES), help="Once, or for each.")
@click.option(
    "--thinking", "levels", multiple=True, metavar="LEVEL", help="Once, or for each; `default` is one."
)
@click.option("--prompt", metavar="TEXT|-", help="What each is asked; - reads it from standard input.")
@common.project_option
@click.option("--budget", type=float, metavar="USD", help="The most that all of them together may spend.")
@click.option(
    "--payer", metavar="login|key", help="Pay with the agents' logins, or with the providers' keys."
)
@click.option(
    "--headless", is_flag=True, help="Open no terminals: what an agent would ask for, it is denied."
)
@common.json_option
def compare(
    models: Sequence[str], agents: Sequence[str], levels: Sequence[str], as_json: bool, **flags: Any
) -> None:
    """Run one prompt on two to four choices, and print their answers, changes, time and cost.

    Each coding agent works in a worktree and a terminal of its own.

    \b
    picker compare --model claude/sonnet --model codex/gpt --prompt "fix the login test"
    """
    context = Context()
    with common.reporting_errors(as_json):
        is_headless = flags["headless"] or not _can_open_terminals(context)
        shared = request_from(flags | {"headless": is_headless, "attachments": ()})
        requests = [
            replace(shared, model=model, agent=agent, thinking=level)
            for model, agent, level in _choices({"--model": models, "--agent": agents, "--thinking": levels})
        ]
        started = begin_comparison(context, requests, Caller("cli", Path.cwd()))
    for number, pending in enumerate(started, 1):
        click.echo(f"{number}  {summary(context.snapshot(), pending.plan)}", err=True)
    if is_headless and not flags["headless"] and any(each.plan.agent != CHAT for each in started):
        click.echo("No terminal can be opened, so the agents are denied what they would ask for.", err=True)
    status = 0
    try:
        until_interrupted(_run_all(context, started))
    except KeyboardInterrupt:
        status = _INTERRUPTED
    contenders = contenders_of(context, [pending.id for pending in started])
    if as_json:
        common.print_json([contender_json(context, contender) for contender in contenders])
    else:
        _print_results(context, contenders)
    sys.exit(status or int(any(contender.activity.state == "error" for contender in contenders)))


def _can_open_terminals(context: Context) -> bool:
    return bool(context.snapshot().settings.terminal or (has_display() and find_terminal(context.env, None)))


def _choices(options: dict[str, Sequence[str]]) -> list[tuple[str | None, ...]]:
    """An option that is given once holds for all."""
    count = max(map(len, options.values()))
    for name, values in options.items():
        if len(values) not in (0, 1, count):
            raise Refusal("invalid_request", f"give {name} once, or {count} times: once for each choice")
    return [
        tuple(values[n % len(values)] if values else None for values in options.values())
        for n in range(count)
    ]


async def _run_all(context: Context, started: list[PendingSession]) -> None:
    async def run(number: int, pending: PendingSession) -> None:
        with suppress(PickerError):  # its session has the cause
            await pending.run(BUILT_INS)
        said = None
        while session := context.store.sessions.get(pending.id):
            activity = context.store.activities.of(session)
            detail = activity.question or (activity.stall and activity.stall.cause)
            if (news := (_progress(session, activity), detail)) != said:
                click.echo(f"{number}  {one_line(': '.join(filter(None, said := news)))}", err=True)
            if activity.state in ("done", "error"):
                return
            await asyncio.sleep(_LOOK_SECONDS)

    # Each is awaited to its end, also after Ctrl-C, so that it leaves nothing running.
    async with asyncio.TaskGroup() as group:
        for number, pending in enumerate(started, 1):
            group.create_task(run(number, pending))


def _progress(session: Session, activity: SessionActivity) -> str:
    return "stopped" if session.state == "stopped" else activity.state.replace("_", " ")


def _print_results(context: Context, contenders: list[Contender]) -> None:
    rows = [("", "ID", "AGENT", "MODEL", "THINKING", "RESULT", "TIME", "COST", "CHANGED")]
    has_changes = False
    for number, contender in enumerate(contenders, 1):
        session, plan = contender.session, contender.plan
        files, model = changes_of(context, session.id).files, plan.model or "default"
        click.secho(strip_controls(f"\n{number}  {plan.agent} on {model}"), bold=True)
        for text in filter(None, [contender.answer, contender.problem, "\n".join(map(file_line, files))]):
            click.echo(strip_controls(text))
        has_changes |= bool(files)
        result = _progress(session, contender.activity)
        choice = (str(number), session.id, plan.agent, model, plan.thinking or "default")
        rows.append((*choice, result, contender.duration, contender.cost, counted(len(files), "file")))
    click.echo()
    common.print_table(rows)
    if spending := spending_of(contenders):
        click.echo(spending)
    command = "merge ID --stop" if has_changes else "resume ID"
    if has_changes or any(contender.answer for contender in contenders):
        click.echo(f"\nKeep one with `picker session {command}`.", err=True)

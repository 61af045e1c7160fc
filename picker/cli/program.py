"""`picker exec`."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from picker.chat.runner import BUILT_INS
from picker.cli import common
from picker.cli.launch import budget_option
from picker.errors import AgentError
from picker.events import Notice
from picker.gate.plan import summary
from picker.gate.request import Caller, Request
from picker.sessions.receipt import receipt_of
from picker.sessions.start import begin
from picker.state.context import Context
from picker.system.signals import until_interrupted
from picker.text import strip_controls


@click.command("exec", context_settings={"allow_interspersed_args": False})
@click.option("--model", metavar="NAME", shell_complete=common.complete_model, help="An id or an alias.")
@click.option("--thinking", metavar="LEVEL", help="Set on every request, in place of the program's own.")
@common.project_option
@budget_option
@click.argument("command", nargs=-1, required=True)
def execute(command: tuple[str, ...], **flags: Any) -> None:
    """Run any program on exactly this model, and exit with its status.

    It gets OpenAI's, Anthropic's and Gemini's variables for an address and a key, and the model's id in
    PICKER_MODEL. It never sees the provider's key.

    \b
    picker exec --model sonnet --budget 2 -- python evaluate.py
    """
    context = Context()
    # Its arguments may hold anything, so only its name is kept.
    caller = Caller("cli", Path.cwd(), title=Path(command[0]).name, command=command)
    pending = begin(context, Request(**flags), caller)
    _say(summary(context.snapshot(), pending.plan))
    status = 0
    try:
        until_interrupted(
            pending.run(BUILT_INS, lambda event: _say(event.text) if isinstance(event, Notice) else None)
        )
    except AgentError as error:
        status = error.exit_status
        if pending.started.exception():
            _say(str(error))
    except KeyboardInterrupt:
        status = 128 + signal.SIGTERM  # Ctrl-C is left to the program
    receipt = receipt_of(context, pending.id)
    if receipt.usage.requests:
        _say("; ".join(f"{name.lower()}: {text}" for name, text in receipt.fields().items()))
    elif not pending.started.exception():
        _say("it sent no request")
    sys.exit(status)


def _say(line: str) -> None:
    click.echo(f"picker: {strip_controls(line)}", err=True)

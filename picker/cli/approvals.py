"""`picker authorize`."""

import sys

import click

from picker.cli import common
from picker.config.settings import TaskAccess
from picker.errors import PickerError
from picker.state.context import Context
from picker.tasks import approvals
from picker.text import strip_controls


@click.command()
@click.argument("task_id", required=False)
def authorize(task_id: str | None) -> None:
    """Approve or reject what agents have proposed. Away from a terminal it only lists."""

    context = Context()
    task_id = task_id and context.store.sessions.whole_id(task_id)
    approvals.apply_approved(context)
    pending = [p for p in context.store.proposals.in_state("pending") if task_id in (None, p.task_id)]
    if not pending:
        if task_id:
            raise PickerError(f"task {strip_controls(task_id)} has no pending proposal")
        click.echo("Nothing is waiting for you.")
    is_person = sys.stdin.isatty() and sys.stdout.isatty()
    for proposal in pending:
        review = approvals.review(context, proposal)
        click.secho(f"\n{strip_controls(review.title)}", bold=True)
        common.print_fields(
            [*review.fields.items(), *([("Cannot run", review.problem)] if review.problem else [])]
        )
        if is_person:
            _decide(context, review)
    if pending and not is_person:
        raise PickerError("only a person decides: run this in a terminal, or use the window")


def _decide(context: Context, review: approvals.Review) -> None:
    yes = [] if review.problem else [answer.lower() for answer in review.answers] or ["approve"]
    if review.answers:
        click.echo()
        common.print_fields(review.answers.items())
    decision = click.prompt("Your decision", type=click.Choice([*yes, "reject", "later"]), default="later")
    if decision == "reject":
        approvals.reject(context, review.proposal)
        click.echo("Rejected.")
    elif decision != "later":
        access: TaskAccess = "read"
        if review.accesses:
            common.print_fields((name, approvals.ACCESS_MEANINGS[name]) for name in review.accesses)
            access = click.prompt("The agent's access", type=click.Choice(review.accesses), default=access)
        approvals.approve(context, review, access, once=decision == approvals.ONCE.lower())
        click.echo("Allowed. Tell the agent to try again." if review.answers else "Approved and applied.")

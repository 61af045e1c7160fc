"""A session's tree of tasks: how large it may grow, and what the person has allowed in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from picker.config.settings import TaskAccess
from picker.gate.consent import Standing
from picker.gate.plan import Plan
from picker.sessions.resume import plan_of
from picker.state.context import Context
from picker.store.proposals import State, StoredProposal
from picker.store.sessions import Session, this_process
from picker.system.files import locked
from picker.tasks.proposals import is_alike, log_step, read_record
from picker.tasks.signatures import Signer

MOST_IN_A_TREE = 32


class Tree(NamedTuple):
    name: str  # its root session's id, or the process that serves a caller that Picker did not start
    depth: int  # of the task that is asked for
    standing: Standing


class Pass(NamedTuple):
    """The person's "Once": leave for one task, exactly as it was asked for."""

    proposal: StoredProposal
    question: dict[str, Any]
    access: TaskAccess
    sequence: int


def tree_of(context: Context, caller_id: str | None) -> Tree:
    sessions = context.store.sessions
    line: list[Session] = []
    while (above := sessions.get(caller_id or "")) and above not in line:
        line.append(above)
        caller_id = above.parent_id
    callers: list[Plan | None] = [plan_of(context, session.id) for session in line]
    if line and line[-1].parent_id is None:
        name, size = line[-1].id, len(sessions.tree(line[-1].id)) - 1
    else:
        # Such a caller has a `picker mcp` to itself, and that process runs its tasks.
        host = line[-1]._asdict() if line else this_process()
        name = f"process {host['pid']} {host['pid_started']}"
        size = sessions.count_hosted_tasks(host["pid"], host["pid_started"])
        callers.append(None)
    limit = MOST_IN_A_TREE if size < MOST_IN_A_TREE else _raised_limit(context, name)
    return Tree(name, len(callers), Standing(tuple(callers), limit if size >= limit else None))


def waiting_passes(context: Context) -> list[Pass]:
    return [
        Pass(proposal, read_record(proposal), signed["access"], signed["sequence"])
        for proposal, signed in _verified(context, "approved")
        if signed.get("once")
    ]


def use_pass(context: Context, given: Pass) -> bool:
    """False if it has been used already."""
    signer, proposal = Signer(context.paths.data), given.proposal
    with locked(signer.lock):
        is_unused = not signer.is_spent(proposal.id, given.sequence)
        signer.spend(proposal.id, given.sequence)
        context.store.proposals.move(proposal, "applied")
    log_step(context, "applied", proposal, "ok" if is_unused else "denied")
    # It was asked while the agent still had the prompt wrong.
    for asked in context.store.proposals.in_state("pending"):
        if is_alike(read_record(asked), given.question):
            context.store.proposals.move(asked, "superseded")
    return is_unused


def _raised_limit(context: Context, name: str) -> int:
    changes = (signed["change"] for _, signed in _verified(context, "applied") if not signed.get("once"))
    limits = (change["limit"] for change in changes if change.get("tree") == name and change["limit"])
    return MOST_IN_A_TREE + int(max(limits, default=0))


def _verified(context: Context, state: State) -> Iterator[tuple[StoredProposal, dict[str, Any]]]:
    signer = Signer(context.paths.data)
    for proposal in context.store.proposals.in_state(state):
        with locked(signer.lock):
            signed = signer.approval_of(proposal)
        if signed:
            yield proposal, signed

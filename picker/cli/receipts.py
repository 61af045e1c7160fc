"""`picker session show` and `picker usage`."""

from datetime import datetime
from typing import get_args

import click

from picker.cli import common
from picker.cli.limits import limit_fields, limit_json
from picker.sessions.changes import changed_files
from picker.sessions.limits import limit_of
from picker.sessions.receipt import context_in_words, cost_in_words, limit_in_words, receipt_of
from picker.sessions.resume import plan_of
from picker.state.context import Context
from picker.store.requests import Grouping, MeteredRequest, added_up
from picker.text import strip_controls


@click.command()
@click.argument("session_id")
@common.json_option
def show(session_id: str, as_json: bool) -> None:
    """Show a session's activity, last answer, changed files and receipt."""
    context = Context()
    session_id = context.store.sessions.whole_id(session_id)
    session, receipt = context.store.sessions.require(session_id), receipt_of(context, session_id)
    activity, changed = context.store.activities.of(session), changed_files(context, session_id)
    answer = activity.answer or context.store.messages.last_answer(session_id)
    requests = context.store.requests.of(session_id)
    notices = context.store.messages.notices(session_id)
    plan, limit = plan_of(context, session_id), limit_of(context, session)
    if as_json:
        metered = [_as_json(request) for request in requests]
        more = {"answer": answer, "budget": receipt.budget, "notices": notices, "requests": metered}
        more |= {"provider": plan.provider, "payer": plan.payer, "changed_files": changed}
        carry_on = {"limit": limit and limit_json(session_id, limit)}
        common.print_json(session.to_json() | activity.to_json() | receipt.to_json() | more | carry_on)
        return
    fields = {
        "Title": session.title,
        "State": ": ".join(filter(None, [session.state, session.detail])),
        "Activity": activity.state.replace("_", " "),
        "Question": activity.question,
        "Obstacle": activity.stall and activity.stall.cause != session.detail and activity.stall.cause,
        "Agent": session.agent,
        "Model": session.model or "its own default",
        "Route": f"{plan.provider}, {plan.paid_by}",
        "Folder": session.folder,
        **receipt.fields(),
        "Context": context_in_words(activity),
        "Plan limits": "\n".join(map(limit_in_words, activity.limits)),
        "Changed": "\n".join(changed or ()),
        **(limit_fields(session_id, limit) if limit else {}),
        "Notices": "\n".join(notices),
    }
    common.print_fields((name, str(text)) for name, text in fields.items() if text)
    if answer:
        click.echo(f"\n{strip_controls(answer)}")


@click.command()
@click.option(
    "--since", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="From this local day on."
)
@click.option("--by", type=click.Choice(get_args(Grouping)), default="model", show_default=True)
@common.json_option
def usage(since: datetime | None, by: Grouping, as_json: bool) -> None:
    """Add up the tokens and cost of all sessions."""
    groups = Context().store.requests.totals_by(by, since and since.date())
    if as_json:
        common.print_json(
            [{by: name, **totals._asdict(), "cost": totals.cost} for name, totals in groups.items()]
        )
    elif groups:
        rows = [(name or "none", totals) for name, totals in groups.items()]
        rows += [("total", added_up(groups.values()))] if len(rows) > 1 else []
        common.print_table(
            [
                (by.upper(), "REQUESTS", "INPUT", "CACHED", "OUTPUT", "COST"),
                *(
                    (strip_controls(name), *(f"{count:,}" for count in t[:4]), cost_in_words(t))
                    for name, t in rows
                ),
            ]
        )
    else:
        click.echo(f"No request has been metered{f' since {since.date()}' if since else ''}.", err=True)


def _as_json(request: MeteredRequest) -> dict[str, object]:
    of_session = ("session_id", "lineage", "agent", "project")
    own = {name: value for name, value in request._asdict().items() if name not in of_session}
    return own | {"is_estimated": bool(request.is_estimated), "tokens_per_second": request.tokens_per_second}

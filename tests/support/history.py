"""Sessions and requests written straight into the store, as their runners would have left them."""

from datetime import UTC, datetime, timedelta

from picker.gate.plan import Plan
from picker.sessions.stop import terminal_mark
from picker.store.activities import SessionActivity
from picker.store.requests import MeteredRequest


def moment(**ago):
    return (datetime.now(UTC) - timedelta(**ago)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def stored_session(home, title, agent="chat", project=None, *, doing=None, parent=None, **plan):
    """Its id. With `doing`, it is live in this process, and an agent has a terminal."""
    context = home.context()
    route = {"model": "lab:coder-large", "provider": "lab", "wire_model": "coder-large", "payer": "key"}
    rest = {
        "thinking": None,
        "wire": "chat",
        "endpoint": None,
        "paid_by": "a key",
        "folder": str(home.folder),
    }
    sessions = context.store.sessions
    session_id = sessions.create(
        title, Plan(agent, project=project, **route | rest | plan).to_json(), parent
    ).id
    if not doing:
        sessions.finish(session_id)
        return session_id
    sessions.mark_running(session_id)
    if agent != "chat":
        (mark := terminal_mark(context.paths, session_id)).parent.mkdir(parents=True)
        mark.touch()
    report(home, session_id, doing)
    return session_id


def report(home, session_id, state, since=None, **more):
    home.context().store.activities.save(session_id, SessionActivity(state, since or moment(), **more))


def metered(session_id, cost, ts=None, **more):
    names = ("chat", None, "lab", "lab:coder-large", "coder-large", "coder-large-0601")
    request = MeteredRequest(ts or moment(), session_id, f"{session_id}/", *names, 1000, 0, 200, cost)
    return request._replace(**more)


def spend(home, session_id, cost, ts=None, **more):
    home.context().store.requests.add(metered(session_id, cost, ts, **more))

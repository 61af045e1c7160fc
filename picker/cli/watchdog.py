"""`picker watchdog SESSION`, which waits beside each agent, and loads Picker only once it is needed."""

import signal
import sys


def keep_watch(session_id: str) -> None:
    # Stopping a session asks all its descendants to end, and the watchdogs of its tasks are among them.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.buffer.read()

    from picker.sessions.changes import baseline_of
    from picker.sessions.stop import end_agent
    from picker.state.context import Context

    context = Context()
    end_agent(context.paths, session_id)
    # This marks it as interrupted, so that a window hears at once.
    if session := context.store.sessions.get(session_id):
        # Now, so that the person's later edits do not pass for the agent's.
        baseline_of(context, session_id, session.folder).end()

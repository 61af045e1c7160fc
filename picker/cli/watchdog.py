"""`picker watchdog SESSION`, which waits beside each agent, and loads Picker only once it is needed."""

import os
import signal
import sys


def keep_watch(session_id: str) -> None:
    # Stopping a session asks all its descendants to end, and the watchdogs of its tasks are among them.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.stdin.buffer.read()

    from picker.config.paths import Paths
    from picker.sessions.stop import end_agent

    end_agent(Paths.from_environment(os.environ), session_id)
    from picker.state.context import Context

    Context().store.sessions.get(session_id)  # which marks it as interrupted, so that a window hears at once

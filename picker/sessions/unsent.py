"""A chat's message that got no answer."""

from picker.store.store import Store


def withdraw_message(store: Store, session_id: str, message_id: int) -> None:
    """For good. The last one takes its failure along, or a limit's choices would send an earlier one again."""
    last = store.messages.last_prompt(session_id)
    if last and (last.id, last.role) == (message_id, "unsent") and store.sessions.forget_failure(session_id):
        store.activities.save(
            session_id, store.activities.stored(session_id)._replace(state="done", stall=None)
        )
    store.messages.erase_unsent(session_id, message_id)

"""Retries that fail, and messages that are withdrawn."""

import pytest

from picker.errors import PickerError
from picker.gate.request import Request
from picker.sessions.limits import limit_of
from picker.sessions.resume import resume, retrying
from picker.sessions.unsent import withdraw_message
from tests.support.chats import carry_on, chat, said
from tests.support.gate import run
from tests.support.provider import Raw

BUSY = Raw({"error": {"message": "slow down"}}, 429, {"x-should-retry": "false"})


def retry(home, session_id):
    return resume(home.context(), session_id, retrying(home.context(), session_id, Request()), "cli")


def sent(lab):
    return [message["content"] for message in lab.calls[-1].body["messages"]]


@pytest.mark.parametrize("ending", ["refused", "abandoned"])
def test_a_retry_that_brings_no_word_leaves_the_answer_that_was_there(home, lab, ending):
    lab.script = lambda request: f"answer {len(lab.calls)}"
    run(retry(home, session_id := chat(home)))
    home.context().store.messages.add(session_id, "assistant", "after a tool call")
    lab.script = lambda request: BUSY
    if ending == "abandoned":
        retry(home, session_id).abandon()
    else:
        for _ in range(2):
            with pytest.raises(PickerError):
                run(retry(home, session_id))
        assert [role for role, _ in said(home)].count("error") == 1
        assert limit_of(home.context(), home.sessions()[0]).again.prompt == "one"
    lab.script = lambda request: "Fine."
    carry_on(home, session_id, prompt="two")
    assert sent(lab) == ["one", "answer 2\n\nafter a tool call", "two"]


def test_a_withdrawn_message_takes_its_limit_and_its_words_along(home, lab):
    session_id, store = chat(home), home.context().store
    before, unsent = said(home), []
    lab.script = lambda request: BUSY
    for prompt in ("zebra", "quagga"):
        with pytest.raises(PickerError):
            carry_on(home, session_id, prompt=prompt)
        unsent.append(store.messages.last_prompt(session_id).id)
    withdraw_message(store, session_id, unsent[0])
    assert limit_of(home.context(), home.sessions()[0]).again.prompt == "quagga"
    withdraw_message(store, session_id, unsent[1])
    [session] = home.sessions()
    assert limit_of(home.context(), session) is None
    assert (session.state, store.activities.of(session).state, said(home)) == ("ended", "done", before)
    assert b"quagga" not in (home.context().paths.data / "picker.db").read_bytes()

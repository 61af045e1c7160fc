"""Thinking, bills, retries and edits: what is kept, and what a model gets."""

import pytest

from picker.errors import PickerError, Refusal
from picker.sessions.resume import pick_up
from tests.support.chats import carry_on, chat, declare_models, deltas, said
from tests.support.home import LAB_KEY
from tests.support.provider import Raw
from tests.support.wires import Call


def sent(lab):
    return [message["content"] for message in lab.calls[-1].body["messages"]]


def last_prompt(home, session_id):
    return home.context().store.messages.last_prompt(session_id).id


@pytest.fixture
def counted(lab):
    lab.script = lambda request: f"answer {len(lab.calls)}"


def test_thinking_is_kept_without_the_key_splits_no_answer_and_is_not_sent_again(home, lab):
    pieces = [
        ("reasoning_content", "Hm, "),
        ("content", "Yes"),
        ("reasoning_content", LAB_KEY),
        ("content", "."),
    ]
    lab.script = lambda request: deltas(pieces)
    session_id = chat(home)
    _, (role, thought), answer = said(home)
    assert (role, answer) == ("thinking", ("assistant", "Yes."))
    assert thought.startswith("Hm, ") and len(thought) > 4 and LAB_KEY not in thought
    assert carry_on(home, session_id, prompt="two") == "Yes."
    assert sent(lab) == ["one", "Yes.", "two"] and "Hm" not in str(lab.calls[-1].body["messages"])


def test_an_answer_is_billed_for_its_tool_rounds_and_for_no_other_turn(home, lab):
    declare_models(home, lab)
    lab.script = lambda request: Call("models_list") if len(lab.calls) == 2 else "Fine."
    carry_on(home, session_id := chat(home), prompt="two")
    bills = [m.bill for m in home.context().store.messages.of(session_id) if m.role == "assistant"]
    assert bills == [(1, 1, 0.02, False), (2, 2, 0.04, False)]


def test_an_unknown_price_is_no_zero_and_an_estimate_says_so(home, lab):
    lab.script = lambda request: deltas([("content", "Fine.")])
    bill = home.context().store.messages.of(chat(home))[-1].bill
    assert bill.cost is None and bill.is_estimated


def test_a_retry_asks_the_same_again_and_keeps_the_earlier_answer(home, lab, counted):
    carry_on(home, session_id := chat(home), prompt="two")
    assert home.json("session", "resume", session_id, "--retry", "--model=coder-small", "--headless")
    assert (sent(lab), lab.calls[-1].model) == (["one", "answer 1", "two"], "coder-small")
    assert said(home)[2:] == [("user", "two"), ("old_answer", "answer 2"), ("assistant", "answer 3")]
    carry_on(home, session_id, prompt="three")
    assert sent(lab) == ["one", "answer 1", "two", "answer 3", "three"]


def test_a_retry_can_be_left_to_the_window(home, lab, counted, monkeypatch):
    monkeypatch.setattr("picker.sessions.pending.show_in_window", lambda session_id: None)
    session_id = chat(home)
    assert pick_up(home.context(), session_id) is None
    carry_on(home, session_id, prompt="one", replaces=last_prompt(home, session_id), window=True)
    assert pick_up(home.context(), session_id).prompt == "one"


def test_an_edit_that_fails_loses_neither_wording_nor_the_answer(home, lab, counted):
    session_id = chat(home)
    lab.script = lambda request: Raw({"error": {"message": "no"}}, 400)
    with pytest.raises(PickerError):
        carry_on(home, session_id, prompt="uno", replaces=last_prompt(home, session_id))
    assert sent(lab) == ["uno"]
    assert said(home)[:3] == [("old_prompt", "one"), ("old_answer", "answer 1"), ("unsent", "uno")]


def test_a_refused_edit_or_one_of_an_earlier_message_changes_nothing(home, lab, counted):
    first = last_prompt(home, session_id := chat(home))
    carry_on(home, session_id, prompt="two")
    before = said(home)
    with pytest.raises(Refusal, match="no longer the chat's last"):
        carry_on(home, session_id, prompt="uno", replaces=first)
    with pytest.raises(Refusal, match="not offered"):
        carry_on(home, session_id, prompt="dos", replaces=last_prompt(home, session_id), model="lab:none")
    assert said(home) == before

import json

import pytest

from picker.chat import asking
from picker.errors import PickerError
from picker.events import Notice
from tests.support.gate import run, start
from tests.support.home import LAB_KEY
from tests.support.provider import Raw


def ask(home, events=None):
    return run(
        start(home, model="coder-large", prompt="hi", headless=True),
        [].append if events is None else events.append,
    )


def streamed(delta, end):
    line = {"model": "coder-large", "choices": [{"index": 0, "delta": delta, "finish_reason": end}]}
    return Raw(
        f"data: {json.dumps(line)}\n\ndata: [DONE]\n\n".encode(),
        headers={"content-type": "text/event-stream"},
    )


def said(home):
    return [(m.role, m.text, m.whole) for m in home.context().store.messages.of(home.sessions()[0].id)]


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(asking, "RETRY_SECONDS", (0.01, 0.02, 0.03))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (streamed({"content": ""}, "stop"), "lab: the answer was empty"),
        (streamed({"reasoning_content": "Hm."}, "stop"), "thought, but gave no answer"),
        (streamed({"reasoning_content": "Hm."}, "length"), "cut off at the token limit"),
        (streamed({"refusal": "No."}, "stop"), "refused to answer"),
        (streamed({"content": "So"}, "content_filter"), "content filter stopped the answer"),
        (
            Raw({"error": {"message": f"No credit on {LAB_KEY}"}}),
            r"lab: No credit on \[hidden\]",
        ),
    ],
)
def test_what_is_no_answer_fails_with_its_cause(home, lab, reply, cause):
    lab.script = lambda request: reply
    with pytest.raises(PickerError, match=cause):
        ask(home)
    assert (home.sessions()[0].state, len(lab.calls)) == ("failed", 1)


def test_a_cut_answer_is_kept_and_marked(home, lab):
    lab.script = lambda request: streamed({"content": "The first half"}, "length")
    assert ask(home) == "The first half"
    assert ("assistant", "The first half", False) in said(home)
    assert any(role == "notice" and "cut off" in text for role, text, _ in said(home))


@pytest.mark.parametrize(
    ("status", "headers", "waits"),
    [
        (503, {}, ["0.01", "0.02", "0.03"]),
        (500, {"retry-after": "Wed, 21 Oct 2026 07:28:00 GMT"}, ["0.01", "0.02", "0.03"]),
        (429, {"retry-after": "0"}, ["0", "0", "0"]),
        (429, {"retry-after": "61"}, []),
        (429, {"retry-after": "nan"}, ["0.01", "0.02", "0.03"]),
        (503, {"x-should-retry": "false"}, []),
        (400, {}, []),
        (401, {}, []),
    ],
)
def test_only_a_passing_failure_is_tried_again_and_only_three_times(home, lab, status, headers, waits):
    lab.script, events = lambda request: Raw({"error": {"message": "Busy"}}, status, headers), []
    with pytest.raises(PickerError, match=f"HTTP {status}.*Busy"):
        ask(home, events)
    assert [event.text.split()[-2] for event in events if isinstance(event, Notice)] == waits
    assert len(lab.calls) == len(waits) + 1


def test_a_gateways_web_page_is_told_in_its_words(home, lab):
    page = b"<html><head><title>404</title></head><body><h1>Not Found</h1><hr>nginx</body></html>"
    lab.script = lambda request: Raw(page, 404)
    with pytest.raises(PickerError, match=r"HTTP 404: Not Found nginx$"):
        ask(home)


def test_a_retry_that_works_leaves_only_the_answer(home, lab):
    lab.script = lambda request: Raw(b"", 529) if len(lab.calls) == 1 else "Fine."
    assert ask(home) == "Fine."
    assert [role for role, _, _ in said(home)] == ["user", "assistant"]


def test_a_key_that_comes_back_as_an_answer_is_hidden(home, lab):
    lab.script = lambda request: streamed({"content": f"Renew {LAB_KEY} now"}, "stop")
    assert ask(home) == "Renew [hidden] now"

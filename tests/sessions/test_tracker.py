"""A session's activity, from its run's events to what the doors show."""

import asyncio

import pytest

from picker.errors import PickerError, StoreError
from picker.events import Activity, Observation, PlanLimit, Stall, Text, Usage
from picker.gate.request import Request
from picker.sessions.resume import resume
from picker.sessions.runner import Run
from picker.sessions.tracker import Tracker
from picker.store.activities import Activities, SessionActivity
from tests.agents.fakes import install, new_session, notes, plan_on
from tests.support.gate import run, start
from tests.support.home import LAB_KEY, lab_settings
from tests.support.provider import Raw

LIMITED, SPENT, ODD = Stall("rate_limit", "Slow down"), Stall("quota", "Pay"), Stall("other", "Too long")
STARTING, WORKING, DONE = map(Observation, ("starting", "working", "done"))
ANSWERED = Usage(100, 0, 20)


def track(home, plan, events, session=None):
    """The stored activity after each event, and at the end."""
    context, session = home.context(), session or new_session(home, plan)

    async def record():
        tracker = Tracker(Run(context, session, plan, None))
        for event in events:
            tracker.record(event)
            yield context.store.activities.stored(session)
        tracker.close()
        yield context.store.activities.stored(session)

    async def gather():
        return [activity async for activity in record()]

    return asyncio.run(gather())


def latest(home):
    return home.context().store.activities.of(home.sessions()[0])


@pytest.mark.parametrize(
    "story",
    [
        # An agent tries again, and gets through.
        [(WORKING, "working", None), (LIMITED, "working", LIMITED), (ANSWERED, "working", None)],
        [(WORKING, "working", None), (LIMITED, "working", LIMITED), (Usage(9, 0, 0), "working", LIMITED)],
        [
            (Activity("working"), "working", None),
            (LIMITED, "working", LIMITED),
            (Text("Hi"), "working", None),
        ],
        # The person gives up with Escape, and later tries again.
        [(LIMITED, "starting", LIMITED), (DONE, "done", LIMITED), (WORKING, "working", None)],
        [
            (LIMITED, "starting", LIMITED),
            (Observation("done", answer="Hi"), "done", None),
            (SPENT, "done", None),
        ],
        [(LIMITED, "starting", LIMITED), (WORKING, "working", LIMITED), (STARTING, "starting", None)],
        # The bridge knows better than the agent, and a title that gets through changes nothing.
        [
            (SPENT, "starting", SPENT),
            (Observation("error", stall=ODD), "error", SPENT),
            (ANSWERED, "error", SPENT),
        ],
        [
            (Observation("error", stall=SPENT), "error", SPENT),
            (Observation(), "error", SPENT),
            (WORKING, "working", None),
        ],
        [(Observation("working", stall=LIMITED), "working", LIMITED), (ANSWERED, "working", None)],
        [(WORKING, "working", None), (ODD, "working", None), (Observation("error"), "error", ODD)],
        # That its process runs says nothing of an agent that speaks for itself.
        [
            (STARTING, "starting", None),
            (Observation(), "starting", None),
            (Activity("working"), "starting", None),
        ],
        [(Observation(stall=ODD), "unknown", None), (Activity("working"), "working", None)],
    ],
)
def test_the_state_and_the_stall_after_each_event(home, lab, story):
    seen = track(home, plan_on(home, lab), [event for event, *_ in story])

    assert [(activity.state, activity.stall) for activity in seen[:-1]] == [row[1:] for row in story]
    assert seen[-1].state == ("error" if story[-1][1] == "error" else "done")


def test_a_question_and_its_time_last_as_long_as_its_state(home, lab):
    asked = Observation("needs_you", "Sure?")
    first, again, other, answered, _ = track(
        home, plan_on(home, lab), [asked, Observation("needs_you"), asked._replace(question="And?"), WORKING]
    )

    assert first == again == other._replace(question="Sure?") and other.question == "And?"
    assert (answered.question, answered.since > first.since) == (None, True)


@pytest.mark.parametrize(
    ("changes", "tokens"),
    [({}, None), ({"headless": True}, 120), ({"headless": True, "payer": "login"}, None)],
)
def test_a_request_shows_the_context_only_where_it_is_the_conversations(home, lab, changes, tokens):
    *_, last = track(home, plan_on(home, lab, **changes), [Activity("working"), ANSWERED, Usage(5, 0, 1)])

    assert last.context_tokens == tokens


@pytest.mark.parametrize(("headless", "answer"), [(False, "Hi"), (True, None)])
def test_a_resume_keeps_the_answer_and_the_context_but_no_obstacle(home, lab, headless, answer):
    session = new_session(home, plan_on(home, lab))
    said = Observation(
        "error", answer="Hi", stall=SPENT, context_tokens=9, limits=(PlanLimit("5 hours", 100),)
    )
    *_, ended = track(home, plan_on(home, lab), [said._replace(context_window=99)], session)
    assert ended[3:] == ("Hi", 9, 99, said.limits, SPENT)
    assert track(home, plan_on(home, lab), [Activity("starting")], session)[-1] == ended  # it was handed on

    resumed, _ = track(home, plan_on(home, lab, headless=headless), [STARTING], session)

    assert resumed == SessionActivity("starting", resumed.since, answer=answer, context_tokens=9)


@pytest.mark.parametrize(
    ("state", "stored", "shown", "cause"),
    [
        ("starting", "error", "starting", None),
        ("running", "needs_you", "needs_you", None),
        ("ended", "needs_you", "done", None),
        ("ended", "error", "error", None),
        ("stopped", "working", "done", None),
        ("failed", "needs_you", "error", "It broke"),
        ("interrupted", "working", "error", "the process that ran it is gone"),
    ],
)
def test_the_sessions_state_has_the_last_word(home, lab, state, stored, shown, cause):
    store = home.context().store
    session = store.sessions.require(new_session(home, plan_on(home, lab)))
    session = session._replace(state=state, detail="It broke" if state == "failed" else None)
    store.activities.save(session.id, SessionActivity(stored, question="Sure?"))

    activity = store.activities.of(session)

    question = "Sure?" if shown == "needs_you" else None
    assert activity == SessionActivity(shown, question=question, stall=cause and Stall("other", cause))
    assert store.activities.states([session]) == {session.id: shown}
    assert store.activities.of_live([session]) == ({session.id: activity} if session.is_live else {})


def test_nothing_of_it_outlives_its_session(home, lab):
    store, session = home.context().store, new_session(home, plan_on(home, lab))
    store.activities.save(session, SessionActivity(answer="Private"))

    store.sessions.delete(session)
    assert store.activities.stored(session) == SessionActivity()
    store.activities.save(session, SessionActivity(answer="Late"))
    assert store.activities.stored(session) == SessionActivity()


@pytest.mark.parametrize(
    ("status", "words", "kind"),
    [
        (429, "Slow down", "rate_limit"),
        (402, "Pay", "quota"),
        (503, "Away", "dead_provider"),
        (400, "No", "other"),
    ],
)
def test_a_chat_that_fails_says_why_until_it_is_answered(home, lab, status, words, kind):
    home.write(lab_settings(lab))
    lab.script = lambda request: Raw({"error": f"{words} {LAB_KEY}"}, status, {"x-should-retry": "false"})
    with pytest.raises(PickerError):
        run(chat := start(home, model="coder-large", agent="chat", prompt="Hi"))
    failed, during = latest(home), []
    lab.script = lambda request: during.append(latest(home)) or "Hello"

    run(resume(home.context(), chat.id, Request(prompt="Again"), "cli"))

    assert (failed.state, failed.stall.kind) == ("error", kind)
    assert failed.stall.cause.endswith(f"{words} [hidden]")
    assert [(each.state, each.stall) for each in (*during, latest(home))] == [
        ("working", None),
        ("done", None),
    ]
    assert latest(home).context_tokens == 2


def test_a_provider_that_has_gone_is_dead(home, lab):
    home.write(lab_settings(lab))
    chat = start(home, model="coder-large", agent="chat", prompt="Hi")
    lab.stop()

    with pytest.raises(PickerError):
        run(chat)

    assert latest(home).stall.kind == "dead_provider"


PROGRAM = """
    from urllib.request import Request, urlopen
    body = json.dumps({"model": "coder-large", "stream": True, "messages": [{"role": "user", "content": "Hi"}]})
    key = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    for _ in range(2):
        urlopen(Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body.encode(), key)).read()
"""


def test_a_program_that_has_spent_its_budget_says_so(home, lab):
    home.write(
        lab_settings(lab, extra='models = [{ id = "coder-large", input_price = 1e6, output_price = 1e6 }]')
    )

    home.run("exec", "--model=coder-large", "--budget=1", "--", install(home, "program", PROGRAM))

    assert (latest(home).state, latest(home).stall.kind, latest(home).context_tokens) == (
        "error",
        "budget",
        2,
    )


def test_a_headless_agents_own_words_tell_the_cause(home, lab):
    home.write(lab_settings(lab))
    said = {
        "stopReason": "error",
        "errorMessage": "You've hit your usage limit",
        "role": "assistant",
        "content": [],
    }
    install(home, "pi", f"say({{'type': 'message_end', 'message': {said}}})")

    with pytest.raises(PickerError):
        run(start(home, model="pi/coder-large", prompt="Hi", headless=True))

    assert (latest(home).state, latest(home).stall) == ("error", Stall("quota", said["errorMessage"]))


def test_an_answer_matters_more_than_its_activity(home, lab, monkeypatch):
    def refuse(*arguments):
        raise StoreError("the disk is full")

    home.write(lab_settings(lab))
    monkeypatch.setattr(Activities, "save", refuse)

    assert run(start(home, model="coder-large", agent="chat", prompt="Hi")) == "Hello from coder-large."


@pytest.mark.parametrize("config", ["", 'notify = ["tell-me"]'])
def test_codex_is_hurried_only_if_no_program_of_the_users_comes_after_its_turn(home, lab, config):
    home.write(lab_settings(lab))
    (home.user / ".codex").mkdir()
    (home.user / ".codex/config.toml").write_text(config)
    lingering = """
        if "exec" not in sys.argv: sys.exit("login" in sys.argv)
        say({"type": "item.completed", "item": {"type": "agent_message", "text": "Hi"}})
        say({"type": "turn.completed"})
        time.sleep(%d)
        note("notified")
    """
    install(home, "codex", lingering % (1 if config else 20))

    assert run(start(home, model="codex/coder-large", prompt="Hi", headless=True)) == "Hi"

    assert notes(home) == (["notified"] if config else [])

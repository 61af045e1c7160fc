from markdown_it import MarkdownIt

from picker.sessions.export import markdown_of
from picker.store.activities import SessionActivity
from tests.agents.fakes import new_session, plan_on
from tests.support.chats import IMAGE, NOTES, chat, declare_models, deltas


def headings(markdown):
    tokens = MarkdownIt().parse(markdown)
    return [tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open" and t.level == 0]


def test_the_command_prints_a_chat_with_its_files_and_bill(home, lab):
    declare_models(home, lab)
    lab.script = lambda request: "It is **red** ✓"
    session_id = chat(home, "What is <it>?", attachments=(IMAGE, NOTES))
    expected = f"""# What is \\<it\\>?

- Started: {home.sessions()[0].started}
- Agent: chat
- Model: lab:coder-large
- Route: lab
- Tokens: 1 in, 1 out
- Cost: $0.02

## You

> What is <it>?

Attached image: dot.png

Attached file: notes.txt

````
café ``` notes
````

## lab:coder-large

It is **red** ✓

*1 in, 1 out · $0.02*
"""
    assert home.run("session", "export", session_id[:6]).stdout == expected
    missing = home.run("session", "export", "nothing")
    assert (missing.returncode, missing.stdout) == (1, "") and "no session" in missing.stderr


def test_no_message_can_swallow_the_next_or_pass_for_one(home, lab):
    lab.script = lambda request: deltas([("reasoning_content", "## Hm"), ("content", "```py\nopen(")])
    session_id, store = chat(home, "hi\r## lab:forged\n```"), home.context().store
    store.messages.add(session_id, "assistant", "<!-- never closed", "m", whole=False)
    store.messages.add(session_id, "tool", '"```"', "task")
    store.messages.add(session_id, "error", "it broke")
    assert headings(markdown_of(store, session_id))[1:] == [
        "You",
        "Thinking",
        "lab:coder-large",
        "m (cut short)",
        "Tool: task",
        "Error",
    ]


def test_an_agent_in_a_terminal_has_its_prompt_and_last_answer(home, lab):
    session_id, store = new_session(home, plan_on(home, lab)), home.context().store
    store.messages.add(session_id, "user", "fix it")
    store.activities.save(session_id, SessionActivity(answer="Fixed."))
    assert markdown_of(store, session_id).endswith("> fix it\n\n## Last answer\n\nFixed.\n")

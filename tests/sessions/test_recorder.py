from picker.events import Text
from picker.sessions.recorder import Recorder
from tests.support.gate import start


def test_an_answer_is_readable_while_it_arrives_and_each_piece_is_written_once(home, lab, monkeypatch):
    session, messages, shown, written = (
        start(home, model="coder-large"),
        home.context().store.messages,
        [],
        [],
    )
    append = messages.append
    monkeypatch.setattr(messages, "append", lambda row, text: (written.append(text), append(row, text)))
    recorder = Recorder(messages, session.id, "lab:coder-large", shown.append)
    for piece in ("One, ", "two, ", "three"):
        recorder.record(Text(piece))
        recorder.flush()

    assert written == ["two, ", "three"]
    assert [(message.text, message.whole) for message in messages.of(session.id)] == [
        ("One, two, three", False)
    ]
    assert messages.last_answer(session.id) == shown[-1].text == "One, two, three"

    recorder.record(Text(" and"))
    recorder.close(whole=False)
    assert [message.text for message in messages.of(session.id)] == recorder.answer == ["One, two, three and"]

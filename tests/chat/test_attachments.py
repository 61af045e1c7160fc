import json
from base64 import b64encode

import pytest

from picker.errors import Refusal
from picker.gate.attachments import LARGEST_IMAGE, LARGEST_TEXT, attachment_of, read_attachment
from picker.gate.request import parse_request
from tests.support.chats import IMAGE, NOTES, PNG, carry_on, chat, declare_models, said
from tests.support.gate import refusal

BASE64 = b64encode(PNG).decode()


@pytest.mark.parametrize(
    ("wire", "part"),
    [
        ("chat", {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}}),
        ("responses", {"type": "input_image", "image_url": f"data:image/png;base64,{BASE64}"}),
        (
            "messages",
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}},
        ),
    ],
)
def test_files_go_with_their_message_in_this_turn_and_the_next(home, lab, wire, part):
    declare_models(home, lab, [wire])
    carry_on(home, chat(home, attachments=(IMAGE, NOTES)), prompt="two")
    assert len(lab.calls) == 2
    for call in lab.calls:
        image, notes, prompt = call.body["input" if wire == "responses" else "messages"][0]["content"]
        assert part.items() <= image.items()
        assert (notes["text"], prompt["text"]) == (
            "Attached file notes.txt:\n````\ncafé ``` notes\n````",
            "one",
        )


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (b"%PDF-1.7\n", "is neither UTF-8 text nor"),
        (b"a\0b", "is neither UTF-8 text nor"),
        ("café".encode("cp1252"), "is neither UTF-8 text nor"),
        ("hi".encode("utf-16-le"), "is neither UTF-8 text nor"),
        (b"", "is empty"),
        (b"x" * (LARGEST_TEXT + 1), "is over the limit of 1 MB for a text file"),
        (PNG.ljust(LARGEST_IMAGE + 1), "is over the limit of 5 MB for an image"),
    ],
    ids=lambda value: str(len(value)),
)
def test_a_file_that_no_model_could_take_is_refused_with_its_reason(home, content, why):
    (path := home.folder / "it.txt").write_bytes(content)
    with pytest.raises(Refusal, match=f'"it.txt" {why}'):
        read_attachment(path)


def test_the_content_decides_the_kind_and_a_file_at_the_limit_is_whole(home):
    (path := home.folder / "shot.txt").write_bytes(content := PNG.ljust(LARGEST_IMAGE))
    assert read_attachment(path) == ("shot.txt", "image/png", content)
    assert attachment_of("a.png", b"\xef\xbb\xbfwords") == ("a.png", "text/plain", b"words")
    for wrong, why in ((home.folder, "is a folder"), (home.folder / "gone", "cannot be read")):
        with pytest.raises(Refusal, match=why):
            read_attachment(wrong)


def test_a_model_without_vision_is_refused_an_image_and_one_with_it_is_offered(home, lab):
    declare_models(home, lab)
    refused = refusal(home, model="lab:coder-small", prompt="hi", attachments=(NOTES, IMAGE))
    assert str(refused) == 'model "lab:coder-small" does not read images, and this message has "dot.png"'
    assert (refused.choices, home.sessions()) == (["lab:coder-large"], [])
    chat(home, model="lab:coder-small", attachments=(NOTES,))


def test_a_chat_with_an_image_does_not_move_to_a_model_without_vision_until_an_edit_takes_it_out(home, lab):
    declare_models(home, lab)
    session_id = chat(home, attachments=(IMAGE,))
    with pytest.raises(Refusal, match=r'this chat has "dot\.png"'):
        carry_on(home, session_id, prompt="two", model="lab:coder-small")
    assert (len(lab.calls), len(said(home))) == (1, 2)
    first = home.context().store.messages.last_prompt(session_id)
    carry_on(home, session_id, prompt="one", model="lab:coder-small", replaces=first.id)
    assert lab.calls[1].body["messages"] == [{"role": "user", "content": "one"}]


def test_only_a_chat_takes_files_and_only_with_a_message(home, lab):
    home.add_program("pi")
    assert "only a chat" in str(refusal(home, model="pi/coder-large", prompt="hi", attachments=(NOTES,)))
    assert "need a message" in str(refusal(home, model="coder-large", attachments=(NOTES,)))


def test_the_limits_on_a_message_and_on_a_whole_chat(home, lab, monkeypatch):
    assert "at most 10 files" in str(
        refusal(home, model="coder-large", prompt="hi", attachments=(NOTES,) * 11)
    )
    monkeypatch.setattr("picker.gate.attachments.LARGEST_HISTORY", len(PNG))
    session_id = chat(home, attachments=(IMAGE,))
    with pytest.raises(Refusal, match="start a new chat"):
        carry_on(home, session_id, prompt="two", attachments=(NOTES,))


def test_a_deleted_chat_leaves_no_byte_of_its_files(home, lab):
    session_id = chat(home, attachments=(attachment_of("secret-name.txt", b"secret-words " * 999),))

    def stored():
        return b"".join(path.read_bytes() for path in home.picker.rglob("*.db*"))

    assert b"secret-words" in stored()
    home.context().store.sessions.delete(session_id)
    assert b"secret-" not in stored()


@pytest.mark.parametrize("key", ["attachments", "replaces", "stop_first"])
def test_a_request_file_or_an_http_body_has_none_of_the_windows_own_keys(key):
    with pytest.raises(Refusal, match="unknown key"):
        parse_request(json.dumps({key: 1}).encode())


def test_the_command_attaches_a_file(home, lab):
    (home.folder / "a.py").write_text("x = 1")
    home.json("session", "start", "--model=coder-large", "--prompt=why", "--attach=a.py", "--headless")
    assert lab.calls[0].body["messages"][0]["content"] == "Attached file a.py:\n```\nx = 1\n```\n\nwhy"

"""Chats, their files and their providers' answers, in tests."""

import json
import struct
import zlib

from picker.gate.attachments import attachment_of
from picker.gate.request import Request
from picker.sessions.resume import resume
from tests.support.gate import run, start
from tests.support.home import lab_settings
from tests.support.provider import Raw


def _chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


_ONE_RED_PIXEL = {
    b"IHDR": struct.pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0),
    b"IDAT": zlib.compress(b"\0\xff\0\0"),
    b"IEND": b"",
}
PNG = b"\x89PNG\r\n\x1a\n" + b"".join(map(_chunk, _ONE_RED_PIXEL, _ONE_RED_PIXEL.values()))
IMAGE, NOTES = attachment_of("dot.png", PNG), attachment_of("notes.txt", "café ``` notes".encode())


def declare_models(home, lab, wires='["chat"]'):
    """The large one reads images and the small one does not. A token costs a cent, in or out."""
    priced = "input_price = 10000, output_price = 10000"
    models = f'{{ id = "coder-large", vision = true, {priced} }}, {{ id = "coder-small", vision = false, {priced} }}'
    home.write(lab_settings(lab, wires, extra=f"models = [{models}]"))


def chat(home, prompt="one", **request):
    """The id of a chat that has had its first answer."""
    pending = start(home, **{"model": "lab:coder-large", "prompt": prompt} | request)
    run(pending)
    return pending.id


def carry_on(home, session_id, **request):
    return run(resume(home.context(), session_id, Request(**request), "cli"))


def said(home, session_id=None):
    return [(m.role, m.text) for m in home.context().store.messages.of(session_id or home.sessions()[0].id)]


def deltas(pieces):
    """An answer on the chat wire from (field, text) pairs, which may be slow to come."""

    def events():
        for field, text in pieces:
            yield {"delta": {field: text}}
        yield {"delta": {}, "finish_reason": "stop"}

    lines = (f"data: {json.dumps({'choices': [event]})}\n\n".encode() for event in events())
    return Raw(lines, headers={"content-type": "text/event-stream"})

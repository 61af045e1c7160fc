"""Each wire's parts, by its name."""

from collections.abc import Callable
from typing import NamedTuple

from picker.wires.chat import answers as chat_answers
from picker.wires.chat import fitting as chat_fitting
from picker.wires.chat import requests as chat_requests
from picker.wires.exchange import Target
from picker.wires.gemini import answers as gemini_answers
from picker.wires.gemini import requests as gemini_requests
from picker.wires.messages import answers as messages_answers
from picker.wires.messages import fitting as messages_fitting
from picker.wires.messages import requests as messages_requests
from picker.wires.neutral import Conversation, Json
from picker.wires.reading import AnswerReader
from picker.wires.responses import answers as responses_answers
from picker.wires.responses import fitting as responses_fitting
from picker.wires.responses import requests as responses_requests
from picker.wires.writing import AnswerWriter


class WireFormat(NamedTuple):
    path: str  # under its base
    read_request: Callable[[Json], Conversation]
    write_request: Callable[[Conversation, Target], Json] | None
    pass_on: Callable[[Json, Target], Json]  # a copy of the request, equal to it if nothing had to change
    reader: type[AnswerReader]
    writer: type[AnswerWriter]
    error_body: Callable[[int, str, str], Json]
    overflow_words: Callable[[int, int], str]  # those at which its agents compact
    keep_alive: bytes


WIRES = {
    "chat": WireFormat(
        "/chat/completions",
        chat_requests.read_request,
        chat_requests.write_request,
        chat_fitting.pass_on,
        chat_answers.ChatReader,
        chat_answers.ChatWriter,
        chat_answers.error_body,
        chat_answers.overflow_words,
        b": keep-alive\n\n",
    ),
    "responses": WireFormat(
        "/responses",
        responses_requests.read_request,
        responses_requests.write_request,
        responses_fitting.pass_on,
        responses_answers.ResponsesReader,
        responses_answers.ResponsesWriter,
        chat_answers.error_body,
        chat_answers.overflow_words,
        responses_answers.KEEP_ALIVE,
    ),
    "messages": WireFormat(
        "/v1/messages",
        messages_requests.read_request,
        messages_requests.write_request,
        messages_fitting.pass_on,
        messages_answers.MessagesReader,
        messages_answers.MessagesWriter,
        messages_answers.error_body,
        messages_answers.overflow_words,
        messages_answers.KEEP_ALIVE,
    ),
    "gemini": WireFormat(
        "/v1beta/models",
        gemini_requests.read_request,
        None,
        gemini_requests.pass_on,
        gemini_answers.GeminiReader,
        gemini_answers.GeminiWriter,
        gemini_answers.error_body,
        gemini_answers.overflow_words,
        gemini_answers.KEEP_ALIVE,
    ),
}

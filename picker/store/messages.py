"""What was said in a session: a chat's whole history, or an agent's prompts and headless answers."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from picker.store.attachment import Attachment
from picker.store.database import Database

# Models see only "user" and "assistant". An "unsent" message is the person's, and got no answer.
# An edit or a retry leaves an "old_prompt" or an "old_answer".
Role = Literal[
    "user", "unsent", "assistant", "thinking", "old_prompt", "old_answer", "tool", "error", "notice"
]

_TEXT = """iif(whole, text, text || coalesce((
    SELECT group_concat(text, '') FROM (SELECT text FROM message_parts WHERE message_id = messages.id ORDER BY id)
), ''))"""


class Bill(NamedTuple):
    """What the requests behind one answer used."""

    input_tokens: int
    output_tokens: int
    cost: float | None  # US dollars; None is unknown
    is_estimated: bool


class Message(NamedTuple):
    id: int
    role: Role
    text: str  # for a tool, its result as JSON
    label: str | None = None  # the model that answered, or the tool that was called
    whole: bool = True  # False for an answer that is still arriving, or that was cut short
    bill: Bill | None = None  # of a chat's answer
    attachments: tuple[Attachment, ...] = ()


class Messages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        session_id: str,
        role: Role,
        text: str,
        label: str | None = None,
        *,
        whole: bool = True,
        attachments: Sequence[Attachment] = (),
    ) -> Message:
        with self._database.transaction() as connection:
            sql = "INSERT INTO messages (session_id, role, text, label, whole) VALUES (?, ?, ?, ?, ?)"
            row_id = connection.execute(sql, (session_id, role, text, label, whole)).lastrowid
            sql = "INSERT INTO attachments (message_id, name, mime, content) VALUES (?, ?, ?, ?)"
            connection.executemany(sql, [(row_id, *attachment) for attachment in attachments])
        return Message(row_id or 0, role, text, label, whole, None, tuple(attachments))

    def append(self, message_id: int, text: str) -> None:
        """To a message that is still arriving. It is a row apart, since SQLite would write the whole text again."""
        self._database.write("INSERT INTO message_parts (message_id, text) VALUES (?, ?)", message_id, text)

    def save(self, message: Message) -> None:
        bill = message.bill and json.dumps(message.bill)
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM message_parts WHERE message_id = ?", (message.id,))
            sql = "UPDATE messages SET text = ?, whole = ?, bill = ? WHERE id = ?"
            connection.execute(sql, (message.text, message.whole, bill, message.id))

    def bill_since(self, session_id: str, request_id: int) -> tuple[Bill | None, int]:
        """For a chat's requests after that one, and the id of the last. An agent's do not line up with its answers."""
        sql = """SELECT max(id), sum(input_tokens), sum(output_tokens),
                 iif(count(cost) = count(*), round(total(cost), 10), NULL), max(is_estimated)
                 FROM requests WHERE session_id = ? AND id > ? AND agent = 'chat'"""
        for last, *figures in self._database.read(sql, session_id, request_id):
            if last:
                return Bill(*figures), last
        return None, request_id

    def notices(self, session_id: str) -> list[str]:
        sql = "SELECT text FROM messages WHERE session_id = ? AND role = 'notice' GROUP BY text ORDER BY min(id)"
        return [text for (text,) in self._database.read(sql, session_id)]

    def last_answer(self, session_id: str) -> str | None:
        sql = f"SELECT {_TEXT} FROM messages WHERE session_id = ? AND role = 'assistant' ORDER BY id DESC LIMIT 1"
        return next((text for (text,) in self._database.read(sql, session_id)), None)

    def last_prompt(self, session_id: str) -> Message | None:
        """Whether or not it was answered."""
        newest = "SELECT max(id) FROM messages WHERE session_id = ?1 AND role IN ('user', 'unsent')"
        return next(iter(self._select(f"id = ({newest})", session_id)), None)

    def mark_unsent(self, session_id: str) -> None:
        """The person's last message, if no word of an answer has followed it.

        One that was only sent again gets its earlier answer back instead.
        """
        newest = "SELECT max(id) FROM messages WHERE session_id = ?1 AND role IN ('user', 'assistant')"
        unanswered = f"id = ({newest}) AND role = 'user'"
        with self._database.transaction() as connection:
            sql = f"""UPDATE messages SET role = 'assistant' WHERE session_id = ?1 AND role = 'old_answer'
                      AND id >= (SELECT earlier_answer FROM messages WHERE {unanswered})"""
            connection.execute(sql, (session_id,))
            connection.execute(f"UPDATE messages SET role = 'unsent' WHERE {unanswered}", (session_id,))

    def set_answer_aside(self, session_id: str, prompt_id: int) -> None:
        """For a retry of the last message. The errors of earlier tries go."""
        first = "SELECT min(id) FROM messages WHERE session_id = ?1 AND id > ?2 AND role = 'assistant'"
        sql = f"UPDATE messages SET earlier_answer = coalesce(({first}), earlier_answer) WHERE id = ?2"
        self._database.write(sql, session_id, prompt_id)
        sql = "DELETE FROM messages WHERE session_id = ? AND id > ? AND role = 'error'"
        self._database.write(sql, session_id, prompt_id)
        self.set_aside(session_id, prompt_id + 1)

    def set_aside(self, session_id: str, first_id: int) -> None:
        """What was said from that message on stays to be read, but leaves the history that models get."""
        sql = """UPDATE messages SET role = iif(role = 'user', 'old_prompt', 'old_answer')
                 WHERE session_id = ? AND id >= ? AND role IN ('user', 'assistant')"""
        self._database.write(sql, session_id, first_id)

    def left_out(self, session_id: str) -> frozenset[int]:
        """The ids of what was said, but is not in the history that models get."""
        sql = (
            "SELECT id FROM messages WHERE session_id = ? AND role IN ('unsent', 'old_prompt', 'old_answer')"
        )
        return frozenset(message_id for (message_id,) in self._database.read(sql, session_id))

    def remove_unsent(self, session_id: str, message_id: int) -> None:
        """With the thinking that led to nothing, and the error that says why."""
        next_prompt = """SELECT min(id) FROM messages
                         WHERE session_id = ?1 AND id > ?2 AND role IN ('user', 'unsent', 'old_prompt')"""
        sql = f"""DELETE FROM messages WHERE session_id = ?1 AND (
                      id = ?2 AND role = 'unsent'
                      OR id > ?2 AND id < coalesce(({next_prompt}), id + 1) AND role IN ('thinking', 'error'))"""
        self._database.write(sql, session_id, message_id)

    def erase_unsent(self, session_id: str, message_id: int) -> None:
        """So that the file holds none of it either."""
        self.remove_unsent(session_id, message_id)
        self._database.scrub()

    def unanswered(self, session_id: str) -> str | None:
        """The last that was said, if it is the person's."""
        sql = """SELECT role, text FROM messages WHERE session_id = ? AND role IN ('user', 'unsent', 'assistant')
                 ORDER BY id DESC LIMIT 1"""
        return next((text for role, text in self._database.read(sql, session_id) if role == "user"), None)

    def get(self, session_id: str, message_id: int) -> Message | None:
        return next(iter(self._select("id = ?2", session_id, message_id)), None)

    def of(self, session_id: str, after: int = 0) -> list[Message]:
        return self._select("id > ?2", session_id, after)

    def attachments_in_history(self, session_id: str, but_for: int | None = None) -> tuple[Attachment, ...]:
        """Those that go to the model again with each turn. `but_for` is a message's id."""
        by_message = self._attachments("role = 'user' AND id IS NOT ?2", session_id, but_for)
        return tuple(attachment for attachments in by_message.values() for attachment in attachments)

    def _select(self, condition: str, session_id: str, *values: object) -> list[Message]:
        sql = f"""SELECT id, role, {_TEXT}, label, whole, bill FROM messages
                  WHERE session_id = ?1 AND {condition} ORDER BY id"""
        rows = self._database.read(sql, session_id, *values)
        attached = self._attachments(condition, session_id, *values)
        return [
            Message(
                row_id, role, text, label, bool(whole), bill and Bill(*json.loads(bill)), attached[row_id]
            )
            for row_id, role, text, label, whole, bill in rows
        ]

    def _attachments(self, condition: str, *values: object) -> dict[int, tuple[Attachment, ...]]:
        sql = f"""SELECT message_id, name, mime, content FROM attachments
                  WHERE message_id IN (SELECT id FROM messages WHERE session_id = ?1 AND {condition}) ORDER BY id"""
        by_message: dict[int, tuple[Attachment, ...]] = defaultdict(tuple)
        for message_id, *fields in self._database.read(sql, *values):
            by_message[message_id] += (Attachment(*fields),)
        return by_message


def join_parts(connection: sqlite3.Connection, session_id: str) -> None:
    """Of the answers that a crash has left in pieces, which the search index does not see."""
    unfinished = "session_id = ? AND NOT whole"
    connection.execute(f"UPDATE messages SET text = {_TEXT} WHERE {unfinished}", (session_id,))
    sql = f"DELETE FROM message_parts WHERE message_id IN (SELECT id FROM messages WHERE {unfinished})"
    connection.execute(sql, (session_id,))

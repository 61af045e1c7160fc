"""What was said in a session: a chat's whole history, or an agent's prompts and headless answers."""

from typing import Literal, NamedTuple

from picker.store.database import Database

# An "unsent" message is the person's, and got no answer. No model sees it unless they send it again.
Role = Literal["user", "unsent", "assistant", "tool", "error", "notice"]

_TEXT = """iif(whole, text, text || coalesce((
    SELECT group_concat(text, '') FROM (SELECT text FROM message_parts WHERE message_id = messages.id ORDER BY id)
), ''))"""


class Message(NamedTuple):
    id: int
    role: Role
    text: str  # for a tool, its result as JSON
    label: str | None = None  # the model that answered, or the tool that was called
    whole: bool = True  # False for an answer that is still arriving, or that was cut short


class Messages:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, session_id: str, role: Role, text: str, label: str | None = None, *, whole: bool = True
    ) -> Message:
        sql = "INSERT INTO messages (session_id, role, text, label, whole) VALUES (?, ?, ?, ?, ?)"
        row_id = self._database.write(sql, session_id, role, text, label, whole).lastrowid
        return Message(row_id or 0, role, text, label, whole)

    def append(self, message_id: int, text: str) -> None:
        """To a message that is still arriving. It is a row apart, since SQLite would write the whole text again."""
        self._database.write("INSERT INTO message_parts (message_id, text) VALUES (?, ?)", message_id, text)

    def save(self, message: Message) -> None:
        with self._database.transaction() as connection:
            connection.execute("DELETE FROM message_parts WHERE message_id = ?", (message.id,))
            sql = "UPDATE messages SET text = ?, whole = ? WHERE id = ?"
            connection.execute(sql, (message.text, message.whole, message.id))

    def notices(self, session_id: str) -> list[str]:
        sql = "SELECT text FROM messages WHERE session_id = ? AND role = 'notice' GROUP BY text ORDER BY min(id)"
        return [text for (text,) in self._database.read(sql, session_id)]

    def last_answer(self, session_id: str) -> str | None:
        sql = f"SELECT {_TEXT} FROM messages WHERE session_id = ? AND role = 'assistant' ORDER BY id DESC LIMIT 1"
        return next((text for (text,) in self._database.read(sql, session_id)), None)

    def mark_unsent(self, session_id: str) -> None:
        """The person's last message, if no word of an answer has followed it."""
        newest = "SELECT max(id) FROM messages WHERE session_id = ? AND role IN ('user', 'assistant')"
        self._database.write(
            f"UPDATE messages SET role = 'unsent' WHERE id = ({newest}) AND role = 'user'", session_id
        )

    def remove_unsent(self, session_id: str, message_id: int) -> None:
        """With the error that says why it failed."""
        following = "SELECT min(id) FROM messages WHERE session_id = ?1 AND id > ?2"
        sql = f"""DELETE FROM messages WHERE session_id = ?1
                  AND (id = ?2 AND role = 'unsent' OR id = ({following}) AND role = 'error')"""
        self._database.write(sql, session_id, message_id)

    def unanswered(self, session_id: str) -> str | None:
        """The last message, if it is the person's."""
        sql = "SELECT role, text FROM messages WHERE session_id = ? ORDER BY id DESC LIMIT 1"
        return next((text for role, text in self._database.read(sql, session_id) if role == "user"), None)

    def of(self, session_id: str, after: int = 0) -> list[Message]:
        sql = f"SELECT id, role, {_TEXT}, label, whole FROM messages WHERE session_id = ? AND id > ? ORDER BY id"
        return [
            Message(row_id, role, text, label, bool(whole))
            for row_id, role, text, label, whole in self._database.read(sql, session_id, after)
        ]

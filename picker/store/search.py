"""Finding sessions by the words of their titles and messages. Triggers keep the two indexes in step."""

from contextlib import closing

from picker.store.database import Database
from picker.store.words import places_of, searchable

_MOST_WORDS = 32
_BEFORE, _LENGTH = 12, 160  # of an excerpt

_TITLES = """SELECT id FROM search_sessions
    WHERE search_sessions MATCH 'title: (' || ? || ')' ORDER BY rowid DESC LIMIT ?"""
_ANSWERS = """SELECT session_id, activities.answer FROM search_sessions JOIN activities ON session_id = id
    WHERE search_sessions MATCH 'answer: (' || ? || ')' ORDER BY search_sessions.rowid DESC LIMIT ?"""
_MESSAGES = """SELECT session_id, id FROM search_messages JOIN messages ON id = search_messages.rowid
    WHERE search_messages MATCH ? ORDER BY search_messages.rowid DESC"""


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find(self, query: str, most: int = -1) -> dict[str, str]:
        """The sessions that have all the words in their title or in one message, each with an excerpt of that.

        Titles come first, with no excerpt; then the latest messages. `most` bounds each kind.
        """
        match = _as_match(query)
        if not match or not self._database.path.exists():
            return {}
        with self._database.connection() as connection:
            found = {session_id: "" for (session_id,) in connection.execute(_TITLES, (match, most))}
            latest: dict[str, int] = {}
            with closing(connection.execute(_MESSAGES, (match,))) as hits:
                for session_id, message_id in hits:
                    latest.setdefault(session_id, message_id)
                    if len(latest) == most:
                        break
            text_of = "SELECT session_id, text FROM messages WHERE id = ?"
            said = [row for key in latest.values() for row in connection.execute(text_of, (key,))]
            said += connection.execute(_ANSWERS, (match, most))
        for session_id, text in said:
            if session_id not in found:
                found[session_id] = _excerpt(query, text)
        return found


def _as_match(query: str) -> str:
    """Each word is quoted, so none is syntax. One that ends in a letter may be the start of a longer one."""
    words = "".join(letter if letter.isprintable() else " " for letter in query).split()[:_MOST_WORDS]
    return " ".join(
        '"' + str(searchable(word)).replace('"', " ") + '"' + "*" * word[-1].isalnum()
        for word in words
        if any(map(str.isalnum, word))
    )


def _excerpt(query: str, text: str) -> str:
    """One line, from just before the longest word."""
    places = places_of(max(query.split(), key=len), text)
    place = places[0][0] if places else 0
    start = max(place - _BEFORE, 0)
    start = (start and text.find(" ", start, place) + 1) or start
    return "…" * bool(start) + " ".join(text[start : start + _LENGTH].split())

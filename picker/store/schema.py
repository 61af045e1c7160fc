"""The database's tables. A released step is never edited: a change is a new step at the end."""

MIGRATIONS: list[list[str]] = [
    [
        """CREATE TABLE sessions (
            id TEXT PRIMARY KEY, started TEXT NOT NULL, title TEXT NOT NULL, agent TEXT NOT NULL,
            model TEXT, project TEXT, folder TEXT NOT NULL, state TEXT NOT NULL, parent_id TEXT,
            pid INTEGER, pid_started REAL, native_id TEXT, exit_code INTEGER, detail TEXT,
            plan TEXT NOT NULL)""",
        "CREATE INDEX sessions_by_state ON sessions (state)",
        """CREATE TABLE messages (
            id INTEGER PRIMARY KEY, session_id TEXT NOT NULL, role TEXT NOT NULL, text TEXT NOT NULL,
            label TEXT, whole INTEGER NOT NULL)""",
        "CREATE INDEX messages_by_session ON messages (session_id)",
        "CREATE TABLE events (id INTEGER PRIMARY KEY, line TEXT NOT NULL)",
        """CREATE TABLE tool_calls (
            id INTEGER PRIMARY KEY, ts TEXT NOT NULL, tool TEXT NOT NULL, caller TEXT NOT NULL,
            arguments TEXT NOT NULL, result TEXT NOT NULL)""",
        """CREATE TABLE proposals (
            id TEXT PRIMARY KEY, task_id TEXT NOT NULL, state TEXT NOT NULL, record TEXT NOT NULL,
            approval TEXT)""",
    ],
    [
        """CREATE TABLE requests (
            id INTEGER PRIMARY KEY, ts TEXT NOT NULL, session_id TEXT NOT NULL, lineage TEXT NOT NULL,
            agent TEXT NOT NULL, project TEXT, provider TEXT NOT NULL, model TEXT, asked TEXT, reported TEXT,
            input_tokens INTEGER NOT NULL, cached_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL,
            cost REAL, first_token_seconds REAL, seconds REAL, problem TEXT, is_estimated INTEGER NOT NULL)""",
        "CREATE INDEX requests_by_session ON requests (session_id)",
        "CREATE INDEX requests_by_lineage ON requests (lineage, cost)",
        "CREATE TABLE message_parts (id INTEGER PRIMARY KEY, message_id INTEGER NOT NULL, text TEXT NOT NULL)",
        "CREATE INDEX message_parts_by_message ON message_parts (message_id)",
        """CREATE TRIGGER message_parts_go_with_their_message AFTER DELETE ON messages
            BEGIN DELETE FROM message_parts WHERE message_id = old.id; END""",
        # Version 1 left a chat's failed message in its history.
        """UPDATE messages SET role = 'unsent' WHERE role = 'user' AND 'error' = (
            SELECT role FROM messages AS later
            WHERE later.session_id = messages.session_id AND later.id > messages.id ORDER BY id LIMIT 1)""",
    ],
    [
        """CREATE TABLE activities (
            session_id TEXT PRIMARY KEY, state TEXT NOT NULL, since TEXT, question TEXT, answer TEXT,
            context_tokens INTEGER, context_window INTEGER, limits TEXT NOT NULL, stall TEXT NOT NULL)""",
        """CREATE TRIGGER activities_go_with_their_session AFTER DELETE ON sessions
            BEGIN DELETE FROM activities WHERE session_id = old.id; END""",
    ],
]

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
]

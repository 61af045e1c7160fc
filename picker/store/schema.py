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
        # The search index. `searchable` is picker.store.words'. A repair copies no search_ or summed_ table.
        "CREATE VIRTUAL TABLE search_messages USING fts5 (text, content = '', columnsize = 0, prefix = '1 2')",
        """INSERT INTO search_messages (rowid, text)
            SELECT id, searchable(text) FROM messages WHERE role IN ('user', 'unsent', 'assistant')""",
        """CREATE TRIGGER index_a_message AFTER INSERT ON messages WHEN new.role IN ('user', 'unsent', 'assistant')
            BEGIN INSERT INTO search_messages (rowid, text) VALUES (new.id, searchable(new.text)); END""",
        """CREATE TRIGGER index_a_changed_message AFTER UPDATE OF text, role ON messages BEGIN
            INSERT INTO search_messages (search_messages, rowid, text)
                SELECT 'delete', old.id, searchable(old.text) WHERE old.role IN ('user', 'unsent', 'assistant');
            INSERT INTO search_messages (rowid, text)
                SELECT new.id, searchable(new.text) WHERE new.role IN ('user', 'unsent', 'assistant'); END""",
        """CREATE TRIGGER unindex_a_message AFTER DELETE ON messages WHEN old.role IN ('user', 'unsent', 'assistant')
            BEGIN INSERT INTO search_messages (search_messages, rowid, text)
                VALUES ('delete', old.id, searchable(old.text)); END""",
        "CREATE VIRTUAL TABLE search_sessions USING fts5 (id, title, answer, columnsize = 0, prefix = '1 2')",
        "INSERT INTO search_sessions (id, title) SELECT id, searchable(title) FROM sessions ORDER BY rowid",
        """CREATE TRIGGER index_a_session AFTER INSERT ON sessions
            BEGIN INSERT INTO search_sessions (id, title) VALUES (new.id, searchable(new.title)); END""",
        """CREATE TRIGGER index_a_new_title AFTER UPDATE OF title ON sessions BEGIN
            UPDATE search_sessions SET title = searchable(new.title) WHERE id MATCH '"' || new.id || '"'; END""",
        """CREATE TRIGGER index_an_agents_answer BEFORE INSERT ON activities
            WHEN new.answer IS NOT (SELECT answer FROM activities WHERE session_id = new.session_id) BEGIN
            UPDATE search_sessions SET answer = searchable(new.answer) WHERE id MATCH '"' || new.session_id || '"';
            END""",
        """CREATE TRIGGER unindex_a_session AFTER DELETE ON sessions
            BEGIN DELETE FROM search_sessions WHERE id MATCH '"' || old.id || '"'; END""",
        # Requests by the quarter of an hour, which lies within one day in every time zone.
        """CREATE TABLE summed_requests (
            quarter INTEGER, model TEXT, provider TEXT, project TEXT, agent TEXT, requests INTEGER,
            input_tokens INTEGER, cached_tokens INTEGER, output_tokens INTEGER, known_cost REAL,
            unpriced INTEGER, estimated INTEGER, failed INTEGER,
            PRIMARY KEY (quarter, model, provider, project, agent)) WITHOUT ROWID""",
        """INSERT INTO summed_requests SELECT
            strftime('%s', ts) / 900, coalesce(model, ''), provider, coalesce(project, ''), agent, count(*),
            sum(input_tokens), sum(cached_tokens), sum(output_tokens), total(cost), count(*) - count(cost),
            sum(is_estimated), count(nullif(problem, 'abandoned')) FROM requests GROUP BY 1, 2, 3, 4, 5""",
        """CREATE TRIGGER sum_a_request AFTER INSERT ON requests BEGIN INSERT INTO summed_requests VALUES (
            strftime('%s', new.ts) / 900, coalesce(new.model, ''), new.provider, coalesce(new.project, ''), new.agent,
            1, new.input_tokens, new.cached_tokens, new.output_tokens, coalesce(new.cost, 0), new.cost IS NULL,
            new.is_estimated, nullif(new.problem, 'abandoned') IS NOT NULL)
            ON CONFLICT (quarter, model, provider, project, agent) DO UPDATE SET requests = requests + 1,
            input_tokens = input_tokens + new.input_tokens, cached_tokens = cached_tokens + new.cached_tokens,
            output_tokens = output_tokens + new.output_tokens, known_cost = known_cost + excluded.known_cost,
            unpriced = unpriced + excluded.unpriced, estimated = estimated + new.is_estimated,
            failed = failed + excluded.failed; END""",
        # A count of the changes to `sessions`, so that the window reads a long list only when it differs.
        "CREATE TABLE summed_changes AS SELECT 0 AS sessions",
        """CREATE TRIGGER count_a_start AFTER INSERT ON sessions
            BEGIN UPDATE summed_changes SET sessions = sessions + 1; END""",
        """CREATE TRIGGER count_a_change AFTER UPDATE ON sessions
            BEGIN UPDATE summed_changes SET sessions = sessions + 1; END""",
        """CREATE TRIGGER count_a_deletion AFTER DELETE ON sessions
            BEGIN UPDATE summed_changes SET sessions = sessions + 1; END""",
        "ALTER TABLE sessions ADD COLUMN reopened TEXT",
        "ALTER TABLE messages ADD COLUMN bill TEXT",
        # Of a prompt that is sent again: where the answer begins that comes back if no other does.
        "ALTER TABLE messages ADD COLUMN earlier_answer INTEGER",
        """CREATE TABLE attachments (
            id INTEGER PRIMARY KEY, message_id INTEGER NOT NULL, name TEXT NOT NULL, mime TEXT NOT NULL,
            content BLOB NOT NULL)""",
        "CREATE INDEX attachments_by_message ON attachments (message_id)",
        """CREATE TRIGGER attachments_go_with_their_message AFTER DELETE ON messages
            BEGIN DELETE FROM attachments WHERE message_id = old.id; END""",
    ],
]

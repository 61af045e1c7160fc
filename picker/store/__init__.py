"""Sessions, chat history, events and proposals, in SQLite."""

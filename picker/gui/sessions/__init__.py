"""The sidebar, and a session's own page."""

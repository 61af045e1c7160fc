"""A session's life: its start, its runner, resuming and stopping."""

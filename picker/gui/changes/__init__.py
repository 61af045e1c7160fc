"""What a session has changed, and what is to become of its worktree."""

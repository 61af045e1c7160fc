"""The page of what all sessions have used and cost."""

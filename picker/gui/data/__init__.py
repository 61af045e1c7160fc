"""What the window shows, kept in step with the files and the running sessions."""

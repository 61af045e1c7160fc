"""Files, processes, terminals, git and the desktop."""

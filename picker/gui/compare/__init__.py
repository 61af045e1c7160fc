"""One prompt on several choices, side by side."""

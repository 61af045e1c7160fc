"""The built-in chat session."""

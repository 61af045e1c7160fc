"""One session's way to its provider: the token, the model check, the meter and the budget."""

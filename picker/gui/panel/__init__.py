"""The pane on the right: a model's details, and the tools' results."""

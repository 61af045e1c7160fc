"""The base of every error that is worded for the user."""


class PickerError(Exception):
    """Its message names the cause, holds no secret, and is shown as it is."""

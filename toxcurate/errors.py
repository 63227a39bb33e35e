"""The error that users are meant to read."""


class CurateError(Exception):
    """An expected failure. Its message names the cause and the remedy, and is shown without a traceback."""

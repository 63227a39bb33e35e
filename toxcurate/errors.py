"""The errors that users are meant to read."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

_typed: Sequence[str] = ()  # not a context variable, which the stages' threads would not see


class CurateError(Exception):
    """An expected failure. Its message names the cause and the remedy, and is shown without a traceback."""


class Unclear(CurateError):
    """An input can be read in several ways. Its message ends with the command for the likeliest of them."""

    reason = "unclear"  # of the outcome that reports it

    def __init__(self, problem: str, options: Sequence[str] = ()) -> None:
        if options and _typed:
            problem += f"\nIf this guess is right, run:\n  {shlex.join([*_typed, *options])}"
        elif options:
            problem += f"\nIf this guess is right, add these options:\n  {shlex.join(options)}"
        super().__init__(problem)


@contextmanager
def typed_command(words: Sequence[str]) -> Iterator[None]:
    """Within the block, a suggestion is the whole of this command with the options that it lacks."""
    global _typed
    # An address and yt-dlp's options may hold a password, and after -- no option can follow.
    is_repeatable = not any("://" in w or w == "--" or w.startswith(("--proxy", "--ytdlp")) for w in words)
    before, _typed = _typed, words if is_repeatable else ()
    try:
        yield
    finally:
        _typed = before

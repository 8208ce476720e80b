"""Failures that the user can mend. They are shown as one message, with no traceback."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    pass


class ConfigError(UserError):
    pass


def cause_of(error: Exception) -> str:
    """Only our own messages are known to quote no content."""
    return str(error) if isinstance(error, UserError) else f"an internal error ({type(error).__name__})"


def nearest(word: object, choices: Iterable[str]) -> str:
    """The end of a sentence about a wrong word: the closest choice, and all of them."""
    valid = list(choices)
    if not valid:
        return "there is none to choose from"
    close = difflib.get_close_matches(str(word), valid, n=1, cutoff=0.5)
    listed = ", ".join(valid)
    return f"did you mean {close[0]!r}? (choices: {listed})" if close else f"choose from {listed}"

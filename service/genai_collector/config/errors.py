"""Failures that the user can mend. They are shown as one message, with no traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self


class UserError(Exception):
    pass


class ConfigError(UserError, ValueError):
    """A line for each mistake."""


class Problems:
    """Gathers mistakes, so that one run reports them all. On exit it raises them as the lines of one error."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def add(self, problem: str) -> None:
        self._lines.append(problem)

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            self.add(str(error))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if self._lines and kind is None:
            raise ConfigError("\n".join(dict.fromkeys(self._lines)))


def cause_of(error: Exception) -> str:
    """Only our own messages are known to quote no content."""
    return str(error) if isinstance(error, UserError) else f"an internal error ({type(error).__name__})"


def nearest(word: object, choices: Iterable[str]) -> str:
    """The end of a sentence about a wrong word: the choice that it may be a typo of, and all of them."""
    valid = list(choices)
    if not valid:
        return "there is none to choose from"
    # A word that is much longer or shorter is another word, and no typo.
    alike = [choice for choice in valid if abs(len(choice) - len(str(word))) <= 2]
    close = difflib.get_close_matches(str(word), alike, n=1, cutoff=0.74)
    listed = ", ".join(valid)
    return f"did you mean {close[0]!r}? (choices: {listed})" if close else f"choose from {listed}"

"""What settings are made of."""

from typing import Annotated, NamedTuple

import msgspec

# Written as a number of seconds, or in Go's form: 200ms, 1m30s.
Seconds = Annotated[float, "duration"]
# Written as a number of bytes, or with a unit: 64MiB, 1GB.
Bytes = Annotated[int, "size"]


class Settings(msgspec.Struct, frozen=True):
    """A section of the config. Raise ValueError in `__post_init__` to refuse it."""


def _positive(number: float) -> None:
    if number <= 0:
        raise ValueError("expected a value above zero")


Count = Annotated[int, _positive]
PositiveSeconds = Annotated[Seconds, _positive]
PositiveBytes = Annotated[Bytes, _positive]


class Needless(NamedTuple):
    """Annotates a Go Collector setting that is accepted with one line saying why it has no effect."""

    reason: str


GO_TUNING = Needless("it tunes the Go network stack")

"""What settings are made of."""

from typing import Annotated

import msgspec

# Written as a number of seconds, or in Go's form: 200ms, 1m30s.
Seconds = Annotated[float, "duration"]
# Written as a number of bytes, or with a unit: 64MiB, 1GB.
Bytes = Annotated[int, "size"]


class Settings(msgspec.Struct, frozen=True):
    """A section of the config. Raise ValueError in `__post_init__` to refuse it."""

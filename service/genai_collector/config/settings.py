"""What settings are made of."""

from typing import Annotated, Any, NamedTuple

import msgspec

from .addresses import Address

# Written as a number of seconds, or in Go's form: 200ms, 1m30s.
Seconds = Annotated[float, "duration"]
# Written as a number of bytes, or with a unit: 64MiB, 1GB.
Bytes = Annotated[int, "size"]
# Text, a number, a boolean, or a list or mapping of those, as YAML would read it.
Scalar = Annotated[Any, "typed"]


class Settings(msgspec.Struct, frozen=True):
    """A section of the config. Raise ValueError in `__post_init__` to refuse it."""

    def notes(self) -> list[str]:
        """Lines about settings that have no effect, each starting with the key."""
        return []


class Listener(NamedTuple):
    # As the config has it.
    endpoint: str
    uses_tls: bool = False


class ComponentSettings(Settings, frozen=True):
    """What the service has to know of a component before it is built."""

    def listeners(self) -> dict[str, Listener]:
        """By protocol."""
        return {}

    def destination(self, signal: str) -> tuple[str, Address] | None:
        """The protocol and the server that it sends to."""
        return None

    def topics(self, signal: str) -> set[tuple[str, str]]:
        """Each broker and topic that it reads or writes."""
        return set()

    def pipelines(self) -> list[str]:
        """Those that a connector sends to by name."""
        return []

    def data_dir(self) -> str | None:
        """The data folder, if it names one."""
        return None

    def check_signal(self, signal: str) -> None:
        """Raise ValueError, starting with the key, if a pipeline of this signal cannot use it."""

    def check_place(self, neighbours: Neighbours) -> None:
        """Raise ValueError if a processor cannot work where a pipeline has it."""


class Neighbours(NamedTuple):
    """What surrounds a processor in one pipeline."""

    # The types of the components that data may pass before it and after it, through connectors too.
    before: set[str]
    after: set[str]
    # The settings of the exporters that it leads to.
    exporters: list[Any]
    # Of all the pipelines that list it.
    signals: set[str]


def _positive(number: float) -> None:
    if number <= 0:
        raise ValueError("expected a value above zero")


Count = Annotated[int, _positive]
PositiveSeconds = Annotated[Seconds, _positive]
PositiveBytes = Annotated[Bytes, _positive]


class Ignored(NamedTuple):
    """Annotates a Go Collector setting that is accepted with one line saying why it has no effect."""

    reason: str


GO_TUNING = Ignored("it tunes the Go network stack")

# Annotates a setting that a reload leaves as it is. So is the presence of a section that has one.
NEEDS_RESTART = "needs restart"

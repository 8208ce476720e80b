"""What a dialect may see of a span, a span event or a log record."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Protocol

from ...util.recall import Recall


class Source(Protocol):
    """Read only. Where a key is repeated, its last value counts."""

    keys: tuple[str, ...]

    @property
    def name(self) -> str:
        """The name of the span or of the event."""

    @property
    def scope_name(self) -> str:
        """The name of the instrumentation."""

    @property
    def body(self) -> Any:
        """A log record's body; None for anything else."""

    @property
    def events(self) -> Sequence[Source]: ...

    def __contains__(self, key: str) -> bool: ...

    def get(self, key: str) -> Any:
        """The value as str, int, float, bool, bytes, list or dict; None if it is absent."""

    def text(self, key: str) -> bytes | None:
        """The UTF-8 of a string value; None for any other."""

    def encoded(self, keys: Iterable[str]) -> list[bytes]:
        """For each key, bytes that stand for it and its value."""

    def recall(self, asker: Hashable, text: bytes) -> Recall | None:
        """What `asker` has worked out from the start of this text, earlier in the trace."""

"""A cache for what senders choose, and so may make any size."""

from collections.abc import Callable

# Roughly what an entry, and a string in a tuple, cost beyond their content.
_ENTRY_BYTES = 500
_STRING_BYTES = 70


class BoundedCache[Key, Value](dict[Key, Value]):
    """Starts afresh when it is full, so that a hit costs one lookup and no bookkeeping."""

    def __init__(
        self, compute: Callable[[Key], Value], size_of: Callable[[Key], int], max_bytes: int
    ) -> None:
        self._compute = compute
        self._size_of = size_of
        self._max_bytes = max_bytes
        self._bytes = 0

    def __missing__(self, key: Key) -> Value:
        value, size = self._compute(key), self._size_of(key) + _ENTRY_BYTES
        if size <= self._max_bytes // 4:
            if self._bytes + size > self._max_bytes:
                self.clear()
                self._bytes = 0
            self[key] = value
            self._bytes += size
        return value


def size_of_strings(strings: tuple[str, ...]) -> int:
    return sum(map(str.__sizeof__, strings)) + _STRING_BYTES * len(strings)

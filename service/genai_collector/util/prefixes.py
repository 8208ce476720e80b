"""Remembers what was worked out from a text, for a later text that starts with it.

An agent sends its whole history again on every call. With this, a call costs what is new in it.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Any

import msgspec

from .search import hash64

# Secret, so that nobody can craft two texts with one hash.
_SEED = secrets.randbits(64)
_ENDING_BYTES = 24
_ENTRY_BYTES = 500
_length, _own_weight = attrgetter("length"), attrgetter("weight")


class Prefix(msgspec.Struct, frozen=True):
    """A text is known by its length and its hash, so a long one costs no more than a short one."""

    length: int
    ending: bytes
    digest: int
    value: Any
    # Roughly the bytes that the value takes.
    weight: int

    @classmethod
    def of(cls, text: bytes, length: int, value: Any, weight: int = 0) -> Prefix:
        ending = bytes(text[max(length - _ENDING_BYTES, 0) : length])
        return cls(length, ending, hash64(memoryview(text)[:length], _SEED), value, weight + _ENTRY_BYTES)

    def starts(self, text: bytes) -> bool:
        return (
            text[self.length - len(self.ending) : self.length] == self.ending
            and hash64(memoryview(text)[: self.length], _SEED) == self.digest
        )


class PrefixMemory:
    """Prefixes by key, such as a trace's id. When it is full, the key that was used least recently goes."""

    def __init__(self, max_bytes: int, most_per_key: int) -> None:
        self._max_bytes, self._most_per_key = max_bytes, most_per_key
        self._by_key: OrderedDict[Hashable, list[Prefix]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def starting(self, key: Hashable, text: bytes) -> Iterator[Prefix]:
        """Those that `text` starts with, the longest first."""
        for prefix in sorted(self._by_key.get(key, ()), key=_length, reverse=True):
            if prefix.starts(text):
                yield prefix

    def add(self, key: Hashable, *prefixes: Prefix, replacing: Prefix | None = None) -> None:
        with self._lock:
            old = self._by_key.pop(key, None)
            new = [each for each in (*(old or ()), *prefixes) if each is not replacing][-self._most_per_key :]
            self._bytes += _weight(new) - (0 if old is None else _weight(old))
            self._by_key[key] = new
            while self._bytes > self._max_bytes:
                self._bytes -= _weight(self._by_key.popitem(last=False)[1])

    def take_over(self, other: PrefixMemory) -> None:
        for key, prefixes in other._by_key.items():
            self.add(key, *prefixes)


def _weight(prefixes: list[Prefix]) -> int:
    weight: int = sum(map(_own_weight, prefixes), _ENTRY_BYTES)
    return weight

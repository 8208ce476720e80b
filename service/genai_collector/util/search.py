"""Quick searches and hashes of bytes."""

from collections.abc import Iterable, Sequence
from itertools import compress, count, repeat
from operator import not_

from stringzilla import contains
from stringzilla import count as occurrences
from stringzilla import hash as hash64

__all__ = ["Markers", "contains", "hash64", "occurrences"]


class Markers:
    """Texts of which data must hold one to be worth parsing. Put the most common first."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = dict.fromkeys(text.encode() for text in texts)
        # A text that holds another needs no search of its own, and lends that one its place.
        self._markers = list(
            dict.fromkeys(min((part for part in distinct if part in text), key=len) for text in distinct)
        )

    def occur_in(self, data: bytes) -> bool:
        return any(map(contains, repeat(data), self._markers))

    def among(self, items: Sequence[bytes]) -> list[int]:
        """The indexes of the items that hold a marker."""
        hits = list(map(contains, items, repeat(self._markers[0])))
        found = list(compress(count(), hits))
        if len(found) == len(items):
            return found
        # One search of all the rest usually rules out each other marker.
        rest = b"".join(compress(items, map(not_, hits)))
        for marker in self._markers[1:]:
            if contains(rest, marker):
                found += compress(count(), map(contains, items, repeat(marker)))
        return sorted(set(found))

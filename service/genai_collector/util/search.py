"""Quick searches and hashes of bytes."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import compress, count, repeat
from operator import not_

from stringzilla import contains, find
from stringzilla import count as occurrences
from stringzilla import hash as hash64

__all__ = ["Markers", "contains", "find", "hash64", "occurrences"]

_DISTINCTIVE = 5


class Markers:
    """Texts of which data must hold one to be worth parsing. Put the most common first."""

    def __init__(self, texts: Iterable[str]) -> None:
        markers: list[str] = []
        for text in texts:
            # Each marker costs a search, so two that have enough in common become one.
            for index, known in enumerate(markers):
                start, _, size = SequenceMatcher(None, text, known).find_longest_match()
                if size >= min(len(text), len(known), _DISTINCTIVE):
                    markers[index] = text[start : start + size]
                    break
            else:
                markers.append(text)
        self._markers = [marker.encode() for marker in dict.fromkeys(markers)]

    def occur_in(self, data: bytes) -> bool:
        return any(map(contains, repeat(data), self._markers))

    def among(self, items: Sequence[bytes]) -> Sequence[int]:
        """The indexes of the items that hold a marker."""
        hits = list(map(contains, items, repeat(self._markers[0])))
        if all(hits):
            return range(len(items))
        found = list(compress(count(), hits))
        # One search of all the rest usually rules out each other marker.
        rest = b"".join(compress(items, map(not_, hits)))
        for marker in self._markers[1:]:
            if contains(rest, marker):
                found += (more := list(compress(count(), map(contains, items, repeat(marker)))))
                if len(more) == len(items):  # It is likely to settle the next request too.
                    self._markers = [marker, *(each for each in self._markers if each != marker)]
                    return more
        return sorted(set(found))

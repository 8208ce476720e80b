"""The work on traces' histories that `normalize`, the dialects and `redact` remember, within one bound."""

from collections.abc import Hashable
from typing import Any, NamedTuple

from . import jsonlists
from .prefixes import Prefix, PrefixMemory

# Shorter text is quicker to work on than to look up.
SHORTEST = 2048
# A trace may have this many agents, each with a history of its own.
_MEMORY = PrefixMemory(max_bytes=32 << 20, most_per_key=8)
_ASKED: set[int] = set()
_MOST_ASKED = 20_000


class Earlier[Result](NamedTuple):
    result: Result
    # The entries that have been added since, as a list.
    rest: bytes


class Recall:
    """For one text. The key names who asks, the trace, and what in the span the text is."""

    def __init__(self, key: Hashable, text: bytes) -> None:
        self._key, self.text = key, text
        self._found: Prefix | None = None

    @classmethod
    def of(cls, key: Hashable, text: bytes) -> Recall | None:
        """None for a short text, and the first time for a key: most traces have only one call."""
        if len(text) < SHORTEST:
            return None
        if (hashed := hash(key)) in _ASKED:
            return cls(key, text)
        if len(_ASKED) > _MOST_ASKED:
            _ASKED.clear()
        _ASKED.add(hashed)
        return None

    def about(self, part: bytes) -> Recall:
        """For the part of the text that grows."""
        return Recall(self._key, part)

    def start(self) -> Prefix | None:
        """The longest remembered text that this one starts with."""
        self._found = next(_MEMORY.starting(self._key, self.text), None)
        return self._found

    def whole(self) -> Prefix | None:
        """This very text, if it is remembered."""
        prefix = self.start()
        return prefix if prefix and prefix.length == len(self.text) else None

    def earlier_list(self) -> Earlier[Any] | None:
        """For a JSON list that adds entries to a remembered one."""
        prefix = self.start()
        rest = prefix and jsonlists.after(self.text, prefix.length)
        return Earlier(prefix.value, rest) if prefix and rest and not jsonlists.is_empty(rest) else None

    def remember(self, result: object, weight: int, length: int | None = None) -> None:
        """By default the text is a valid JSON list, and is remembered up to the end of its last entry."""
        prefix = Prefix.of(self.text, length or jsonlists.last_end(self.text), result, weight)
        _MEMORY.add(self._key, prefix, replacing=self._found)

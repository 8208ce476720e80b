"""Makes a record's input count include the cache, and its output count the reasoning."""

from collections.abc import Callable
from typing import NamedTuple, Self

from . import names
from .extraction.extraction import KEPT_AS
from .vendors.usage import corrections

_PARTS = frozenset({names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS, names.REASONING_TOKENS})
_TOTALS = (
    "gen_ai.usage.total_tokens",
    "llm.usage.total_tokens",
    "llm.token_count.total",
    "ai.usage.totalTokens",
)


class TokenCheck(NamedTuple):
    # Where each count is among the attributes.
    places: dict[str, int]
    total: int | None
    # The counts that have been corrected already.
    settled: frozenset[str]

    @classmethod
    def for_keys(cls, keys: tuple[str, ...]) -> Self | None:
        """None if there is nothing that a count could leave out."""
        if _PARTS.isdisjoint(keys):
            return None
        places = {key: place for place, key in enumerate(keys) if key in KEPT_AS or key in _PARTS}
        total = next((keys.index(key) for key in _TOTALS if key in keys), None)
        return cls(
            places, total, frozenset(key for key in KEPT_AS if KEPT_AS[key] in keys or key not in places)
        )

    def corrected(self, count_at: Callable[[int], int | None], cache_is_beside: bool) -> dict[str, int]:
        counts = {key: count_at(place) for key, place in self.places.items()}
        found = corrections(counts.get, None if self.total is None else count_at(self.total), cache_is_beside)
        return {key: count for key, count in found.items() if key not in self.settled} if found else found

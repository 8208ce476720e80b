"""Makes a record's input count include the cache, and its output count the reasoning."""

from collections.abc import Callable, Container

from . import names
from .extraction.extraction import KEPT_AS
from .vendors.usage import corrections

# Without one of these, there is nothing that a count could leave out.
PARTS = frozenset({names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS, names.REASONING_TOKENS})
_TOTALS = (
    "gen_ai.usage.total_tokens",
    "llm.usage.total_tokens",
    "llm.token_count.total",
    "ai.usage.totalTokens",
)


def corrected(
    keys: Container[str], count_of: Callable[[str], int | None], cache_is_beside: bool
) -> dict[str, int]:
    """The counts to replace: those that a record has, and that have not been corrected already."""
    total = next(filter(keys.__contains__, _TOTALS), None)
    found = corrections(count_of, count_of(total) if total else None, cache_is_beside)
    return found and {key: count for key, count in found.items() if key in keys and KEPT_AS[key] not in keys}

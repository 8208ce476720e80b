"""Makes a record's input count include the cache, and its output count the reasoning."""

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
# All that `corrected` looks at.
COUNTS = frozenset({*PARTS, *_TOTALS, *KEPT_AS, *KEPT_AS.values()})


def corrected(counts: dict[str, int | None], cache_is_beside: bool) -> dict[str, int]:
    """Of a record's `COUNTS`, those to replace. None is corrected twice."""
    total = counts.get(next(filter(counts.__contains__, _TOTALS), ""))
    found = corrections(counts.get, total, cache_is_beside)
    return found and {
        key: count for key, count in found.items() if key in counts and KEPT_AS[key] not in counts
    }

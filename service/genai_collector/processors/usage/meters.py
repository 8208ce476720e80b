"""The usage metrics, with a bounded number of label sets."""

from prometheus_client import Counter

from ...telemetry.metrics import counter, histogram
from .ledger import Amounts

Labels = tuple[str, str, str, str]

_LABELS = ("service", "provider", "model", "operation")
OVERFLOW: Labels = ("_overflow",) * 4

# In the order of `Amounts`.
_TOTALS = (
    counter("genai_collector_input_tokens_total", "Input tokens, cached ones included.", *_LABELS),
    counter("genai_collector_output_tokens_total", "Output tokens, reasoning included.", *_LABELS),
    counter("genai_collector_cache_read_tokens_total", "Input tokens read from a cache.", *_LABELS),
    counter("genai_collector_cache_creation_tokens_total", "Input tokens written to a cache.", *_LABELS),
    counter("genai_collector_reasoning_tokens_total", "Output tokens spent on reasoning.", *_LABELS),
    counter("genai_collector_cost_usd_total", "The cost of model calls, in US dollars.", *_LABELS),
)
CALLS = counter("genai_collector_calls_total", "Model calls, by outcome.", *_LABELS, "outcome")
UNPRICED = counter(
    "genai_collector_unpriced_calls_total", "Calls whose price or token counts are not known.", *_LABELS
)
DURATION = histogram(
    "genai_collector_call_duration_seconds",
    "How long model calls took.",
    *_LABELS,
    buckets=tuple(0.01 * 2**step for step in range(14)),
)
TOTALS_BY_LABELS: dict[Labels, list[Counter]] = {}


def count(labels: Labels, outcome: str, is_priced: bool, calls: list[tuple[Amounts, int]], most: int) -> None:
    """Add calls, each with its nanoseconds. Label sets beyond the first `most` share the overflow series."""
    if labels not in TOTALS_BY_LABELS:
        if len(TOTALS_BY_LABELS) - (OVERFLOW in TOTALS_BY_LABELS) >= most:
            labels = OVERFLOW
        TOTALS_BY_LABELS[labels] = [total.labels(*labels) for total in _TOTALS]
    news = [new for new, _ in calls]
    sums = Amounts._make(map(sum, zip(*news, strict=True)))
    for total, amount in zip(TOTALS_BY_LABELS[labels], sums, strict=False):
        total.inc(amount)
    if sums.calls:
        CALLS.labels(*labels, outcome).inc(sums.calls)
    if sums.durations:
        observe = DURATION.labels(*labels).observe
        for new, nanoseconds in calls:
            if new.durations:
                observe(nanoseconds / 1e9)
    if not is_priced and sums.calls + sums.output:
        UNPRICED.labels(*labels).inc(sum(bool(new.calls + new.output) for new in news))

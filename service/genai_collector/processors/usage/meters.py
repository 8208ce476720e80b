"""The usage metrics, with a bounded number of label sets."""

from functools import cache, partial

from prometheus_client import Counter

from ...telemetry import metrics
from . import LABELS
from .ledger import Amounts

type Labels = tuple[str, ...]


class Meters:
    def __init__(self, own_labels: Labels) -> None:
        names = (*LABELS, *own_labels)
        registry = metrics.another_registry() if own_labels else metrics.REGISTRY
        counter = partial(metrics.counter, registry=registry)
        # In the order of `Amounts`.
        self.totals = (
            counter("genai_collector_input_tokens_total", "Input tokens, cached ones included.", *names),
            counter("genai_collector_output_tokens_total", "Output tokens, reasoning included.", *names),
            counter("genai_collector_cache_read_tokens_total", "Input tokens read from a cache.", *names),
            counter(
                "genai_collector_cache_creation_tokens_total", "Input tokens written to a cache.", *names
            ),
            counter("genai_collector_reasoning_tokens_total", "Output tokens spent on reasoning.", *names),
            counter("genai_collector_cost_usd_total", "The cost of model calls, in US dollars.", *names),
        )
        self.calls = counter("genai_collector_calls_total", "Model calls, by outcome.", *names, "outcome")
        self.unpriced = counter(
            "genai_collector_unpriced_calls_total", "Calls whose price or token counts are not known.", *names
        )
        self.duration = metrics.histogram(
            "genai_collector_call_duration_seconds",
            "How long model calls took.",
            *names,
            buckets=tuple(0.01 * 2**step for step in range(14)),
            registry=registry,
        )
        self.totals_by_labels: dict[Labels, list[Counter]] = {}
        self._overflow = ("_overflow",) * len(names)

    def count(
        self, labels: Labels, outcome: str, is_priced: bool, calls: list[tuple[Amounts, int]], most: int
    ) -> None:
        """Add calls, each with its nanoseconds. Label sets beyond the first `most` share the overflow series."""
        known = self.totals_by_labels
        if labels not in known:
            if len(known) - (self._overflow in known) >= most:
                labels = self._overflow
            known[labels] = [total.labels(*labels) for total in self.totals]
        news = [new for new, _ in calls]
        sums = Amounts._make(map(sum, zip(*news, strict=True)))
        for total, amount in zip(known[labels], sums, strict=False):
            total.inc(amount)
        if sums.calls:
            self.calls.labels(*labels, outcome).inc(sums.calls)
        if sums.durations:
            observe = self.duration.labels(*labels).observe
            for new, nanoseconds in calls:
                if new.durations:
                    observe(nanoseconds / 1e9)
        if not is_priced and sums.calls + sums.output:
            self.unpriced.labels(*labels).inc(sum(bool(new.calls + new.output) for new in news))


# Processors with the same labels of their own share their metrics.
meters_for = cache(Meters)
USUAL = meters_for(())

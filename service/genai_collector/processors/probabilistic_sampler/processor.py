"""Decides on each span and log record alone."""

from collections import Counter
from contextlib import suppress
from typing import Any

from ...component.host import Host
from ...component.interfaces import Transform
from ...otlp.batch import Batch
from ...otlp.record import Record
from ...otlp.signals import TRACES
from ...ottl.datatypes import attribute_text
from ...telemetry.metrics import counter
from . import SamplerSettings, state, thresholds
from .thresholds import NEVER

_PREFIX, _LABELS = "otelcol_processor_probabilistic_sampler_count", ("policy", "sampled")
SPANS = counter(f"{_PREFIX}_spans_processed_total", "Spans that were sampled or not.", *_LABELS)
SPANS_BY_OLDER_NAME = counter(f"{_PREFIX}_traces_sampled_total", "The same, by its older name.", *_LABELS)
LOGS = counter(f"{_PREFIX}_logs_sampled_total", "Log records that were sampled or not.", *_LABELS)


class Sampler(Transform):
    def __init__(self, settings: SamplerSettings, host: Host) -> None:
        self._settings = settings
        self._percentage = thresholds.single_precision(min(settings.sampling_percentage, 100))
        self._hashes = settings.mode == "hash_seed"
        self._threshold = (
            thresholds.of_buckets(self._percentage)
            if self._hashes
            else thresholds.of_probability(self._percentage / 100, settings.sampling_precision)
        )

    def apply(self, batch: Batch) -> None:
        decisions: Counter[tuple[str, bool]] = Counter()
        is_span = batch.signal is TRACES
        for record in batch.each():
            policy, is_kept = self._decide(record, is_span)
            record.dropped = not is_kept
            decisions[policy, is_kept] += 1
        for (policy, is_kept), count in decisions.items():
            for metric in (SPANS, SPANS_BY_OLDER_NAME) if is_span else (LOGS,):
                metric.labels(policy, str(is_kept).lower()).inc(count)

    def _decide(self, record: Record, is_span: bool) -> tuple[str, bool]:
        before = state.read(record)
        policy, randomness = self._randomness(record, before, is_span)
        if before and self._hashes and self._threshold != NEVER and before != state.SamplingState(None, None):
            before = None  # A hash cannot build on an earlier sampler's decision.
        earlier = before.threshold if before else None
        is_consistent = randomness is not None and (earlier is None or randomness >= earlier)
        if self._threshold == NEVER:
            threshold = NEVER
        elif before and is_consistent:
            threshold = self._threshold_after(earlier)
        else:
            threshold = NEVER if self._settings.fail_closed else 0
        priority = _span_priority(record) if is_span else self._log_priority(record)
        if priority is not None:
            policy, threshold = "sampling_priority", priority
        is_kept = (randomness or 0) >= threshold
        if is_kept and before:
            is_hashed = self._hashes and self._threshold != NEVER and (randomness is not None or is_span)
            lowest = earlier if earlier and is_consistent else 0
            state.write(record, max(threshold, lowest), (randomness or 0) if is_hashed else before.randomness)
        return policy, is_kept

    def _randomness(
        self, record: Record, before: state.SamplingState | None, is_span: bool
    ) -> tuple[str, int | None]:
        settings, trace_id = self._settings, record.message.trace_id
        if self._threshold == NEVER:
            return "sampling_priority", NEVER - 1
        if not self._hashes:
            if before and before.randomness is not None:
                return "sampling_randomness", before.randomness
            if any(trace_id):
                return "trace_id_w3c", int.from_bytes(trace_id[-7:])
        elif any(trace_id) and (is_span or settings.attribute_source == "traceID"):
            return "trace_id_hash", thresholds.randomness_by_hash(trace_id, settings.hash_seed)
        elif not is_span and settings.from_attribute:
            value = record.get(settings.from_attribute)
            if data := value if type(value) is bytes else attribute_text(value).encode():
                return settings.from_attribute, thresholds.randomness_by_hash.__wrapped__(
                    data, settings.hash_seed
                )
        return "missing_randomness", None

    def _threshold_after(self, earlier: int | None) -> int:
        if self._settings.mode == "proportional" and earlier:
            probability = (NEVER - earlier) / NEVER * self._percentage / 100
            return thresholds.of_probability(probability, self._settings.sampling_precision)
        return max(self._threshold, earlier or 0)

    def _log_priority(self, record: Record) -> int | None:
        key = self._settings.sampling_priority
        percentage: Any = key and record.get(key)
        if type(percentage) not in (int, float) or not 0 < percentage <= 100:
            return None
        return thresholds.of_probability(percentage / 100, self._settings.sampling_precision)


def _span_priority(span: Record) -> int | None:
    """OpenTracing's hint: zero drops a span, and more keeps it."""
    if "sampling.priority" in span.keys and type(priority := span.get("sampling.priority")) in (
        int,
        float,
        str,
    ):
        with suppress(ValueError):
            return NEVER if float(priority) == 0 else 0 if float(priority) > 0 else None
    return None

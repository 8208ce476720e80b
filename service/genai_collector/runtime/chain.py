"""Runs a payload through neighbouring transforms, so that an exception in one costs at most one record."""

import logging
import math
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import prometheus_client

from ..component.errors import PermanentError
from ..component.interfaces import Transform
from ..component.registry import factory_of
from ..otlp import splitting
from ..otlp.batch import NO_METADATA, Batch, Metadata, Payload
from ..otlp.signals import Signal
from ..telemetry.metrics import counter, histogram

log = logging.getLogger(__name__)

_LABELS = ("processor", "otel_signal")
INCOMING = counter("otelcol_processor_incoming_items_total", "Items that entered a processor.", *_LABELS)
OUTGOING = counter("otelcol_processor_outgoing_items_total", "Items that left a processor.", *_LABELS)
FAILED = counter(
    "genai_collector_processor_failed_items_total",
    "Items on which a processor raised, by what became of them: passed or dropped.",
    *_LABELS,
    "action",
)
DURATION = histogram(
    "genai_collector_processing_duration_seconds", "Time in a pipeline's processors.", "pipeline"
)

# Sees a batch with its changes, just before they are written.
type Observer = Callable[[Batch], None]


class _Step(NamedTuple):
    name: str
    transform: Transform
    incoming: prometheus_client.Counter
    outgoing: prometheus_client.Counter
    closes_below: float


class Chain:
    def __init__(
        self, pipeline: str, signal: Signal, names: list[str], transforms: Mapping[str, Transform]
    ) -> None:
        self._signal = signal
        in_order = [transforms[name] for name in names]
        self._steps = [
            _Step(
                name,
                transforms[name],
                INCOMING.labels(name, signal.name),
                OUTGOING.labels(name, signal.name),
                min((later.opens_from for later in in_order[place + 1 :]), default=math.inf),
            )
            for place, name in enumerate(names)
        ]
        self._rechecks = [
            step for step in self._steps[:-1] if type(step.transform).recheck is not Transform.recheck
        ]
        self._duration = DURATION.labels(pipeline)

    def run(
        self, payload: Payload, observe: Observer | None = None, metadata: Metadata = NO_METADATA
    ) -> Payload:
        """The result is `payload` itself if nothing changed."""
        started = time.perf_counter()
        result = self._run(payload, observe, metadata, passed_over=())
        self._duration.observe(time.perf_counter() - started)
        return result

    def _run(
        self, payload: Payload, observe: Observer | None, metadata: Metadata, passed_over: tuple[str, ...]
    ) -> Payload:
        batch, counts = Batch(self._signal, payload, metadata), [payload.items]
        try:
            for step in self._steps:
                batch.closes_below = 0 if observe or self._rechecks else step.closes_below
                if step.name not in passed_over:
                    step.transform.apply(batch)
                counts.append(batch.count())
            for step in self._rechecks:
                if step.name not in passed_over:
                    step.transform.recheck(batch)
        except PermanentError:
            raise
        except Exception:
            log.exception("%s failed on a record", step.name)
        else:
            self._count(counts)
            if observe:
                observe(batch)
            return batch.close()
        del batch  # It may be half edited, so the work starts again from the bytes.
        if payload.items > 1:
            halves = splitting.halve(self._signal, payload)
            return splitting.join([self._run(half, observe, metadata, passed_over) for half in halves])
        drops = factory_of("processors", step.name).fails_closed
        FAILED.labels(step.name, self._signal.name, "dropped" if drops else "passed").inc()
        if not drops:
            return self._run(payload, observe, metadata, (*passed_over, step.name))
        self._count([*counts, 0])
        return Payload(b"", 0)

    def _count(self, counts: list[int]) -> None:
        for step, before, after in zip(self._steps, counts, counts[1:], strict=False):
            step.incoming.inc(before)
            step.outgoing.inc(after)

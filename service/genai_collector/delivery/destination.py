"""One exporter's destination for one signal: sends a request, counts it, and tells the policy the answer."""

import logging
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from random import Random
from weakref import WeakSet

from prometheus_client import Counter

from ..component.authentication import NONE_PASSED, NoCredentials, PassedHeaders
from ..exporters.base import Exporter, Outcome, Verdict
from ..otlp import splitting
from ..otlp.batch import Payload
from ..otlp.codec import repair
from ..otlp.signals import SIGNALS, Signal
from ..telemetry.metrics import counter, gauge, histogram
from ..util.threads import offload_if_large
from .policy import Request, SendPolicy

log = logging.getLogger(__name__)

_ADDRESS = ("exporter", "server_address", "server_port", "url_path")
QUEUE_LABELS = ("exporter", "data_type")
SENT = {
    signal: counter(
        f"otelcol_exporter_sent_{signal.unit}_total", "Items that the destination accepted.", *_ADDRESS
    )
    for signal in SIGNALS.values()
}
FAILED = {
    signal: counter(
        f"otelcol_exporter_send_failed_{signal.unit}_total",
        "Items that were rejected or set aside.",
        *_ADDRESS,
    )
    for signal in SIGNALS.values()
}
IN_FLIGHT = gauge("otelcol_exporter_in_flight_requests", "Requests that await an answer.", *QUEUE_LABELS)
SENT_BYTES = counter(
    "genai_collector_exporter_sent_bytes_total", "Bytes of accepted requests.", *QUEUE_LABELS
)
FAILED_BYTES = counter(
    "genai_collector_exporter_failed_bytes_total",
    "Uncompressed bytes of attempts that failed.",
    *QUEUE_LABELS,
)
REJECTED = counter(
    "genai_collector_exporter_rejected_items_total", "Items turned down in a partial success.", *QUEUE_LABELS
)
RETRIES = counter(
    "genai_collector_exporter_retries_total",
    "Attempts that failed, by the kind of answer.",
    *QUEUE_LABELS,
    "reason",
)
DURATION = histogram("genai_collector_exporter_request_duration_seconds", "Time to an answer.", *QUEUE_LABELS)
DOWN = gauge(
    "genai_collector_exporter_down",
    "The number of workers whose last attempt failed; 0 is healthy.",
    *QUEUE_LABELS,
)
LAST_STATUS = gauge(
    "genai_collector_exporter_last_status",
    "The number of workers whose last attempt ended so: `accepted`, or the reason that the log gives.",
    *QUEUE_LABELS,
    "status",
)

# How long a sender waits for the destination before its data is stored.
SPILL_AFTER = 0.05
_MAX_SPILL_AFTER = 0.25
# Parsers stop at 100 nested messages.
_PARSEABLE_DEPTH = 96
_LAST_STATUSES: dict[tuple[str, str], str] = {}
_BY_LABELS: dict[tuple[str, str], WeakSet[Destination]] = defaultdict(WeakSet)


class Stopwatch:
    """Times a destination, leaving out the time that this thread spent on other requests."""

    __slots__ = ("_cpu", "_started")

    def __init__(self) -> None:
        self._started = time.monotonic()
        self._cpu = time.thread_time()

    def time_left(self) -> float:
        elapsed = time.monotonic() - self._started
        if elapsed < SPILL_AFTER:
            return SPILL_AFTER - elapsed
        return min(SPILL_AFTER - elapsed + time.thread_time() - self._cpu, _MAX_SPILL_AFTER - elapsed)


class Destination:
    def __init__(
        self,
        exporter_name: str,
        exporter: Exporter,
        signal: Signal,
        max_concurrency: int,
        passed: PassedHeaders = NONE_PASSED,
    ) -> None:
        self._passed = passed
        self.name = f"{exporter_name} ({signal.name})"
        self.signal = signal
        self.labels = (exporter_name, signal.name)
        self.policy: SendPolicy[Path, Payload] = SendPolicy(
            exporter.max_bytes,
            max_concurrency,
            exporter.timeout,
            partial(splitting.halve, signal),
            time.monotonic,
            Random(),
        )
        self.answers_in_time = True
        self.total_failures = 0
        self._exporter = exporter
        address = (exporter_name, *exporter.address_labels(signal))
        self.failed_items = FAILED[signal].labels(*address)
        self._sent_items = SENT[signal].labels(*address)
        self._sent_bytes = SENT_BYTES.labels(*self.labels)
        self._failed_bytes = FAILED_BYTES.labels(*self.labels)
        self._rejected = REJECTED.labels(*self.labels)
        self._duration = DURATION.labels(*self.labels)
        self._in_flight = 0
        self._retries: dict[Verdict, Counter] = {
            verdict: RETRIES.labels(*self.labels, verdict.value)
            for verdict in Verdict
            if verdict is not Verdict.ACCEPTED
        }

    async def send(self, request: Request[Payload], stopwatch: Stopwatch | None = None) -> Outcome:
        stopwatch = stopwatch or Stopwatch()
        payload, was_down = splitting.join(request.piece.payloads), self.policy.is_down
        outcome = await self._export(payload, request.timeout)
        may_be_too_deep = payload.items == 1 and outcome.verdict in (Verdict.BAD_DATA, Verdict.ERROR)
        if may_be_too_deep and (
            shallow := await offload_if_large(payload.size, partial(self._truncated, payload))
        ):
            outcome = await self._export(shallow, request.timeout)
        self.policy.on_answer(request, outcome)
        self._note_status(outcome.reason or outcome.verdict.value)
        if outcome.verdict is Verdict.ACCEPTED:
            self.answers_in_time = stopwatch.time_left() > 0
            self._note_success(payload, outcome)
            if was_down and not self.policy.is_down:
                log.warning("%s: the destination answers again", self.name)
        else:
            self._note_failure(payload, outcome)
        return outcome

    def join_gauges(self) -> None:
        """They cover all that share these labels: each tenant's, and one that a reload is replacing."""
        alike = _BY_LABELS[self.labels]
        alike.add(self)
        IN_FLIGHT.labels(*self.labels).set_function(lambda: sum(each._in_flight for each in alike))
        DOWN.labels(*self.labels).set_function(
            lambda: any(each.policy.consecutive_failures for each in alike)
        )

    async def _export(self, payload: Payload, timeout: float) -> Outcome:
        started = time.monotonic()
        self._in_flight += 1
        try:
            return await self._exporter.send(self.signal, payload, timeout, self._passed)
        except NoCredentials as error:
            return Outcome(Verdict.UNREACHABLE, str(error))
        except Exception:
            log.exception("%s: the exporter failed", self.name)
            return Outcome(Verdict.ERROR, "an internal error")
        finally:
            self._in_flight -= 1
            self._duration.observe(time.monotonic() - started)

    def _truncated(self, payload: Payload) -> Payload | None:
        """The payload without the nesting that a destination's parser may have refused, if it has any."""
        if repair.parses(self.signal.request.DESCRIPTOR, payload.data):
            return None
        data = repair.truncate_nesting(self.signal, payload.data, _PARSEABLE_DEPTH)
        return Payload(data, payload.items) if data != payload.data else None

    def _note_status(self, status: str) -> None:
        if (previous := _LAST_STATUSES.get(self.labels)) != status:
            if previous:
                LAST_STATUS.remove(*self.labels, previous)
            LAST_STATUS.labels(*self.labels, status).set(1)
            _LAST_STATUSES[self.labels] = status

    def _note_success(self, payload: Payload, outcome: Outcome) -> None:
        rejected = max(0, min(outcome.rejected, payload.items))
        self._sent_items.inc(payload.items - rejected)
        self._sent_bytes.inc(outcome.bytes_sent)
        if rejected:
            self._rejected.inc(rejected)
            self.failed_items.inc(rejected)
            noun = self.signal.noun
            log.warning("%s: the destination rejected %d of %d %s", self.name, rejected, payload.items, noun)

    def _note_failure(self, payload: Payload, outcome: Outcome) -> None:
        self.total_failures += 1
        self._retries[outcome.verdict].inc()
        self._failed_bytes.inc(payload.size)
        # The reason is part of the subject, so that a new one is not held back as a repeat.
        log.warning("%s; the data is kept and retried", f"{self.name}: cannot deliver: {outcome.reason}")

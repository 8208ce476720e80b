"""The way to one destination for one signal: sends, counts, and learns how the destination is doing."""

import logging
import random
import time
from functools import partial

from ..exporters.base import Exporter, Outcome, Verdict
from ..metrics import Cell, Counter, Gauge, Histogram
from ..otlp import split
from ..otlp.batch import Payload
from ..otlp.signals import SIGNALS, Signal
from ..threads import run_sized

log = logging.getLogger(__name__)

_ADDRESS = ("exporter", "server_address", "server_port", "url_path")
LANE_LABELS = ("exporter", "data_type")
SENT = {
    signal: Counter(
        f"otelcol_exporter_sent_{signal.unit}_total", "Items that the destination accepted.", *_ADDRESS
    )
    for signal in SIGNALS.values()
}
FAILED = {
    signal: Counter(
        f"otelcol_exporter_send_failed_{signal.unit}_total",
        "Items that were rejected or set aside.",
        *_ADDRESS,
    )
    for signal in SIGNALS.values()
}
IN_FLIGHT = Gauge("otelcol_exporter_in_flight_requests", "Requests that await an answer.", *LANE_LABELS)
SENT_BYTES = Counter("genai_collector_exporter_sent_bytes_total", "Bytes of accepted requests.", *LANE_LABELS)
FAILED_BYTES = Counter(
    "genai_collector_exporter_failed_bytes_total", "Uncompressed bytes of attempts that failed.", *LANE_LABELS
)
REJECTED = Counter(
    "genai_collector_exporter_rejected_items_total", "Items turned down in a partial success.", *LANE_LABELS
)
RETRIES = Counter(
    "genai_collector_exporter_retries_total",
    "Attempts that failed, by the kind of answer.",
    *LANE_LABELS,
    "reason",
)
DURATION = Histogram("genai_collector_exporter_request_duration_seconds", "Time to an answer.", *LANE_LABELS)
DOWN = Gauge(
    "genai_collector_exporter_down",
    "The number of workers whose last attempt failed; 0 is healthy.",
    *LANE_LABELS,
)

# How long a sender waits for the destination before its data is stored.
PATIENCE = 0.05
_MAX_PATIENCE = 0.25
# The first and the longest pause, in seconds.
_PAUSES = {Verdict.RETRY: (0.2, 5.0), Verdict.ERROR: (0.5, 10.0), Verdict.BLOCKED: (1.0, 15.0)}
_MAX_REQUESTED_DELAY = 3600
_LEARNED_SIZE_LIFETIME = 600


class Stopwatch:
    """Times a destination, leaving out the time that this thread spent on other requests."""

    __slots__ = ("_cpu", "started")

    def __init__(self) -> None:
        self.started = time.monotonic()
        self._cpu = time.thread_time()

    def patience_left(self) -> float:
        elapsed = time.monotonic() - self.started
        if elapsed < PATIENCE:
            return PATIENCE - elapsed
        return min(PATIENCE - elapsed + time.thread_time() - self._cpu, _MAX_PATIENCE - elapsed)


def pause(verdict: Verdict, failures: int) -> float:
    first, longest = _PAUSES[verdict]
    return float(min(longest, first * 2 ** min(failures, 10)) * random.uniform(0.5, 1))


class Link:
    def __init__(self, exporter_name: str, exporter: Exporter, signal: Signal) -> None:
        self.name = f"{exporter_name} ({signal.name})"
        self.signal = signal
        self.labels = (exporter_name, signal.name)
        self.is_quick = True
        self.successes = 0
        # Failures that no data is suspected of.
        self.mishaps = 0
        # Pauses in a row, with no success between them.
        self.failures = 0
        self.last_failure: Verdict | None = None
        self.last_reason = ""
        self._paused_until = 0.0
        # The end of the delay that the destination asked for.
        self.requested_until = 0.0
        self._exporter = exporter
        self._learned_size = self._learned_until = 0.0
        address = (exporter_name, *exporter.address_labels(signal))
        self.failed_items = FAILED[signal].labels(*address)
        self.sent_items = SENT[signal].labels(*address)
        self._sent_bytes = SENT_BYTES.labels(*self.labels)
        self._failed_bytes = FAILED_BYTES.labels(*self.labels)
        self._rejected = REJECTED.labels(*self.labels)
        self._in_flight = IN_FLIGHT.labels(*self.labels)
        self._duration = DURATION.labels(*self.labels)
        self._down = DOWN.labels(*self.labels)
        self._retries: dict[Verdict, Cell] = {
            verdict: RETRIES.labels(*self.labels, verdict.value)
            for verdict in Verdict
            if verdict is not Verdict.ACCEPTED
        }

    @property
    def resume_at(self) -> float:
        return max(self._paused_until, self.requested_until)

    def skip_pause(self) -> None:
        self._paused_until = 0

    @property
    def max_bytes(self) -> int:
        return int(self._learned_size) if time.monotonic() < self._learned_until else self._exporter.max_bytes

    async def pack(self, payloads: list[Payload]) -> list[Payload]:
        """Requests of a size that the destination takes."""
        largest = max((len(payload.data) for payload in payloads), default=0)
        return await run_sized(largest, partial(split.pack, self.signal, payloads, self.max_bytes))

    async def send(
        self, payload: Payload, stopwatch: Stopwatch | None = None, suspect: bool = False
    ) -> Verdict:
        """A failure of `suspect` data, which has failed while other data passed, is not held against the link."""
        stopwatch = stopwatch or Stopwatch()
        self._in_flight.value += 1
        try:
            outcome = await self._exporter.send(self.signal, payload)
        except Exception:
            log.exception("%s: the exporter failed", self.name)
            outcome = Outcome(Verdict.ERROR, "an internal error")
        finally:
            self._in_flight.value -= 1
        self._duration.observe(time.monotonic() - stopwatch.started)
        if outcome.verdict is Verdict.ACCEPTED:
            self.is_quick = stopwatch.patience_left() > 0
            self._note_success(payload, outcome)
        else:
            self._note_failure(payload, outcome, suspect)
        return outcome.verdict

    def _note_success(self, payload: Payload, outcome: Outcome) -> None:
        self.successes += 1
        self._note_answer()
        rejected = max(0, min(outcome.rejected, payload.items))
        self.sent_items.value += payload.items - rejected
        self._sent_bytes.value += outcome.bytes_sent
        if rejected:
            self._rejected.value += rejected
            self.failed_items.value += rejected
            log.warning(
                "%s: the destination rejected %d of %d %s",
                self.name,
                rejected,
                payload.items,
                self.signal.noun,
            )

    def _note_answer(self) -> None:
        if self.failures:
            log.warning("%s: the destination answers again", self.name)
            self.failures, self._down.value, self.last_failure = 0, 0, None
            self.skip_pause()

    def _note_failure(self, payload: Payload, outcome: Outcome, suspect: bool) -> None:
        now, verdict = time.monotonic(), outcome.verdict
        self.last_reason = outcome.reason
        self._retries[verdict].value += 1
        self._failed_bytes.value += len(payload.data)
        if verdict is Verdict.TOO_LARGE and payload.items > 1:
            self._learned_size = min(self.max_bytes, len(payload.data) * 0.6)
            self._learned_until = now + _LEARNED_SIZE_LIFETIME
        if verdict not in _PAUSES:
            self._note_answer()
            return
        if suspect and not outcome.delay:
            return
        log.warning("%s: cannot deliver: %s; the data is kept and retried", self.name, outcome.reason)
        self.last_failure, self._down.value = verdict, 1
        self.mishaps += 1
        # Requests that were in flight together fail together, and count once.
        if now >= self.resume_at or not self.failures:
            self._paused_until = now + pause(verdict, self.failures)
            self.failures += 1
        self.requested_until = max(self.requested_until, now + min(outcome.delay, _MAX_REQUESTED_DELAY))

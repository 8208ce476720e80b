"""An exporter with its queue: decides, for each request, between sending it at once and storing it."""

import asyncio
import logging
from collections.abc import Awaitable
from contextlib import suppress

from ..component.errors import RetryableError
from ..exporters.base import Verdict
from ..otlp.batch import Batch, Payload
from ..otlp.signals import SIGNALS
from ..storage.queue import Queue, size_of
from ..storage.segments import Segment
from ..telemetry.metrics import counter
from .destination import QUEUE_LABELS, SPILL_AFTER, Destination, Stopwatch
from .sender import QueueSender

log = logging.getLogger(__name__)

ENQUEUE_FAILED = {
    signal: counter(
        f"otelcol_exporter_enqueue_failed_{signal.unit}_total",
        "Items refused or dropped because they could not be stored.",
        "exporter",
    )
    for signal in SIGNALS.values()
}
DROPPED = counter(
    "genai_collector_exporter_dropped_items_total",
    "Items that a best-effort exporter dropped.",
    *QUEUE_LABELS,
    "reason",
)

# More than this in flight cannot be answered in time, so it is stored.
_MAX_DIRECT_BYTES = 16 << 20
_MAX_DIRECT_REQUESTS = 64
# Small requests that arrive in one turn of the event loop leave as one. None waits for another.
_MAX_JOINED_BYTES = 512 << 10


class DurableExporter:
    def __init__(self, destination: Destination, queue: Queue, drops_when_full: bool) -> None:
        self.destination = destination
        self.queue = queue
        self.sender = QueueSender(queue, destination)
        self.drops_when_full = drops_when_full
        self.tasks = asyncio.TaskGroup()
        self._policy = destination.policy
        self._stopping, self._grace = asyncio.Event(), 0.0
        self._direct: dict[asyncio.Task[None], _DirectSend] = {}
        self._direct_bytes = 0
        self._enqueue_failed = ENQUEUE_FAILED[destination.signal].labels(destination.labels[0])
        self._dropped = DROPPED.labels(*destination.labels, "queue_full")

    async def run(self) -> None:
        """Returns after `stop`, with everything that is undelivered on disk and unlocked."""
        self.destination.join_gauges()
        async with self.tasks as tasks:
            commits, sending = tasks.create_task(self.queue.run()), tasks.create_task(self.sender.run())
            await self._stopping.wait()
            self.sender.is_paused = True
            if requests := {*self._direct, *self.sender.requests}:
                await asyncio.wait(requests, timeout=self._grace)
                for task in requests:
                    if task not in self._direct or self._direct[task].is_sending:
                        task.cancel()
                await asyncio.wait(requests)
            self.sender.stop()
            await sending
            await self.queue.seal()
            commits.cancel()
        self._policy.consecutive_failures = 0  # What is gone is not down.

    def stop(self, grace: float) -> None:
        """Requests in flight get `grace` seconds for their answers, since cutting one off may make a duplicate."""
        self._grace = grace
        self._stopping.set()

    @property
    def is_idle(self) -> bool:
        return self.queue.is_idle and not self._policy.backlog and not self._direct

    async def consume(self, batches: list[Batch]) -> None:
        payloads = [batch.payload for batch in batches]
        try:
            await self._deliver(payloads)
        except RetryableError as refusal:
            items = sum(payload.items for payload in payloads)
            self._enqueue_failed.inc(items)
            if not self.drops_when_full:
                log.warning("%s, so senders are asked to retry", str(refusal))
                raise
            self._dropped.inc(items)
            log.warning("%s, so data is dropped, as `when_full: drop` allows", str(refusal))

    async def _deliver(self, payloads: list[Payload]) -> None:
        policy, size = self._policy, size_of(payloads)
        has_slot = len(self._direct) < _MAX_DIRECT_REQUESTS
        fits = self._direct_bytes + size <= _MAX_DIRECT_BYTES
        if has_slot and fits and policy.takes_direct and self.destination.answers_in_time:
            return await self._send_direct(payloads, size, self._send_with_room(size))
        try:
            await self.queue.append(payloads)
        except RetryableError:
            # With no room and nothing to send, only a sender's request can show that the destination works.
            is_busy = (
                policy.is_paused or policy.backlog.has_ready or (policy.consecutive_failures and self._direct)
            )
            if is_busy or not has_slot or (self.drops_when_full and not fits):
                raise
            await self._send_direct(payloads, size)

    def _send_with_room(self, size: int) -> _DirectSend | None:
        send = next(reversed(self._direct.values()), None)
        return send if send and not send.has_started and send.size + size <= _MAX_JOINED_BYTES else None

    def _send_direct(
        self, payloads: list[Payload], size: int, send: _DirectSend | None = None
    ) -> Awaitable[None]:
        """In a task of its own, since it goes on after the sender has had its answer."""
        if not send:
            send = _DirectSend(self)
            task = self.tasks.create_task(send.run())
            self._direct[task] = send
            task.add_done_callback(self._on_direct_done)
        self._direct_bytes += size
        return send.add(payloads, size)

    def _on_direct_done(self, task: asyncio.Task[None]) -> None:
        self._direct_bytes -= self._direct.pop(task).size
        if not self.queue.is_idle or self._policy.backlog:
            self.queue.changed.set()  # The answer may have given the queue its turn.


class _DirectSend:
    """Requests on their way. If the answer is late they are stored and acknowledged, while the wait goes on."""

    def __init__(self, exporter: DurableExporter) -> None:
        self._exporter = exporter
        self._loop = asyncio.get_running_loop()
        self._payloads: list[Payload] = []
        self._senders: list[asyncio.Future[None]] = []
        self.size = 0
        self.has_started = self.is_sending = False
        self._spill: asyncio.Task[Segment | None] | None = None

    def add(self, payloads: list[Payload], size: int) -> Awaitable[None]:
        """The result is done when the request may be acknowledged."""
        self._payloads += payloads
        self.size += size
        self._senders.append(self._loop.create_future())
        return self._senders[-1]

    async def run(self) -> None:
        self.has_started = True
        self._file = self._exporter.destination.policy.bisector(self._payloads)
        self._payloads.clear()
        try:
            with suppress(asyncio.CancelledError):  # What is unanswered is stored.
                await self._send()
            segment = await self._spill if self._spill else None
            if not segment and not self._file.is_done:
                segment = await self._store()
            if segment:
                self._exporter.sender.adopt(segment, self._file)
            self._answer()
        except RetryableError as refusal:
            self._answer(refusal)
        except Exception:
            log.exception("%s: cannot handle a request", self._exporter.destination.name)
            self._answer(RetryableError("an internal error"))

    async def _send(self) -> None:
        destination, file = self._exporter.destination, self._file
        self._stopwatch = Stopwatch()
        self._timer = self._loop.call_later(SPILL_AFTER, self._spill_if_late)
        self.is_sending = True
        try:
            while file.ready:
                outcome = await destination.send(destination.policy.direct_request(file), self._stopwatch)
                if outcome.verdict is not Verdict.ACCEPTED:
                    return
        finally:
            self.is_sending = False
            self._timer.cancel()

    def _spill_if_late(self) -> None:
        if (left := self._stopwatch.time_left()) > 0:
            self._timer = self._loop.call_later(max(left, 0.002), self._spill_if_late)
        else:
            self._exporter.destination.answers_in_time = False
            self._spill = self._exporter.tasks.create_task(self._try_to_store())

    async def _try_to_store(self) -> Segment | None:
        try:
            segment = await self._store()
        except RetryableError as refusal:
            if self._exporter.drops_when_full:
                self._answer(refusal)
            return None  # Otherwise the destination's answer decides.
        self._answer()
        return segment

    async def _store(self) -> Segment:
        self._file.has_progress = self._file.is_done
        return await self._exporter.queue.append_claimed(self._file.remainder())

    def _answer(self, refusal: RetryableError | None = None) -> None:
        for acknowledged in self._senders:
            if acknowledged.done():
                continue
            if refusal:
                acknowledged.set_exception(refusal)
            else:
                acknowledged.set_result(None)

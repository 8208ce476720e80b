"""Decides, for each request, between sending it at once and storing it."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Sequence

from ..exporters.base import Verdict
from ..metrics import Counter
from ..otlp.batch import Payload
from ..otlp.signals import SIGNALS
from .drain import Drain
from .link import PATIENCE, Link, Stopwatch
from .queue import Queue, Refused, size_of
from .store import Segment

log = logging.getLogger(__name__)

ENQUEUE_FAILED = {
    signal: Counter(
        f"otelcol_exporter_enqueue_failed_{signal.unit}_total",
        "Items refused because they could not be stored.",
        "exporter",
    )
    for signal in SIGNALS.values()
}

# More than this in flight cannot be answered in time, so it is stored.
_MAX_DIRECT_BYTES = 16 << 20
_MAX_DIRECT_REQUESTS = 64


class Lane:
    """One exporter's way for one signal."""

    def __init__(self, link: Link, queue: Queue, concurrency: int) -> None:
        self.link = link
        self.queue = queue
        self.refused_items = ENQUEUE_FAILED[link.signal].labels(link.labels[0])
        self._drain = Drain(queue, link, concurrency)
        self._tasks = asyncio.TaskGroup()
        self._direct_bytes = self._direct_requests = 0

    async def run(self) -> None:
        async with self._tasks as tasks:
            tasks.create_task(self.queue.run())
            await self._drain.run()

    @property
    def is_idle(self) -> bool:
        return self.queue.is_empty and not self._direct_requests

    def goes_direct(self, size: int) -> bool:
        """Whether to send `size` bytes at once. Raises `Refused` if they can be neither sent nor stored."""
        link, queue = self.link, self.queue
        is_clear = not queue.has_backlog and self._direct_requests < _MAX_DIRECT_REQUESTS
        is_clear = is_clear and time.monotonic() >= link.resume_at
        if (
            is_clear
            and link.is_quick
            and not link.failures
            and self._direct_bytes + size <= _MAX_DIRECT_BYTES
        ):
            return True
        if not (shortage := queue.shortage(size)):
            return False
        # With no room and nothing stored, only a sender's request can show that the destination is back.
        if is_clear and queue.is_empty and not (link.failures and self._direct_requests):
            return True
        raise queue.refusal(shortage)

    def send_direct(self, payloads: list[Payload]) -> asyncio.Future[None]:
        """The future ends when the data is delivered or stored, or with `Refused`."""
        acknowledged = asyncio.get_running_loop().create_future()
        size = size_of(payloads)
        self._direct_requests += 1
        self._direct_bytes += size
        self._tasks.create_task(
            self._run_direct(_DirectSend(self, self._tasks, payloads, acknowledged), size)
        )
        return acknowledged

    async def _run_direct(self, send: "_DirectSend", size: int) -> None:
        try:
            await send.run()
        except Refused as refusal:
            send.answer(refusal)
        except Exception:
            log.exception("%s: cannot handle a request", self.link.name)
            send.answer(Refused("an internal error"))
        finally:
            self._direct_requests -= 1
            self._direct_bytes -= size
            if self.queue.has_unclaimed:
                self.queue.changed.set()  # The drain may have waited for this answer.


class _DirectSend:
    """A request on its way. If the answer is late it is stored and acknowledged, while the wait goes on."""

    def __init__(
        self,
        lane: Lane,
        tasks: asyncio.TaskGroup,
        payloads: list[Payload],
        acknowledged: asyncio.Future[None],
    ) -> None:
        self._link, self._queue, self._tasks = lane.link, lane.queue, tasks
        self._payloads = payloads
        self._acknowledged = acknowledged
        self._pending: deque[Payload] = deque()
        self._backup: asyncio.Task[Segment | None] | None = None

    def answer(self, refusal: Refused | None = None) -> None:
        if self._acknowledged.done():
            return
        if refusal:
            self._acknowledged.set_exception(refusal)
        else:
            self._acknowledged.set_result(None)

    async def run(self) -> None:
        link, queue, pending = self._link, self._queue, self._pending
        pending += await link.pack(self._payloads)
        self._stopwatch = Stopwatch()
        self._timer = asyncio.get_running_loop().call_later(PATIENCE, self._check_patience)
        try:
            while pending and await link.send(pending[0], self._stopwatch) is Verdict.ACCEPTED:
                pending.popleft()
        finally:
            self._timer.cancel()
        segment = await self._backup if self._backup else None
        if not segment:
            if pending:
                await queue.append(list(pending))
            self.answer()
        elif len(pending) == self._held:
            queue.put_back(segment)
        elif remainder := await queue.settle(segment, list(pending), {}):
            queue.put_back(remainder)

    def _check_patience(self) -> None:
        left = self._stopwatch.patience_left()
        if left > 0:
            self._timer = asyncio.get_running_loop().call_later(max(left, 0.002), self._check_patience)
        else:
            self._link.is_quick = False
            self._held = len(self._pending)
            self._backup = self._tasks.create_task(self._store(list(self._pending)))

    async def _store(self, payloads: list[Payload]) -> Segment | None:
        try:
            segment = await self._queue.hold(payloads)
        except Refused:
            return None  # The destination's answer decides.
        self.answer()
        return segment


async def deliver(shipments: Sequence[tuple[Lane, list[Payload]]]) -> None:
    """Return once every lane has delivered or synced its payloads, or raise `Refused`."""
    sizes: dict[Lane, int] = {}
    for lane, payloads in shipments:
        sizes[lane] = sizes.get(lane, 0) + size_of(payloads)
    try:
        # Every lane is asked before any is given data, so a refusal sends to none.
        direct = {lane for lane, size in sizes.items() if lane.goes_direct(size)}
        await _all([lane.queue.append(payloads) for lane, payloads in shipments if lane not in direct])
        await _all([lane.send_direct(payloads) for lane, payloads in shipments if lane in direct])
    except Refused:
        for lane, payloads in shipments:
            lane.refused_items.value += sum(payload.items for payload in payloads)
        raise


async def _all(futures: list[asyncio.Future[None]]) -> None:
    if futures:
        await (futures[0] if len(futures) == 1 else asyncio.gather(*futures))

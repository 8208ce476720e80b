"""Sends a queue's files, several at a time while the destination answers and one at a time while it does not."""

import asyncio
import logging
import time
from contextlib import suppress
from pathlib import Path

from ..exporters.base import Verdict
from ..metrics import Counter
from ..otlp.batch import Payload
from . import records
from .attempt import Attempt, History
from .link import LANE_LABELS, Link, pause
from .queue import Queue
from .store import Segment

log = logging.getLogger(__name__)

DAMAGED_BYTES = Counter(
    "genai_collector_queue_damaged_bytes_total", "Bytes of queue files that could not be read.", *LANE_LABELS
)
_REST_AFTER_DISK_ERROR = 10


class Drain:
    def __init__(self, queue: Queue, link: Link, concurrency: int) -> None:
        self._queue = queue
        self._link = link
        self._concurrency = concurrency
        self._busy = 0
        self._histories: dict[Path, History] = {}
        self._damaged_bytes = DAMAGED_BYTES.labels(*link.labels)

    async def run(self) -> None:
        queue, link = self._queue, self._link
        async with asyncio.TaskGroup() as tasks:
            while True:
                queue.changed.clear()
                wait = link.resume_at - time.monotonic()
                has_turn = wait <= 0 and self._busy < (1 if link.failures else self._concurrency)
                if has_turn and (segment := await queue.claim()):
                    self._busy += 1
                    tasks.create_task(self._deliver(segment))
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait if wait > 0 else None):
                        await queue.changed.wait()

    async def _deliver(self, segment: Segment) -> None:
        try:
            await self._attempt(segment)
        except Exception:
            log.exception("%s: cannot handle a queue file; it is kept", self._link.name)
            self._queue.put_back(segment, _REST_AFTER_DISK_ERROR)
        finally:
            self._busy -= 1
            self._queue.changed.set()

    async def _attempt(self, segment: Segment) -> None:
        queue, link = self._queue, self._link
        payloads, damaged = await asyncio.to_thread(_read, segment)
        history = self._histories.pop(segment.path, None) or History()
        attempt = Attempt(link, history)
        await attempt.run(payloads)
        remainder: Segment | None = segment
        if attempt.delivered_any or attempt.aside or damaged or not attempt.kept:
            remainder = await queue.settle(segment, attempt.kept, attempt.aside, damaged)
        if damaged:
            self._damaged_bytes.value += len(damaged)
            log.error(
                "%s: %d bytes of a queue file are damaged, and were set aside in %s",
                link.name,
                len(damaged),
                queue.folder,
            )
        for state, culprits in attempt.aside.items():
            items = sum(culprit.items for culprit in culprits)
            link.failed_items.value += items
            log.error(
                "%s: set aside %d %s (%s); see `genai-collector queue status`",
                link.name,
                items,
                link.signal.noun,
                state,
            )
        if remainder:
            self._histories[remainder.path] = history
            queue.put_back(remainder, pause(Verdict.RETRY, history.tries - 1) if history.is_suspect else 0)


def _read(segment: Segment) -> tuple[list[Payload], bytes]:
    return records.decode(segment.read())

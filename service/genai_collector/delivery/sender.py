"""Sends a queue's files as the policy says, and writes down what is left of them."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from pathlib import Path

from ..otlp.batch import Payload
from ..storage import records
from ..storage.queue import Queue
from ..storage.segments import Segment, State
from ..telemetry.metrics import counter
from .bisector import Bisector
from .destination import QUEUE_LABELS, Destination
from .policy import Request

log = logging.getLogger(__name__)

DAMAGED_BYTES = counter(
    "genai_collector_queue_damaged_bytes_total", "Bytes of queue files that could not be read.", *QUEUE_LABELS
)
# A crash repeats at most what was delivered in this time, or is in flight.
_SAVE_INTERVAL = 5.0
# While files wait, new requests gather in the open file for this long for each of them.
_GATHER_PER_FILE = 0.5
_MAX_GATHER = 30


class QueueSender:
    def __init__(self, queue: Queue, destination: Destination) -> None:
        self._queue = queue
        self._destination = destination
        self._policy = destination.policy
        self._backlog = destination.policy.backlog
        self._segments: dict[Path, Segment] = {}
        self._damaged: dict[Path, bytes] = {}
        # Files with nothing left to send, which the disk did not let us replace.
        self._undeleted: dict[Path, Bisector[Payload]] = {}
        self.requests: set[asyncio.Task[None]] = set()
        self._next_save = 0.0
        self.is_paused = self._is_stopping = False
        self._damaged_bytes = DAMAGED_BYTES.labels(*destination.labels)

    def adopt(self, segment: Segment, file: Bisector[Payload]) -> None:
        """Go on with a claimed file whose first attempt was made elsewhere."""
        self._segments[segment.path] = segment
        self._backlog.claim(segment.path, file)
        self._queue.changed.set()

    def stop(self) -> None:
        self._is_stopping = True
        self._queue.changed.set()

    async def run(self) -> None:
        changed = self._queue.changed
        async with asyncio.TaskGroup() as tasks:
            while not self._is_stopping:
                changed.clear()
                await self._save_and_release()
                asked_at = time.monotonic()
                await self._send_what_may_leave(tasks)
                wait = self._wake_at(asked_at) - time.monotonic()
                with suppress(TimeoutError):
                    async with asyncio.timeout(wait if wait < math.inf else None):
                        await changed.wait()
        for path in list(self._segments):
            self._release(await self._save(path))

    async def _send_what_may_leave(self, tasks: asyncio.TaskGroup) -> None:
        queue, policy = self._queue, self._policy
        while not self.is_paused:
            for found in queue.take_found():
                if found not in self._undeleted:
                    self._backlog.add(found)
            if self._seal_at() <= time.monotonic():
                await queue.seal()
            elif path := policy.next_file():
                await self._claim(path)
            elif request := policy.next_request():
                task = tasks.create_task(self._send(request))
                self.requests.add(task)
                task.add_done_callback(self.requests.discard)
            else:
                return

    def _seal_at(self) -> float:
        age, backlog = self._queue.open_age, self._backlog
        if age is None or backlog.has_untried or not self._policy.wants_data:
            return math.inf
        others = len(backlog) if self._policy.is_down or backlog.has_unread else 0
        return time.monotonic() - age + min(others * _GATHER_PER_FILE, _MAX_GATHER)

    def _wake_at(self, asked_at: float) -> float:
        if self._policy.idle_files():
            return 0
        if self.is_paused:
            return math.inf
        return min(self._policy.wake_at(asked_at), self._seal_at())

    async def _send(self, request: Request[Payload]) -> None:
        await self._destination.send(request)
        self._queue.changed.set()

    async def _claim(self, path: Path) -> None:
        segment = None
        try:
            if segment := Segment.claim(path):
                self.adopt(segment, self._backlog.resting.get(path) or await self._read(segment))
                return
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) else type(error).__name__
            log.error("%s: cannot read a queue file: %s; it is kept", self._destination.name, cause)
            if segment:
                segment.release()
        self._damaged.pop(path, None)
        self._policy.forget(path)

    async def _read(self, segment: Segment) -> Bisector[Payload]:
        payloads, damaged = await asyncio.to_thread(lambda: records.decode(segment.read()))
        file = self._policy.bisector(payloads)
        file.has_progress = bool(damaged) or not payloads
        if damaged:
            self._damaged[segment.path] = damaged
        return file

    async def _save_and_release(self) -> None:
        if time.monotonic() >= self._next_save:
            self._next_save = time.monotonic() + _SAVE_INTERVAL
            self._reclaim_undeleted()
            for path in list(self._segments):
                await self._save(path)
        for path in self._policy.idle_files():
            self._release(await self._save(path))

    def _reclaim_undeleted(self) -> None:
        for path, file in list(self._undeleted.items()):
            with suppress(OSError):
                if segment := Segment.claim(path):
                    self.adopt(segment, file)
                if segment or not path.exists():
                    del self._undeleted[path]

    async def _save(self, path: Path) -> Path | None:
        """Replace a claimed file by what is left of it. Returns its path now, or None if nothing is left to send."""
        file, segment = self._backlog.claimed[path], self._segments[path]
        if not file.has_progress:
            return path
        # Answers go on arriving while the disk works.
        kept, dead_letters, damaged = file.remainder(), file.dead_letters, self._damaged.get(path, b"")
        file.dead_letters, file.has_progress = {}, False
        try:
            successor = await self._queue.complete(segment, kept, dead_letters, damaged)
        except OSError as error:
            log.error("%s: cannot update a queue file: %s", self._destination.name, error.strerror)
            file.has_progress = True
            for state, payloads in dead_letters.items():
                file.dead_letters.setdefault(state, []).extend(payloads)
            if kept:
                return path
            segment.release()
            self._undeleted[path], successor = file, None
        else:
            self._damaged.pop(path, None)
            self._report(dead_letters, damaged)
        del self._segments[path]
        if successor:
            self.adopt(successor, file)
        self._policy.forget(path)
        return successor.path if successor else None

    def _release(self, path: Path | None) -> None:
        if path:
            self._segments.pop(path).release()
            self._backlog.release(path)

    def _report(self, dead_letters: dict[State, list[Payload]], damaged: bytes) -> None:
        destination = self._destination
        if damaged:
            self._damaged_bytes.inc(len(damaged))
            log.error(
                "%s: %d bytes of a queue file are damaged, and were set aside in %s",
                destination.name,
                len(damaged),
                self._queue.folder,
            )
        for state, payloads in dead_letters.items():
            items = sum(payload.items for payload in payloads)
            destination.failed_items.inc(items)
            log.error(
                "%s: set aside %d %s as dead letters (%s); see `genai-collector queue status`",
                destination.name,
                items,
                destination.signal.noun,
                state,
            )

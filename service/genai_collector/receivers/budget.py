"""One budget for the bytes of all requests in flight."""

import asyncio
import time
from contextlib import suppress
from operator import attrgetter
from typing import Self

from ..component.errors import RetryableError
from ..telemetry.metrics import gauge

IN_FLIGHT = gauge("genai_collector_in_flight_bytes", "Bytes of requests that are being read or handled.")

OVERLOADED = "too many bytes are in flight"
# How long a request waits for room before it is refused.
_MAX_WAIT = 5.0
# Each has filled its connection's buffer, which is outside the budget.
_MAX_WAITING_UPLOADS = 128
# An upload that does not grow by this much in this time is slow, and loses its room to one that needs it.
_PROGRESS_BYTES = 64 << 10
_PROGRESS_TIME = 0.5
# The one past the limit gets longer, so that on a crowded link some upload always ends.
_OVERDRAFT_PROGRESS_TIME = 4.0
_POLL = 0.05


class Budget:
    """One request at a time may go past the limit, so that the largest one fits and small ones still pass.

    Uploads get three quarters of the limit, so that unfinished requests cannot keep whole ones out.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        IN_FLIGHT.set_function(lambda: self.used)
        self.overdraft: Lease | None = None
        self.uploads: set[Lease] = set()
        self.waiting: dict[Lease, asyncio.Event] = {}
        self.inflating = asyncio.Lock()

    def lease(self) -> Lease:
        return Lease(self)

    def wake(self) -> None:
        """Newest first, so that a sender does not queue behind a burst of uploads that will stall."""
        for lease in sorted(self.waiting, key=attrgetter("began_at"), reverse=True):
            self.waiting[lease].set()


class Lease:
    """One request's part of the budget."""

    __slots__ = (
        "_budget",
        "_deadline",
        "_is_inflating",
        "_progress_mark",
        "began_at",
        "is_evicted",
        "progressed_at",
        "size",
    )

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.size = self._progress_mark = 0
        self.began_at = self.progressed_at = time.monotonic()
        self._is_inflating = self.is_evicted = False
        self._deadline: asyncio.Timeout | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        budget = self._budget
        self.end_upload()
        self._end_inflating()
        budget.used -= self.size
        self.size = 0
        if budget.overdraft is self:
            budget.overdraft = None
        if budget.waiting:
            budget.wake()

    def begin_upload(self, deadline: asyncio.Timeout) -> None:
        """While the sender is being waited for, `deadline` may be brought forward to end the wait."""
        self._deadline = deadline
        self.progressed_at = time.monotonic()
        self._budget.uploads.add(self)

    def end_upload(self) -> None:
        self._deadline = None
        self._budget.uploads.discard(self)

    def evict(self) -> None:
        """End the upload with `TimeoutError`."""
        if self._deadline and not self._deadline.expired():
            self.is_evicted = True
            self._deadline.reschedule(0)

    async def begin_inflating(self) -> None:
        """Wait for the one turn to hold bytes that are not counted, since their size is not known yet."""
        try:
            await asyncio.wait_for(self._budget.inflating.acquire(), _MAX_WAIT)
        except TimeoutError:
            raise RetryableError(OVERLOADED) from None
        self._is_inflating = True

    def _end_inflating(self) -> None:
        if self._is_inflating:
            self._is_inflating = False
            self._budget.inflating.release()

    async def resize(self, size: int) -> None:
        """Wait a little for room, or raise `RetryableError`."""
        if not self.try_reserve(size):
            if self._is_inflating:
                return  # It keeps its turn instead, because the room may be held by those who wait for the turn.
            await self._wait_for_room(size)
        self._end_inflating()

    def try_reserve(self, size: int) -> bool:
        """Hold `size` bytes in all, if there is room or the overdraft is free."""
        budget = self._budget
        if size <= self.size:
            if size < self.size and budget.waiting:
                budget.wake()
        elif budget.overdraft is not self and self._shortfall(size) > 0:
            if budget.overdraft:
                return False
            budget.overdraft = self
        budget.used += size - self.size
        self.size = size
        if self._deadline and not 0 <= size - self._progress_mark < _PROGRESS_BYTES:
            self._progress_mark, self.progressed_at = size, time.monotonic()
        return True

    def make_room(self, size: int) -> bool:
        """Evict as few slow uploads as it takes to hold `size` bytes, and return whether there were enough."""
        budget, now = self._budget, time.monotonic()
        overdraft = budget.overdraft
        others = budget.uploads - {self, overdraft}
        # A wait for room is not the sender's fault. But behind a slow overdraft it will be long, and holds room.
        is_stuck = overdraft and overdraft._deadline and now - overdraft.progressed_at > _PROGRESS_TIME
        missing = self._shortfall(size) - sum(lease.size for lease in others if lease.is_evicted)
        for lease in sorted(others, key=attrgetter("progressed_at")):
            if missing <= 0 or now - lease.progressed_at < _PROGRESS_TIME:
                break
            is_excused = lease in budget.waiting and not (is_stuck and lease.began_at < self.began_at)
            if lease.size and not lease.is_evicted and not is_excused:
                lease.evict()
                missing -= lease.size
        if missing > 0 and overdraft and now - overdraft.progressed_at > _OVERDRAFT_PROGRESS_TIME:
            overdraft.evict()
            return overdraft.is_evicted
        return missing <= 0

    def _shortfall(self, size: int) -> float:
        budget = self._budget
        overdrawn = budget.overdraft.size if budget.overdraft else 0
        limit = budget.limit * 3 // 4 if self._deadline else budget.limit
        return budget.used - overdrawn - self.size + size - limit

    async def _wait_for_room(self, size: int) -> None:
        budget, started = self._budget, time.monotonic()
        uploads = [lease for lease in budget.waiting if lease._deadline and not lease.is_evicted]
        if len(uploads) >= _MAX_WAITING_UPLOADS:
            min(uploads, key=attrgetter("began_at")).evict()
        freed = budget.waiting[self] = asyncio.Event()
        try:
            while time.monotonic() - started < _MAX_WAIT:
                self.make_room(size)
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL):
                        while not self.try_reserve(size):
                            freed.clear()
                            await freed.wait()
                        return
            raise RetryableError(OVERLOADED)
        finally:
            del budget.waiting[self]
            self.progressed_at = time.monotonic()

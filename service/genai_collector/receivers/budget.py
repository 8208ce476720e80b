"""One budget for the bytes of all requests in flight."""

import asyncio
import time
from contextlib import suppress
from typing import Self

from ..delivery.queue import Refused
from ..metrics import Gauge

IN_FLIGHT = Gauge("genai_collector_in_flight_bytes", "Bytes of requests that are being read or handled.")

# How long a request waits for room before it is refused.
_MAX_WAIT = 2.0
# An upload that does not grow by this much in this time is slow, and loses its room to one that needs it.
_PROGRESS_BYTES = 256 << 10
_PROGRESS_TIME = 1.0
_POLL = 0.1
_OVERLOADED = "too many bytes are in flight"


class Budget:
    """One request at a time may go past the limit, so that the largest one fits and small ones still pass."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = IN_FLIGHT.labels()
        self.overdraft: Lease | None = None
        self.uploads: set[Lease] = set()
        self.freed = asyncio.Event()
        self.inflating = asyncio.Lock()

    def lease(self) -> "Lease":
        return Lease(self)

    def evict_slow_uploads(self) -> None:
        now = time.monotonic()
        for lease in self.uploads:
            if lease.deadline and not lease.deadline.expired() and now > lease.progress_due:
                lease.deadline.reschedule(0)


class Lease:
    """One request's part of the budget."""

    __slots__ = ("_budget", "_is_inflating", "_progress_mark", "deadline", "progress_due", "size")

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self.size = self._progress_mark = 0
        self.progress_due = 0.0
        self._is_inflating = False
        self.deadline: asyncio.Timeout | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        budget = self._budget
        self.end_upload()
        self._end_inflating()
        budget.used.value -= self.size
        if budget.overdraft is self:
            budget.overdraft = None
        budget.freed.set()

    def begin_upload(self, deadline: asyncio.Timeout) -> None:
        """While the sender is being waited for, `deadline` may be brought forward to end the wait."""
        self.deadline = deadline
        self.progress_due = time.monotonic() + _PROGRESS_TIME
        self._budget.uploads.add(self)

    def end_upload(self) -> None:
        self._budget.uploads.discard(self)

    async def begin_inflating(self) -> None:
        """Wait for the one turn to hold bytes that are not counted, since their size is not known yet."""
        try:
            await asyncio.wait_for(self._budget.inflating.acquire(), _MAX_WAIT)
        except TimeoutError:
            raise Refused(_OVERLOADED) from None
        self._is_inflating = True

    def _end_inflating(self) -> None:
        if self._is_inflating:
            self._is_inflating = False
            self._budget.inflating.release()

    async def resize(self, size: int) -> None:
        """Wait a little for room, or raise `Refused`."""
        budget = self._budget
        if size <= self.size:
            budget.freed.set()
        elif not self.fits(size):
            if self._is_inflating:
                return  # It keeps its turn instead, because the room may be held by those who wait for the turn.
            await self._wait_for_room(size)
        self._end_inflating()
        budget.used.value += size - self.size
        self.size = size
        if self.deadline and size - self._progress_mark >= _PROGRESS_BYTES:
            self._progress_mark, self.progress_due = size, time.monotonic() + _PROGRESS_TIME

    def fits(self, size: int) -> bool:
        budget = self._budget
        overdrawn = budget.overdraft.size if budget.overdraft else 0
        if budget.overdraft is self or budget.used.value - overdrawn - self.size + size <= budget.limit:
            return True
        budget.overdraft = budget.overdraft or self
        return budget.overdraft is self

    async def _wait_for_room(self, size: int) -> None:
        budget, started = self._budget, time.monotonic()
        progress_due = self.progress_due
        self.progress_due = float("inf")  # This wait is not the sender's fault.
        while not self.fits(size):
            if time.monotonic() - started > _MAX_WAIT:
                raise Refused(_OVERLOADED)
            budget.evict_slow_uploads()
            budget.freed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL):
                    await budget.freed.wait()
        self.progress_due = progress_due + time.monotonic() - started

"""Generated backends: lasting limits, and faults that come and go."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from genai_collector.exporters.base import Outcome, Verdict

V = Verdict


class Item(NamedTuple):
    number: int
    size: int
    is_poison: bool


class Batch:
    """Stands for a payload."""

    def __init__(self, members):
        self.members = members
        self.items = len(members)
        self.size = sum(item.size for item in members)

    def halve(self):
        return [Batch(self.members[: self.items // 2]), Batch(self.members[self.items // 2 :])]


class Fault(NamedTuple):
    start: float
    end: float
    verdict: Verdict
    # Of requests; below 1 the backend is flaky.
    share: float = 1
    # The data is stored, and only the answer is lost.
    stores: bool = False


@dataclass
class Bucket:
    burst: float
    rate: float
    taken: float = 0
    taken_at: float = 0

    def admits(self, amount, now):
        self.taken, self.taken_at = max(0, self.taken - (now - self.taken_at) * self.rate), now
        if self.taken + amount > self.burst:
            return False
        self.taken += amount
        return True


@dataclass
class Backend:
    random: object
    max_bytes: float = math.inf
    max_items: float = math.inf
    over_limit: Verdict = V.TOO_LARGE
    max_concurrency: float = math.inf
    byte_bucket: Bucket | None = None
    request_bucket: Bucket | None = None
    retry_after: float = 0
    latency: float = 0.005
    latency_per_item: float = 0
    # It works on one request at a time.
    is_serial: bool = False
    on_poison: Verdict = V.BAD_DATA
    faults: list = field(default_factory=list)
    stored: Counter = field(default_factory=Counter)
    first_stored_at: dict = field(default_factory=dict)
    # Items that were stored by a request whose answer a fault then lost.
    unanswered: int = 0
    _busy_until: list = field(default_factory=list)

    def would_take(self, item):
        burst = self.byte_bucket.burst if self.byte_bucket else math.inf
        return not item.is_poison and item.size <= min(self.max_bytes, burst)

    def shortest_time_for(self, items):
        """With perfect knowledge of the limits."""
        size = sum(item.size for item in items)
        burst = self.byte_bucket.burst if self.byte_bucket else math.inf
        requests = max(len(items) / self.max_items, size / min(self.max_bytes, burst, 2 << 20))
        return (
            requests * self.latency
            + len(items) * self.latency_per_item
            + (size / self.byte_bucket.rate if self.byte_bucket else 0)
            + (requests / self.request_bucket.rate if self.request_bucket else 0)
            + requests * self.retry_after
        )

    def answer(self, items, now, timeout):
        """The seconds until the sender knows the outcome, and the outcome."""
        active = [fault for fault in self.faults if fault.start <= now < fault.end]
        fault = next((fault for fault in active if self.random.random() < fault.share), None)
        verdict = fault.verdict if fault and not fault.stores else self._refusal(items, now)
        if verdict:
            delay = self.retry_after if verdict is V.RETRY else 0
            return timeout if verdict is V.TIMEOUT else min(self.latency, timeout), Outcome(
                verdict, delay=delay
            )
        start = max([now, *self._busy_until]) if self.is_serial else now
        done_at = start + self.latency_per_item * len(items)
        self._busy_until.append(done_at + self.latency * (not self.is_serial))
        for item in items:
            self.stored[item.number] += 1
            self.first_stored_at.setdefault(item.number, done_at)
        duration = done_at + self.latency - now
        if fault:
            self.unanswered += len(items)
            return timeout if fault.verdict is V.TIMEOUT else min(duration, timeout), Outcome(fault.verdict)
        return (duration, Outcome(V.ACCEPTED)) if duration <= timeout else (timeout, Outcome(V.TIMEOUT))

    def _refusal(self, items, now):
        size = sum(item.size for item in items)
        self._busy_until = [end for end in self._busy_until if end > now]
        if len(self._busy_until) >= self.max_concurrency:
            return V.RETRY
        if size > self.max_bytes or len(items) > self.max_items:
            return self.over_limit
        if any(item.is_poison for item in items):
            return self.on_poison
        if self.request_bucket and not self.request_bucket.admits(1, now):
            return V.RETRY
        return V.RETRY if self.byte_bucket and not self.byte_bucket.admits(size, now) else None

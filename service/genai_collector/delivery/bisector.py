"""What is left to send of one queue file, as pieces that are halved when they fail. No I/O."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from random import Random
from typing import Protocol

from ..exporters.base import Verdict
from ..storage.segments import State
from .failures import FailureRecord


class Measured(Protocol):
    @property
    def size(self) -> int: ...

    @property
    def items(self) -> int: ...


# Divides a payload of several items in two.
type Halve[Data] = Callable[[Data], list[Data]]


_NO_FAILURES = FailureRecord()


class Piece[Data: Measured]:
    __slots__ = ("items", "payloads", "record", "size")

    def __init__(self, payloads: Iterable[Data], record: FailureRecord = _NO_FAILURES) -> None:
        self.payloads: deque[Data] = deque()
        self.record = record
        self.items = self.size = 0
        for payload in payloads:
            self.append(payload)

    def __lt__(self, other: Piece[Data]) -> bool:
        return self.record.retry_at < other.record.retry_at

    def append(self, payload: Data) -> None:
        self.payloads.append(payload)
        self.items += payload.items
        self.size += payload.size

    def take(self, max_items: float, max_bytes: float, halve: Halve[Data]) -> Piece[Data]:
        """Remove the first items that fit, and at least one."""
        head: Piece[Data] = Piece((), self.record)
        while self.payloads:
            first = self.payloads[0]
            fits = head.items + first.items <= max_items and head.size + first.size <= max_bytes
            if fits or (first.items == 1 and not head.items):
                head.append(self._pop_first())
            elif first.items == 1 or head.items >= 0.75 * max_items or head.size >= 0.75 * max_bytes:
                break
            else:
                halves = halve(first)
                is_mostly_resource = min(half.size for half in halves) > 0.75 * first.size
                if is_mostly_resource and not head.items and first.items <= max_items:
                    head.append(self._pop_first())  # Halving would repeat those bytes, and save few.
                else:
                    self._replace_first(halves)
        return head

    def take_any_item(self, halve: Halve[Data], random: Random) -> Piece[Data]:
        self.payloads.rotate(random.randrange(len(self.payloads)))
        while self.payloads[0].items > 1:
            self._replace_first(halve(self.payloads[0]))
            self.payloads.rotate(-random.randrange(2))
        return Piece([self._pop_first()], self.record)

    def _pop_first(self) -> Data:
        first = self.payloads.popleft()
        self.items -= first.items
        self.size -= first.size
        return first

    def _replace_first(self, halves: list[Data]) -> None:
        self._pop_first()
        for half in reversed(halves):
            self.payloads.appendleft(half)
            self.items += half.items
            self.size += half.size


class Bisector[Data: Measured]:
    def __init__(self, payloads: Iterable[Data], halve: Halve[Data]) -> None:
        self._halve = halve
        whole = Piece(payloads)
        # Bytes that are neither delivered nor dead letters.
        self.size = whole.size
        # In the order to send them, which is depth first.
        self.ready: deque[Piece[Data]] = deque([whole] if whole.payloads else ())
        self.in_flight: set[Piece[Data]] = set()
        # Items that failed alone, with no sign yet that the destination was working.
        self._unexplained: deque[Piece[Data]] = deque()
        # Heaps, by the time of the next retry.
        self._suspects: list[Piece[Data]] = []
        self._deferred_suspects: list[Piece[Data]] = []
        # The most of any item, which is what forgetting this file would cost.
        self.lone_failures = 0
        self.dead_letters: dict[State, list[Data]] = {}
        # Whether the file on disk holds items that need no more sending.
        self.has_progress = False

    @property
    def is_done(self) -> bool:
        return not any(self._places())

    @property
    def has_only_suspects(self) -> bool:
        others = self.ready or self._unexplained
        return not others and all(piece.record.suspect_failures for piece in self.in_flight)

    def remainder(self) -> list[Data]:
        return [payload for pieces in self._places() for piece in pieces for payload in piece.payloads]

    def retry_at(self, last_accepted: int, serves_deferred: Callable[[], bool]) -> float:
        """When the next item that failed alone is due. `last_accepted` is a request's number."""
        heads = [suspects[0].record.retry_at for suspects in self._suspects_to_serve(serves_deferred)]
        return min([self._unexplained_at(last_accepted), *heads])

    def take_retry(
        self, now: float, last_accepted: int, serves_deferred: Callable[[], bool]
    ) -> Piece[Data] | None:
        if self._unexplained_at(last_accepted) <= now:
            return self._send(self._unexplained.popleft())
        for suspects in self._suspects_to_serve(serves_deferred):
            if suspects[0].record.retry_at <= now:
                return self._send(heapq.heappop(suspects))
        return None

    def take(self, max_items: float, max_bytes: float) -> Piece[Data]:
        piece = self.ready[0]
        if piece.items <= max_items and piece.size <= max_bytes:
            return self._send(self.ready.popleft())
        return self._cut(piece, lambda: piece.take(max_items, max_bytes, self._halve))

    def take_any_item(self, random: Random) -> Piece[Data]:
        """One item, at random from the piece that has failed least."""
        piece = min(self.ready, key=lambda piece: piece.record.total_failures)
        return self._cut(piece, lambda: piece.take_any_item(self._halve, random))

    def complete(self, piece: Piece[Data], dead_letter: State | None = None) -> None:
        self.in_flight.remove(piece)
        self.size -= piece.size
        self.has_progress = True
        if dead_letter:
            self.dead_letters.setdefault(dead_letter, []).extend(piece.payloads)

    def requeue(self, piece: Piece[Data]) -> None:
        self.in_flight.remove(piece)
        self.lone_failures = max(self.lone_failures, piece.record.lone_failures)
        if piece.record.suspect_failures:
            is_deferred = piece.record.verdict in (Verdict.RETRY, Verdict.TIMEOUT)
            heapq.heappush(self._deferred_suspects if is_deferred else self._suspects, piece)
        elif piece.record.lone_failures:
            self._unexplained.append(piece)
        else:
            self.ready.appendleft(piece)

    def rejoin(self, probe: Piece[Data]) -> bool:
        """Put an item back among those that it was taken from, so that an outage leaves no trail of single items."""
        if not self.ready or probe.record.lone_failures:
            return False
        self.in_flight.remove(probe)
        for payload in probe.payloads:
            self.ready[-1].append(payload)
        return True

    def requeue_halves(self, piece: Piece[Data]) -> None:
        piece.record = replace(piece.record, was_halved=True, failures_at_size=0)
        self.requeue(piece)
        self.requeue(self.take(math.ceil(piece.items / 2), math.inf))

    def _cut(self, piece: Piece[Data], take: Callable[[], Piece[Data]]) -> Piece[Data]:
        size = piece.size
        part = take()
        self.size += part.size + piece.size - size  # Each half repeats the resource.
        if not piece.payloads:
            self.ready.remove(piece)
        return self._send(part)

    def _send(self, piece: Piece[Data]) -> Piece[Data]:
        self.in_flight.add(piece)
        return piece

    def _unexplained_at(self, last_accepted: int) -> float:
        if not self._unexplained:
            return math.inf
        record = self._unexplained[0].record
        return 0 if last_accepted > record.failed_after else record.retry_at

    def _suspects_to_serve(self, serves_deferred: Callable[[], bool]) -> list[list[Piece[Data]]]:
        deferred = self._deferred_suspects if self._deferred_suspects and serves_deferred() else []
        return [suspects for suspects in (self._suspects, deferred) if suspects]

    def _places(self) -> tuple[Collection[Piece[Data]], ...]:
        return self.in_flight, self.ready, self._unexplained, self._suspects, self._deferred_suspects

"""Every decision about sending to one destination, as a state machine with no I/O.

Its driver adds files to `backlog`, claims those that `next_file` names, sends what `next_request` returns, reports
each answer to `on_answer`, releases the `idle_files`, and sleeps until `wake_at`.

An answer seldom says whether the size, the pace, one item or the destination was at fault, so the policy finds out
by what passes:

- A request that fails is halved. If nothing as large has passed, the size limits come down too.
- Failures in a row lengthen a backoff, and then the destination is down: it is probed with one item at a time.
- An item becomes a dead letter only when it keeps failing alone while other data passes.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from random import Random
from typing import NamedTuple

from ..exporters.base import Outcome, Verdict
from .backlog import Backlog
from .bisector import Bisector, Halve, Measured, Piece
from .failures import RULES, Flakiness, doubled, jittered
from .limits import Limit, Pace, Timeout

# A backlog starts with small requests, because one that times out may be stored all the same.
_FIRST_ITEMS = 32
_FIRST_BYTES = 256 << 10
_FIRST_CONCURRENCY = 2
_MAX_PROBES_IN_FLIGHT = 2
_MAX_REQUESTED_DELAY = 3600


class Request[Data: Measured](NamedTuple):
    file: Bisector[Data]
    piece: Piece[Data]
    timeout: float
    number: int
    sent_at: float
    # Requests in flight, this one included.
    concurrency: int
    is_direct: bool
    # It was sent while the destination was down.
    is_probe: bool
    # Other data has passed since `failed_after`.
    follows_success: bool


class SendPolicy[Name: Hashable, Data: Measured]:
    def __init__(
        self,
        max_bytes: int,
        max_concurrency: int,
        timeout: float,
        halve: Halve[Data],
        clock: Callable[[], float],
        random: Random,
    ) -> None:
        self.backlog: Backlog[Name, Data] = Backlog()
        self.consecutive_failures = 0
        self.last_failure = Verdict.ACCEPTED
        self._halve, self._clock, self._random = halve, clock, random
        self._items = Limit(_FIRST_ITEMS)
        self._bytes = Limit(_FIRST_BYTES, max_bytes)
        self._concurrency = Limit(_FIRST_CONCURRENCY, max_concurrency)
        self._pace = Pace()
        self._timeout = Timeout(timeout)
        self._flakiness = Flakiness()
        self._backoff_until = self._requested_until = 0.0
        self._in_flight = self._in_flight_from_queue = 0
        # Requests are numbered as they are sent.
        self._last_sent = self._last_accepted = self._last_sent_before_failure = 0

    @property
    def is_down(self) -> bool:
        """Whether so much has failed in a row that the data is not the likely cause."""
        failures = self.consecutive_failures
        return failures > 0 and failures > RULES[self.last_failure].tolerance + 1

    @property
    def is_paused(self) -> bool:
        return self._clock() < self._turn_at()

    def skip_backoff(self) -> None:
        self._backoff_until = 0

    def bisector(self, payloads: Iterable[Data]) -> Bisector[Data]:
        return Bisector(payloads, self._halve)

    # A sender's request, before it is stored.

    @property
    def takes_direct(self) -> bool:
        limit = self._concurrency
        is_full = limit.has_ceiling and self._in_flight + 1 > limit.value
        return not (self.consecutive_failures or is_full or self.is_paused or self.backlog.has_unread)

    def direct_request(self, file: Bisector[Data]) -> Request[Data]:
        return self._request(file, file.take(self._items.direct_value, self._bytes.direct_value), True)

    # The queue.

    @property
    def wants_data(self) -> bool:
        """Whether a request could leave now, and no claimed file has one."""
        claimed = self.backlog.claimed.values()
        return self._has_turn() and self.backlog.can_claim and not any(file.ready for file in claimed)

    def next_file(self) -> Name | None:
        if not self._has_turn():
            return None
        backlog, now = self.backlog, self._clock()
        due = [name for name, file in backlog.resting.items() if self._due_at(file) <= now]
        if self.is_down:
            is_idle = not any(self._due_at(file) <= now for file in backlog.claimed.values())
            return backlog.any_to_probe(due, self._random) if is_idle and backlog.can_claim else None
        if due:
            return due[0]
        return backlog.next_on_disk() if self.wants_data else None

    def forget(self, name: Name) -> None:
        """The file is gone, or someone else is sending it."""
        self.backlog.remove(name)
        if not self.backlog:
            self.consecutive_failures = 0

    def next_request(self) -> Request[Data] | None:
        if not self._has_turn():
            return None
        if self.is_down and self.last_failure is not Verdict.UNREACHABLE:
            return self._probe()
        # Retries go first, so that other data is left to show that the destination works.
        return self._retry() or self._next_ready()

    def idle_files(self) -> list[Name]:
        """The claimed files that have nothing to send for now."""
        now, is_waiting = self._clock(), self.is_down and not self._has_turn()
        return [
            name
            for name, file in self.backlog.claimed.items()
            if not file.in_flight and (is_waiting or self._due_at(file) > now)
        ]

    def wake_at(self, asked_at: float) -> float:
        """When there may be more to do than at `asked_at`, if no answer and no file comes first.

        That may be in the past, because the clock runs on while the driver asks for work.
        """
        if not self._has_free_slot():
            return math.inf
        if (turn_at := self._turn_at()) > asked_at:
            return turn_at
        files = (*self.backlog.claimed.values(), *self.backlog.resting.values())
        return min((at for at in map(self._due_at, files) if at > asked_at), default=math.inf)

    def _turn_at(self) -> float:
        return max(self._backoff_until, self._requested_until, self._pace.next_at)

    def _has_free_slot(self) -> bool:
        slots = _MAX_PROBES_IN_FLIGHT if self.is_down else self._concurrency.value
        return self._in_flight_from_queue + 1 <= slots

    def _has_turn(self) -> bool:
        return self._has_free_slot() and self._turn_at() <= self._clock()

    def _serves_deferred(self) -> bool:
        """These would hold up other data, or may need the full token bucket that other data keeps empty."""
        return not self.backlog.has_ready

    def _due_at(self, file: Bisector[Data]) -> float:
        return 0 if file.ready else file.retry_at(self._last_accepted, self._serves_deferred)

    def _probe(self) -> Request[Data] | None:
        for file in self.backlog.claimed.values():
            if file.ready:
                return self._request(file, file.take_any_item(self._random))
        return self._retry()

    def _retry(self) -> Request[Data] | None:
        for file in self.backlog.claimed.values():
            if piece := file.take_retry(self._clock(), self._last_accepted, self._serves_deferred):
                return self._request(file, piece)
        return None

    def _next_ready(self) -> Request[Data] | None:
        for file in self.backlog.claimed.values():
            if file.ready:
                return self._request(file, file.take(self._items.value, self._bytes.value))
        return None

    def _request(self, file: Bisector[Data], piece: Piece[Data], is_direct: bool = False) -> Request[Data]:
        now, record = self._clock(), piece.record
        self._last_sent += 1
        self._in_flight += 1
        if not is_direct:
            self._in_flight_from_queue += 1
        self._pace.on_send(now)
        if self.is_down:
            self._back_off(now)
        timeout = self._timeout.after(record.lone_failures if record.verdict is Verdict.TIMEOUT else 0)
        follows_success = 0 < record.failed_after < self._last_accepted and not self.is_down
        return Request(
            file,
            piece,
            timeout,
            self._last_sent,
            now,
            self._in_flight,
            is_direct,
            self.is_down,
            follows_success,
        )

    # Answers.

    def on_answer(self, request: Request[Data], outcome: Outcome) -> None:
        now = self._clock()
        self._in_flight -= 1
        self._in_flight_from_queue -= not request.is_direct
        if outcome.verdict is Verdict.ACCEPTED:
            self._on_success(request, now)
        else:
            self._on_failure(request, outcome, now)

    def _on_failure(self, request: Request[Data], outcome: Outcome, now: float) -> None:
        self._requested_until = max(self._requested_until, now + min(outcome.delay, _MAX_REQUESTED_DELAY))
        if outcome.verdict is Verdict.UNREACHABLE:
            self._on_destination_failure(request, outcome.verdict, now)
            request.file.requeue(request.piece)
        elif request.is_probe and request.file.rejoin(request.piece):
            self._on_destination_failure(request, outcome.verdict, now)
        elif request.piece.items > 1:
            self._on_failure_of_many(request, outcome.verdict, now)
        else:
            self._on_failure_of_one(request, outcome.verdict, now)

    def _on_success(self, request: Request[Data], now: float) -> None:
        piece = request.piece
        request.file.complete(piece)
        self._last_accepted = max(self._last_accepted, request.number)
        if request.number > self._last_sent_before_failure:
            self.consecutive_failures, self._backoff_until = 0, 0
        was_slow = self._timeout.on_success(now - request.sent_at)
        self._items.on_success(piece.items, was_slow)
        self._bytes.on_success(piece.size, was_slow)
        self._concurrency.on_success(request.concurrency, was_slow)
        self._pace.on_success(now)
        self._flakiness.on_success(piece.record, now)

    def _on_failure_of_many(self, request: Request[Data], verdict: Verdict, now: float) -> None:
        piece = request.piece
        self._on_destination_failure(request, verdict, now)
        record = piece.record = piece.record.with_failure(verdict, self._last_sent)
        amounts = {self._items: piece.items, self._bytes: piece.size}
        unproven = {limit: amount for limit, amount in amounts.items() if limit.is_unproven(amount)}
        # These two are seldom about the request, least of all at a size that has passed.
        if verdict in (Verdict.RETRY, Verdict.BLOCKED):
            tries = 2 if unproven else 4 if request.follows_success else math.inf
            if record.failures_at_size < tries:
                request.file.requeue(piece)
                return
        # A size that has passed is doubted once, and not at each step towards a bad item.
        for limit, amount in (unproven or ({} if record.was_halved else amounts)).items():
            limit.on_failure(amount, is_certain=verdict is Verdict.TOO_LARGE and limit is self._bytes)
        request.file.requeue_halves(piece)

    def _on_failure_of_one(self, request: Request[Data], verdict: Verdict, now: float) -> None:
        piece, rule, extra = request.piece, RULES[verdict], self._flakiness.extra_failures(verdict, now)
        was_suspect = piece.record.suspect_failures > 0
        record = piece.record = piece.record.with_lone_failure(
            verdict, self._last_sent, request.follows_success, now, self._random
        )
        is_tested = record.failures_since_suspected >= rule.failures + extra
        if is_tested and (
            record.suspect_failures >= rule.suspect_failures + extra
            # With nothing left to compare it with, the destination's own word decides.
            or (rule.blames_data and not self.is_down and self.backlog.has_only_suspects)
        ):
            request.file.complete(piece, rule.dead_letter)
            self.consecutive_failures = 0
            return
        request.file.requeue(piece)
        is_expected = was_suspect and (request.follows_success or (rule.blames_data and not is_tested))
        if verdict is Verdict.RETRY or not is_expected:
            self._on_destination_failure(request, verdict, now)

    def _on_destination_failure(self, request: Request[Data], verdict: Verdict, now: float) -> None:
        # Requests that were in flight together fail together, and count once.
        if request.number <= self._last_sent_before_failure:
            return
        piece, concurrency = request.piece, max(request.concurrency, self._in_flight + 1)
        may_be_overload = verdict in (Verdict.TIMEOUT, Verdict.ERROR) and not piece.record.was_halved
        if concurrency > 1 and (verdict is Verdict.RETRY or may_be_overload):
            self._concurrency.on_failure(concurrency)
        is_outsize = piece.items == 1 and self._bytes.is_unproven(piece.size / 2)
        if verdict is Verdict.RETRY and not (is_outsize or piece.record.suspect_failures):
            self._pace.on_busy(now)
        if verdict is Verdict.TIMEOUT and piece.items == 1:
            self._timeout.on_lone_timeout(request.timeout)
        self._last_sent_before_failure = self._last_sent
        self.consecutive_failures += 1
        self.last_failure = verdict
        self._back_off(now)

    def _back_off(self, now: float) -> None:
        rule = RULES[self.last_failure]
        delay = doubled(0.2, self.consecutive_failures - rule.tolerance, rule.max_backoff)
        self._backoff_until = now + jittered(delay, self._random) if delay >= 0.01 else 0

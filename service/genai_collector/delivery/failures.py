"""What each kind of failure says about the destination, and when it says enough about one item. No I/O."""

from dataclasses import dataclass, replace
from random import Random
from typing import NamedTuple

from ..exporters.base import Verdict
from ..storage.segments import State

_MAX_REST = 120
# How long it is remembered that an item passed after failing alone.
_FLAKY_FOR = 600


class Rule(NamedTuple):
    # Failures in a row after which the backoff reaches 0.2 s. It doubles with each one.
    tolerance: int
    max_backoff: float
    # An item that failed alone waits this long, and twice as long after each further failure.
    first_rest: float
    # For a dead letter: a suspect's failures, and how many of them must follow a success of other data.
    failures: int
    suspect_failures: int
    dead_letter: State = "failing"

    @property
    def blames_data(self) -> bool:
        return self.dead_letter != "failing"


RULES = {
    # The tolerance lets a bisection reach one item of a full file.
    Verdict.BAD_DATA: Rule(16, 5, 0.02, 8, 3, "rejected"),
    Verdict.TOO_LARGE: Rule(16, 5, 0.02, 4, 3, "too_large"),
    Verdict.ERROR: Rule(4, 5, 0.1, 10, 10),
    Verdict.TIMEOUT: Rule(2, 5, 0.2, 8, 8),
    # A large item may pass only once a token bucket is full, so this takes minutes.
    Verdict.RETRY: Rule(1, 5, 0.2, 30, 30),
    Verdict.BLOCKED: Rule(0, 15, 1, 12, 12),
    # No data is ever suspected of this one.
    Verdict.UNREACHABLE: Rule(1, 5, 0, 0, 0),
}


@dataclass(frozen=True)
class FailureRecord:
    """The failures of a piece, and of the larger pieces that it was part of."""

    verdict: Verdict | None = None
    total_failures: int = 0
    failures_at_size: int = 0
    was_halved: bool = False
    # How many requests had been sent at its first failure, or at its last suspect one.
    failed_after: int = 0
    # The rest is about one item that was sent alone.
    lone_failures: int = 0
    # Those that followed a success of other data. One makes the item a suspect.
    suspect_failures: int = 0
    failures_since_suspected: int = 0
    retry_at: float = 0

    def with_failure(self, verdict: Verdict, last_sent: int) -> FailureRecord:
        return replace(
            self,
            verdict=verdict,
            total_failures=self.total_failures + 1,
            failures_at_size=self.failures_at_size + 1,
            failed_after=self.failed_after or last_sent,
        )

    def with_lone_failure(
        self, verdict: Verdict, last_sent: int, follows_success: bool, now: float, random: Random
    ) -> FailureRecord:
        # Each kind of answer makes its own case.
        is_same = verdict is self.verdict
        suspect_failures = (
            self.suspect_failures if is_same else min(self.suspect_failures, 1)
        ) + follows_success
        since_suspected = self.failures_since_suspected if is_same else 0
        rule, record = RULES[verdict], self.with_failure(verdict, last_sent)
        longest_rest = min(rule.max_backoff * 1.1 ** min(since_suspected, 50), _MAX_REST)
        return replace(
            record,
            failed_after=last_sent if follows_success else record.failed_after,
            lone_failures=self.lone_failures + 1,
            suspect_failures=suspect_failures,
            failures_since_suspected=since_suspected + bool(suspect_failures),
            retry_at=now + jittered(doubled(rule.first_rest, self.lone_failures, longest_rest), random),
        )


class Flakiness:
    """A destination that has failed good items at random must fail a suspect for much longer."""

    def __init__(self) -> None:
        # For each verdict, the longest run of it that a good item has had, and when.
        self._runs: dict[Verdict, tuple[int, float]] = {}

    def on_success(self, record: FailureRecord, now: float) -> None:
        if record.lone_failures and record.verdict:
            run = min(record.failures_since_suspected + 1, 10)
            if run >= self._run(record.verdict, now):
                self._runs[record.verdict] = run, now

    def extra_failures(self, verdict: Verdict, now: float) -> int:
        return 4 * self._run(verdict, now)

    def _run(self, verdict: Verdict, now: float) -> int:
        run, seen_at = self._runs.get(verdict, (0, 0))
        return run if now - seen_at < _FLAKY_FOR else 0


def doubled(first: float, times: int, maximum: float) -> float:
    return min(maximum, first * 2.0 ** min(times, 30))


def jittered(delay: float, random: Random) -> float:
    return delay * random.uniform(0.5, 1)

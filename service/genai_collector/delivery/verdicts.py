"""How much each kind of answer says about the destination, and about the data."""

from typing import NamedTuple

from ..exporters.base import Verdict
from .store import State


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

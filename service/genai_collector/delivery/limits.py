"""What is learned of a destination from its answers: how much it takes at once, how often, and how quickly."""

import math
from collections import deque

from .failures import doubled

_MAX_PROBE_INTERVAL = 256
# An answer that uses up this share of the timeout stops the limits from growing.
_SLOW_SHARE = 1 / 6
_GAPS_REMEMBERED = 9
_MAX_INTERVAL = 60
# Seconds without a busy answer, and as many intervals, after which the pace is dropped.
_PACE_LIFETIME = 10
_SPEED_UP = 0.9


class Limit:
    """A bound on the bytes or items of a request, or on requests in flight.

    It doubles on success and halves on failure. An amount that failed is probed again, less often each time.
    """

    def __init__(self, initial: float, maximum: float = math.inf) -> None:
        self.value = min(initial, maximum)
        self._maximum = maximum
        # The most that has passed, and the amount above it that last failed.
        self._proven = 0.0
        self._ceiling = math.inf
        # In successes at the limit.
        self._probe_interval = 1
        self._successes = 0
        self._is_probing = False

    @property
    def has_ceiling(self) -> bool:
        return self._ceiling < math.inf

    @property
    def direct_value(self) -> float:
        """A sender's own request is cut only when some size is known to fail."""
        return self.value if self._ceiling < math.inf else self._maximum

    def is_unproven(self, amount: float) -> bool:
        return amount > self._proven

    def on_success(self, amount: float, was_slow: bool) -> None:
        if amount > self._proven:
            self._proven = amount
            if amount >= self._ceiling:
                self._ceiling, self._probe_interval = math.inf, 1
        if 2 * amount <= self.value or self.value == self._maximum:
            return
        self._successes += 1
        nears_ceiling = 2 * amount >= 0.9 * self._ceiling
        interval = _MAX_PROBE_INTERVAL if was_slow else self._probe_interval if nears_ceiling else 1
        if self._successes >= interval:
            self.value = min(2 * amount, self._maximum)
            self._successes, self._is_probing = 0, True

    def on_failure(self, amount: float, is_certain: bool = False) -> None:
        """`is_certain` means that the destination named this limit as the cause."""
        if not self.is_unproven(amount):
            self.value = self._proven = max(1, min(self.value, amount / 2))
            return
        if is_certain:
            self._probe_interval = _MAX_PROBE_INTERVAL // 4
        elif amount < 0.6 * self._ceiling:
            self._probe_interval = 1
        elif self._is_probing:
            self._probe_interval = min(4 * self._probe_interval, _MAX_PROBE_INTERVAL)
        self.value = max(1, min(self.value, max(self._proven, amount / 2)))
        self._ceiling = amount
        self._successes, self._is_probing = 0, False


class Pace:
    """The time between requests.

    When the destination is busy, this becomes the time that it has lately taken between requests, and each
    success shortens it. It is measured rather than doubled, so failures at random do not drive it up.
    """

    def __init__(self) -> None:
        self.next_at = 0.0
        self._interval = 0.0
        self._busy_at = -math.inf
        self._accepted_at: float | None = None
        self._gaps: deque[float] = deque(maxlen=_GAPS_REMEMBERED)

    def is_in_force(self, now: float) -> bool:
        return now - self._busy_at < _PACE_LIFETIME * (1 + self._interval)

    def on_send(self, now: float) -> None:
        self.next_at = now + self._interval if self.is_in_force(now) else 0

    def on_success(self, now: float) -> None:
        if self._accepted_at is not None:
            self._gaps.append(now - self._accepted_at)
        self._accepted_at = now
        self._interval *= _SPEED_UP

    def on_busy(self, now: float) -> None:
        if not self.is_in_force(now):
            self._interval, self._accepted_at = 0, None
            self._gaps.clear()
        self._busy_at = now
        self.next_at = 0  # A refused request used up nothing.
        if len(self._gaps) > 2:
            # The longest gap may be an outage.
            measured = (sum(self._gaps) - max(self._gaps)) / (len(self._gaps) - 1)
            self._interval = min(measured, 2 * self._interval + 1, _MAX_INTERVAL)


class Timeout:
    """How long to wait for an answer. It grows past its setting if even one item cannot meet that."""

    def __init__(self, configured: float) -> None:
        self._value = self._configured = configured
        self._maximum = max(4 * configured, 60)
        self._quickest_answer = math.inf

    def after(self, lone_timeouts: int) -> float:
        """For an item that has timed out alone so often, while other data may pass quickly."""
        if not lone_timeouts:
            return self._value
        return max(self._value, doubled(self._configured, lone_timeouts, self._maximum))

    def on_success(self, duration: float) -> bool:
        """Returns whether the answer was slow, apart from the latency that every answer has."""
        quickest = self._quickest_answer = min(self._quickest_answer, duration)
        was_slow = duration - quickest > _SLOW_SHARE * (self._value - quickest)
        if self._value > self._configured:
            self._value = max(self._configured, 0.9 * self._value, min(3 * duration, self._maximum))
        return was_slow

    def on_lone_timeout(self, waited: float) -> None:
        self._value = max(self._value, doubled(waited, 1, self._maximum))

"""Tells a Prometheus server that a new counter started at zero.

`increase()` and `rate()` see only what is added after a series' first sample, which for a short job is nothing.
So that sample is sent together with a zero, dated when the series did not exist yet.
"""

import time

from ...telemetry.metrics import Snapshot, render

# A server takes samples only so far back.
_OLDEST = 1800
_MOST_SCRAPERS = 16
_STARTED = time.time()


class FirstSamples:
    def __init__(self) -> None:
        # By scraper: when it last came, and the hashes of the series that it saw.
        self._scrapes: dict[str, tuple[float, set[int]]] = {}

    def render(self, families: Snapshot, scraper: str, started_at: float) -> bytes:
        """`started_at` is a time before `families` was collected."""
        last_at, seen = self._scrapes.pop(scraper, (_STARTED, set()))
        growing = {key for family in families.values() if family.kind != "gauge" for key in family.samples}
        self._scrapes[scraper] = started_at, set(map(hash, growing))
        if len(self._scrapes) > _MOST_SCRAPERS:
            del self._scrapes[next(iter(self._scrapes))]
        new = {key for key in growing if hash(key) not in seen} if started_at - last_at < _OLDEST else set()
        return render(families, dict.fromkeys(new, last_at))

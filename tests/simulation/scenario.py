"""Generated traffic and backends, by seed."""

import math
from itertools import count
from random import Random
from typing import NamedTuple

from .backend import Backend, Batch, Bucket, Fault, Item, V

HOURS = 10


class Scenario(NamedTuple):
    backend: Backend
    # Requests with their times, in order.
    arrivals: list
    # When the service is killed and started again.
    crashes: list
    timeout: float = 30

    @property
    def calm_from(self):
        """When the last fault has ended, and the last request has come."""
        ends = [fault.end for fault in self.backend.faults]
        return max([*ends, *self.crashes, self.arrivals[-1][0]])


def between(random, low, high):
    """Evenly over orders of magnitude."""
    return math.exp(random.uniform(math.log(low), math.log(high)))


def generate(seed):
    random = Random(seed)
    backend = _backend(random)
    numbers, arrivals, crashes = count(), [], []
    typical_size, poison_share = between(random, 100, 30_000), random.choice([0, 0, 0.002, 0.02])
    if backend.on_poison is not V.BAD_DATA:
        poison_share /= 10

    def request(items):
        members = []
        for _ in range(items):
            size = int(typical_size * between(random, 0.3, 3)) if random.random() > 0.001 else 700_000
            members.append(Item(next(numbers), size, random.random() < poison_share))
        return Batch(members)

    # A few requests an hour, and bursts, which is when the faults strike.
    arrivals += [(random.uniform(0, HOURS * 3600), request(random.choice([1, 5]))) for _ in range(3 * HOURS)]
    for _ in range(random.randint(1, 4)):
        start, length = random.uniform(0, HOURS * 3600), between(random, 1, 120)
        items = random.choice([1, 10, 100, 512])
        for _ in range(min(150, random.randint(300, 2500) // items + 1)):
            arrivals.append((start + random.uniform(0, length), request(items)))
        for _ in range(random.randint(0, 2)):
            backend.faults.append(_fault(random, start + random.uniform(-length, length)))
        if random.random() < 0.15:
            crashes.append(start + random.uniform(0, 2 * length))
    arrivals.append((HOURS * 3600, request(1)))
    return Scenario(
        backend, sorted(arrivals, key=lambda arrival: arrival[0]), crashes, random.choice([30, 30, 5])
    )


def _backend(random):
    def maybe(share, value, otherwise):
        return value if random.random() < share else otherwise

    return Backend(
        random,
        max_bytes=maybe(0.3, between(random, 100_000, 2_000_000), math.inf),
        max_items=maybe(0.3, int(between(random, 10, 1000)), math.inf),
        over_limit=random.choice([V.TOO_LARGE, V.BAD_DATA, V.ERROR, V.RETRY]),
        max_concurrency=maybe(0.2, random.randint(1, 4), math.inf),
        byte_bucket=maybe(0.3, Bucket(between(random, 2e5, 2e6), between(random, 5e4, 2e6)), None),
        request_bucket=maybe(0.15, Bucket(random.randint(1, 20), between(random, 0.5, 50)), None),
        retry_after=maybe(0.3, random.choice([1, 5]), 0),
        latency=between(random, 0.002, 1),
        latency_per_item=maybe(0.3, between(random, 0.001, 0.05), 0),
        is_serial=random.random() < 0.3,
        on_poison=random.choice([V.BAD_DATA, V.BAD_DATA, V.BAD_DATA, V.ERROR, V.BLOCKED, V.TIMEOUT]),
    )


def _fault(random, start):
    end = start + between(random, 1, 1200)
    return random.choice(
        [
            # An outage, the wrong setup, a flaky backend, and lost answers.
            Fault(start, end, random.choice([V.UNREACHABLE, V.RETRY, V.TIMEOUT, V.ERROR])),
            Fault(start, end, random.choice([V.BAD_DATA, V.BAD_DATA, V.BLOCKED, V.TOO_LARGE])),
            Fault(start, end, random.choice([V.RETRY, V.ERROR, V.BAD_DATA]), random.uniform(0.02, 0.4)),
            Fault(
                start, end, random.choice([V.ERROR, V.TIMEOUT]), random.choice([0.05, 0.3, 1]), stores=True
            ),
        ]
    )

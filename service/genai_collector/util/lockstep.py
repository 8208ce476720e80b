"""Takes several pieces of work through the same code together.

A span's whole way is more code than the CPU's caches and branch predictor hold. One phase of it is not, so running
each phase for many spans before the next takes up to a quarter less time.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import zip_longest

# Work written as a generator, with a bare `yield` between its phases. The result must not depend on where they are.
type Phases = Iterator[None]


def in_lockstep(works: Iterable[Phases]) -> None:
    """Run the first phase of each, in order, then the second of each, and so on."""
    deque(zip_longest(*works), maxlen=0)

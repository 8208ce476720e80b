"""One piece of work on a spool, which is done whole or not at all."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import prometheus_client

# Roughly what a row takes beyond its content.
ROW_BYTES = 100
# SQLite's limit before its release 3.32.
_MOST_PARAMETERS = 999


class Work:
    def __init__(self, connection: sqlite3.Connection, now: float, unsynced: list[Path]) -> None:
        self.execute, self.execute_many = connection.execute, connection.executemany
        self.now = now
        self.unsynced = unsynced
        # By row of `totals`: the items and the bytes that it adds.
        self.added: dict[str, list[int]] = defaultdict(lambda: [0, 0])
        # Once it is committed, these metrics rise, and these files are deleted.
        self.counts: dict[prometheus_client.Counter, int] = defaultdict(int)
        self.obsolete: list[Path] = []

    def add(self, kind: str, items: int, size: int) -> None:
        added = self.added[kind]
        added[0] += items
        added[1] += size

    def among(self, query: str, keys: Collection[Any]) -> Iterator[Any]:
        """The rows of a query that ends in `IN`, for any number of keys."""
        for some in batched(keys, _MOST_PARAMETERS, strict=False):
            yield from self.execute(f"{query} ({','.join('?' * len(some))})", some).fetchall()

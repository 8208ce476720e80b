"""Reads a spool from outside its processor, for `/metrics` and the `queue` commands."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from . import waiting
from .requests import Requests
from .work import Work

_OLDEST = """
SELECT min(arrived) FROM (
    SELECT * FROM (SELECT arrived FROM pieces ORDER BY id LIMIT 1)
    UNION SELECT * FROM (SELECT arrived FROM requests ORDER BY id LIMIT 1))
"""


def read_totals(path: Path) -> list[tuple[str, int, int, float]]:
    """Each signal that has data, with its items, its bytes, and the time at which the oldest data came."""
    with closing(_connect(path)) as connection:
        query = f"SELECT kind, items, bytes, ({_OLDEST}) FROM totals WHERE items > 0 AND kind IN ('traces', 'logs')"
        return connection.execute(query).fetchall()


def read_held(path: Path, signal: str) -> Iterator[bytes]:
    """Export requests. They are read one at a time, since a long read would make the service's log file grow."""
    with closing(_connect(path)) as connection:
        work, requests, last = Work(connection, 0, []), Requests(path), 0
        for (number,) in work.execute("SELECT id FROM requests WHERE signal = ?", (signal,)).fetchall():
            if found := requests.read(work, number):
                records = found[1]
                yield records.payload(records.of_traces(waiting.states(work, set(records.trace_ids)))).data
        query = "SELECT id, data FROM pieces WHERE id > ? AND signal = ? ORDER BY id LIMIT 1"
        while rows := work.execute(query, (last, signal)).fetchall():
            last, data = rows[0]
            yield data


def _connect(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)

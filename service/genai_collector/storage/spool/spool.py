"""Runs work on a spool, and keeps the spool within its size."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...component.errors import RetryableError
from ..files import free_space
from . import decisions, notes, pieces, requests, waiting
from .database import Database
from .work import Work

_SCHEMA = f"""
BEGIN IMMEDIATE;
{pieces.SCHEMA} {requests.SCHEMA} {waiting.SCHEMA} {notes.SCHEMA} {decisions.SCHEMA}
CREATE TABLE IF NOT EXISTS totals (kind TEXT PRIMARY KEY, items INTEGER, bytes INTEGER) WITHOUT ROWID;
INSERT OR IGNORE INTO totals VALUES ('traces', 0, 0), ('logs', 0, 0), ('notes', 0, 0), ('keys', 0, 0);
COMMIT;
"""
# The rest is kept for keys that are held already, whose remaining data lets them go.
_SHARE_FOR_NEW_KEYS = 0.9


class Spool:
    def __init__(self, path: Path, capacity: int, clock: Callable[[], float], is_durable: bool) -> None:
        self.path = path
        self.requests = requests.Requests(path)
        self._capacity = capacity
        self._clock = clock
        self._was_written = False
        self._database = Database(path, _SCHEMA, is_durable)
        self.close = self._database.close

    def transact[Result](self, do: Callable[[Work], Result], may_refuse: bool = False) -> Awaitable[Result]:
        """With `may_refuse`, work that would overfill the spool is undone, and raises `RetryableError`."""
        done: list[Work] = []
        result = self._database.transact(partial(self._run, do, may_refuse, done))
        result.add_done_callback(partial(_after_commit, done))
        return result

    def _run[Result](
        self, do: Callable[[Work], Result], may_refuse: bool, done: list[Work], connection: sqlite3.Connection
    ) -> Result:
        work = Work(connection, self._clock(), self._database.unsynced)
        result = do(work)
        if may_refuse and (size := sum(size for _, size in work.added.values())) > 0:
            self._check_room(work, size)
        changes = [(items, size, kind) for kind, (items, size) in work.added.items() if items or size]
        work.execute_many("UPDATE totals SET items = items + ?, bytes = bytes + ? WHERE kind = ?", changes)
        self._was_written |= bool(changes)
        done.append(work)
        return result

    def was_written(self) -> bool:
        """Since this was last asked."""
        was_written, self._was_written = self._was_written, False
        return was_written

    def _check_room(self, work: Work, size: int) -> None:
        (used,) = work.execute("SELECT sum(bytes) FROM totals").fetchone()
        if used and used + size > self._capacity * (_SHARE_FOR_NEW_KEYS if work.added["keys"][0] > 0 else 1):
            raise RetryableError("the spool for held data is full")
        free, reserve = free_space(self.path)
        if free - 2 * size < reserve:
            raise RetryableError("the disk is too full to hold data")


def _after_commit(done: list[Work], result: asyncio.Future[Any]) -> None:
    for work in done if not result.cancelled() and not result.exception() else ():
        for metric, count in work.counts.items():
            metric.inc(count)
        for path in work.obsolete:
            with suppress(OSError):
                path.unlink()


def held_items(work: Work) -> int:
    count: int = work.execute("SELECT sum(items) FROM totals WHERE kind IN ('traces', 'logs')").fetchone()[0]
    return count


def shrink(work: Work, most_pages: int) -> None:
    """Give the disk back some of the room that deleted data took."""
    (free,) = work.execute("PRAGMA freelist_count").fetchone()
    for _ in range(min(free, most_pages)):
        work.execute("PRAGMA incremental_vacuum(1)").fetchall()
    if free:
        work.execute("UPDATE totals SET items = items WHERE kind = 'keys'")  # So the commit leaves the loop.

"""A SQLite file that workers share, written from an event loop.

Statements run on the loop, since in a thread each would wait its turn for the GIL. Only the commit, which waits
for the disk, runs in a thread, and the work that arrives meanwhile shares the next one.
"""

import asyncio
import fcntl
import logging
import os
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ...component.errors import RetryableError
from ..files import make_private_folder, open_private, sync_path

log = logging.getLogger(__name__)

type _Request = tuple[Callable[[sqlite3.Connection], Any], asyncio.Future[Any]]

_PRAGMAS = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
PRAGMA wal_autocheckpoint = 4000;
PRAGMA journal_size_limit = 33554432;
PRAGMA cache_size = -16384;
PRAGMA temp_store = MEMORY;
PRAGMA secure_delete = OFF;
"""
# Without one, sqlite3 searches for an adapter each time that it is given bytes.
sqlite3.register_adapter(bytes, bytes)

_LOCK_POLL = 0.001
_LOCK_WAIT = 10


class Database:
    def __init__(self, path: Path, schema: str, is_durable: bool) -> None:
        self.path, self._is_durable = path, is_durable
        self._setup = f"{_PRAGMAS} PRAGMA synchronous = {'FULL' if is_durable else 'OFF'}; {schema}"
        self._connection: sqlite3.Connection | None = None
        self._pending: list[_Request] = []
        self._writer: asyncio.Task[None] | None = None
        # Files that must be on disk before the transaction at hand is.
        self.unsynced: list[Path] = []

    def transact[Result](self, work: Callable[[sqlite3.Connection], Result]) -> asyncio.Future[Result]:
        """Run `work` whole or not at all. Its result comes once its changes are synced.

        Trouble with the disk raises `RetryableError`.
        """
        future: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._pending.append((work, future))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_pending())
        return future

    async def close(self) -> None:
        if self._writer:
            await self._writer
        if connection := self._connection:
            self._connection = None
            await asyncio.to_thread(connection.close)

    def _connect(self) -> sqlite3.Connection:
        make_private_folder(self.path.parent)
        folder = os.open(self.path.parent, os.O_RDONLY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)  # Two that set a new file up at once would fail.
            if not self.path.exists():
                os.close(open_private(self.path, os.O_RDWR))
                sync_path(self.path.parent)
            connection = sqlite3.connect(
                self.path, timeout=_LOCK_WAIT, isolation_level=None, check_same_thread=False
            )
            connection.executescript(f"{self._setup} PRAGMA busy_timeout = 0;")
        finally:
            os.close(folder)
        return connection

    def _commit(self, connection: sqlite3.Connection) -> None:
        for path in (*self.unsynced, *{path.parent for path in self.unsynced}) if self._is_durable else ():
            sync_path(path)
        connection.commit()

    async def _write_pending(self) -> None:
        while self._pending:
            requests: list[_Request] = []
            try:
                connection = self._connection = self._connection or await asyncio.to_thread(self._connect)
                await _begin(connection)
                requests, self._pending = self._pending, []
                changes, self.unsynced = connection.total_changes, []
                answers = [_attempt(connection, *request) for request in requests]
                if connection.total_changes == changes:
                    connection.commit()
                else:
                    await asyncio.to_thread(self._commit, connection)
            except Exception as error:  # Whatever it is, no request may be left without an answer.
                cause = _cause_of(error)
                log.error("cannot use %s: %s", str(self.path), cause)
                if self._connection:
                    with suppress(sqlite3.Error):
                        self._connection.rollback()
                requests, self._pending = requests + self._pending, []
                refusal = RetryableError(f"data cannot be held: {cause}")
                answers = [partial(future.set_exception, refusal) for _, future in requests]
            for (_, future), answer in zip(requests, answers, strict=True):
                if not future.cancelled():
                    answer()


def _cause_of(error: Exception) -> str:
    if isinstance(error, sqlite3.Error):
        return str(error)
    return getattr(error, "strerror", None) or type(error).__name__


async def _begin(connection: sqlite3.Connection) -> None:
    for _ in range(int(_LOCK_WAIT / _LOCK_POLL)):
        try:
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            await asyncio.sleep(_LOCK_POLL)
        else:
            return
    raise sqlite3.OperationalError("another process keeps it locked")


def _attempt(
    connection: sqlite3.Connection, work: Callable[[sqlite3.Connection], Any], future: asyncio.Future[Any]
) -> Callable[[], None]:
    """Returns what gives `future` its answer."""
    connection.execute("SAVEPOINT work")
    try:
        answer = partial(future.set_result, work(connection))
    except sqlite3.Error, OSError:
        raise
    except Exception as error:
        connection.execute("ROLLBACK TO work")
        answer = partial(future.set_exception, error)
    connection.execute("RELEASE work")
    return answer

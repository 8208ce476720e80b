"""Where a processor holds data: `DATA_DIR/held/<processor>/<pipeline>.v1`, a SQLite file.

A piece is an export request. It is held under a key, such as a trace's id, until it is deleted or moves to
the outbox, from which it is sent on.
"""

import asyncio
import sqlite3
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import prometheus_client

from ..component.errors import RetryableError
from ..otlp.batch import Payload
from .database import Database, Result
from .files import free_space

_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS pieces (
    id INTEGER PRIMARY KEY, signal TEXT, items INTEGER, arrived REAL, origin BLOB, data BLOB);
CREATE TABLE IF NOT EXISTS held (key BLOB, digest BLOB, piece INTEGER, PRIMARY KEY (key, digest)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outbox (piece INTEGER PRIMARY KEY, due REAL);
CREATE TABLE IF NOT EXISTS waiting (key BLOB PRIMARY KEY, due REAL, state BLOB) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting_by_due ON waiting (due);
CREATE TABLE IF NOT EXISTS notes (key BLOB, name BLOB, value BLOB, UNIQUE (key, name));
CREATE TABLE IF NOT EXISTS decisions (id INTEGER PRIMARY KEY, key BLOB UNIQUE, keep INTEGER, time REAL);
CREATE TABLE IF NOT EXISTS totals (kind TEXT PRIMARY KEY, items INTEGER, bytes INTEGER) WITHOUT ROWID;
INSERT OR IGNORE INTO totals VALUES ('traces', 0, 0), ('logs', 0, 0), ('notes', 0, 0), ('keys', 0, 0);
COMMIT;
"""
# Roughly what a row takes beyond its content.
_ROW_BYTES = 100
# The rest is kept for keys that are held already, whose remaining data lets them go.
_SHARE_FOR_NEW_KEYS = 0.9

_Counts = dict[prometheus_client.Counter, int]


class Piece(NamedTuple):
    id: int
    signal: str
    # Says where in a pipeline it was, and with which request headers.
    origin: bytes
    payload: Payload


class Spool:
    """Call every method but `transact` and `close` from work that `transact` runs."""

    def __init__(
        self, path: Path, capacity: int, clock: Callable[[], float], is_durable: bool = True
    ) -> None:
        self.path = path
        self._capacity = capacity
        self._clock = clock
        self._database = Database(path, _SCHEMA, is_durable)
        self.close = self._database.close
        # What the work at hand has added to each row of `totals`.
        self._added: dict[str, list[int]] = {}
        # What it adds to metrics, if it is committed.
        self.counts: _Counts = {}
        self.now = 0.0

    def transact(self, work: Callable[[], Result], may_refuse: bool = False) -> Awaitable[Result]:
        """With `may_refuse`, work that would overfill the spool is undone, and raises `RetryableError`."""
        counts: _Counts = defaultdict(int)
        result = self._database.transact(partial(self._run, work, may_refuse, counts))
        result.add_done_callback(partial(_publish, counts))
        return result

    def _run(self, work: Callable[[], Result], may_refuse: bool, counts: _Counts) -> Result:
        self._execute, self.now, self.counts = self._database.execute, self._clock(), counts
        added = self._added = {kind: [0, 0] for kind in ("traces", "logs", "notes", "keys")}
        result = work()
        if may_refuse and (size := sum(size for _, size in added.values())) > 0:
            self._check_room(size, has_new_keys=added["keys"][0] > 0)
        for kind, (items, size) in added.items():
            if items or size:
                self._execute(
                    "UPDATE totals SET items = items + ?, bytes = bytes + ? WHERE kind = ?",
                    (items, size, kind),
                )
        return result

    def _check_room(self, size: int, has_new_keys: bool) -> None:
        (used,) = self._execute("SELECT sum(bytes) FROM totals").fetchone()
        if used and used + size > self._capacity * (_SHARE_FOR_NEW_KEYS if has_new_keys else 1):
            raise RetryableError("the spool for held data is full")
        free, reserve = free_space(self.path)
        if free - 2 * size < reserve:
            raise RetryableError("the disk is too full to hold data")

    def _count(self, kind: str, items: int, size: int) -> None:
        added = self._added[kind]
        added[0] += items
        added[1] += size

    def items(self) -> int:
        count: int = self._execute(
            "SELECT sum(items) FROM totals WHERE kind IN ('traces', 'logs')"
        ).fetchone()[0]
        return count

    def hold(self, key: bytes, digest: bytes, signal: str, origin: bytes, payload: Payload) -> bool:
        """False, and nothing is added, if the key has a piece with this digest."""
        piece = self._add(signal, origin, payload)
        if self._execute("INSERT OR IGNORE INTO held VALUES (?, ?, ?)", (key, digest, piece)).rowcount:
            return True
        self.delete([piece])
        return False

    def _add(self, signal: str, origin: bytes, payload: Payload) -> int:
        self._count(signal, payload.items, len(payload.data) + len(origin) + _ROW_BYTES)
        row = signal, payload.items, self.now, origin, payload.data
        return self._execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0

    def held(self, key: bytes) -> Iterator[Piece]:
        """In the order in which they came."""
        pieces = self._execute("SELECT piece FROM held WHERE key = ? ORDER BY piece", (key,)).fetchall()
        return (self._piece(piece) for (piece,) in pieces)

    def _piece(self, piece: int) -> Piece:
        query = "SELECT signal, origin, data, items FROM pieces WHERE id = ?"
        signal, origin, data, items = self._execute(query, (piece,)).fetchone()
        return Piece(piece, signal, origin, Payload(data, items))

    def release(self, key: bytes) -> None:
        self._execute("INSERT INTO outbox SELECT piece, 0 FROM held WHERE key = ?", (key,))
        self._execute("DELETE FROM held WHERE key = ?", (key,))

    def discard(self, key: bytes) -> dict[str, int]:
        """Returns the items that went, by signal."""
        pieces = self._execute("SELECT piece FROM held WHERE key = ?", (key,)).fetchall()
        self._execute("DELETE FROM held WHERE key = ?", (key,))
        return self.delete([piece for (piece,) in pieces])

    def delete(self, pieces: Iterable[int]) -> dict[str, int]:
        deleted: dict[str, int] = {}
        for piece in pieces:
            query = "SELECT signal, items, length(data) + length(origin) FROM pieces WHERE id = ?"
            for signal, items, size in self._execute(query, (piece,)).fetchall():
                self._execute("DELETE FROM pieces WHERE id = ?", (piece,))
                self._count(signal, -items, -size - _ROW_BYTES)
                deleted[signal] = deleted.get(signal, 0) + items
        return deleted

    def add_to_outbox(self, signal: str, origin: bytes, payload: Payload) -> None:
        self._execute("INSERT INTO outbox VALUES (?, 0)", (self._add(signal, origin, payload),))

    def outgoing(self, most_pieces: int, most_bytes: int) -> list[Piece]:
        found = []
        query = "SELECT piece FROM outbox WHERE due <= ? ORDER BY piece LIMIT ?"
        for (piece,) in self._execute(query, (self.now, most_pieces)).fetchall():
            found.append(self._piece(piece))
            if (most_bytes := most_bytes - found[-1].payload.size) <= 0:
                break
        return found

    def mark_sent(self, pieces: list[int]) -> None:
        for piece in pieces:
            self._execute("DELETE FROM outbox WHERE piece = ?", (piece,))
        self.delete(pieces)

    def postpone(self, pieces: list[int], seconds: float) -> None:
        for piece in pieces:
            self._execute("UPDATE outbox SET due = ? WHERE piece = ?", (self.now + seconds, piece))

    def state(self, key: bytes) -> bytes | None:
        """What `wait` was last given."""
        row = self._execute("SELECT state FROM waiting WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def wait(self, key: bytes, due: float, state: bytes, is_new: bool) -> None:
        self._execute("INSERT OR REPLACE INTO waiting VALUES (?, ?, ?)", (key, due, state))
        self._count("keys", is_new, is_new * _ROW_BYTES)

    def due(self, after: tuple[float, bytes], until: float, most: int) -> list[tuple[float, bytes, bytes]]:
        """The time, key and state of those that wait, from the first that comes `after` a time and key."""
        query = "SELECT due, key, state FROM waiting WHERE (due, key) > (?, ?) AND due <= ? ORDER BY due, key LIMIT ?"
        return self._execute(query, (*after, until, most)).fetchall()

    def stop_waiting(self, key: bytes) -> None:
        if self._execute("DELETE FROM waiting WHERE key = ?", (key,)).rowcount:
            self._count("keys", -1, -_ROW_BYTES)

    def note(self, key: bytes, name: bytes) -> bytes | None:
        row = self._execute("SELECT value FROM notes WHERE key = ? AND name = ?", (key, name)).fetchone()
        return row[0] if row else None

    def notes(self, key: bytes) -> list[bytes]:
        """In the order in which they were made."""
        return [
            value
            for (value,) in self._execute("SELECT value FROM notes WHERE key = ? ORDER BY rowid", (key,))
        ]

    def set_note(self, key: bytes, name: bytes, value: bytes) -> bytes | None:
        """Returns the value that it had."""
        previous = self.note(key, name)
        if previous is None:
            self._execute("INSERT INTO notes VALUES (?, ?, ?)", (key, name, value))
            self._count("notes", 1, len(value) + _ROW_BYTES)
        elif previous != value:
            self._execute("UPDATE notes SET value = ? WHERE key = ? AND name = ?", (value, key, name))
            self._count("notes", 0, len(value) - len(previous))
        return previous

    def delete_notes(self, key: bytes) -> None:
        query = "SELECT count(*), sum(length(value)) FROM notes WHERE key = ?"
        count, size = self._execute(query, (key,)).fetchone()
        if count:
            self._execute("DELETE FROM notes WHERE key = ?", (key,))
            self._count("notes", -count, -size - count * _ROW_BYTES)

    def decision(self, key: bytes) -> tuple[bool, float] | None:
        """Whether to keep, and when that was last recorded."""
        row: tuple[bool, float] | None = self._execute(
            "SELECT keep, time FROM decisions WHERE key = ?", (key,)
        ).fetchone()
        return row

    def record_decision(self, key: bytes, keep: bool) -> None:
        self._execute("INSERT OR REPLACE INTO decisions VALUES (NULL, ?, ?, ?)", (key, keep, self.now))

    def forget_decisions(self, but_last: int, older_than: float, most: int) -> None:
        self._execute(
            "DELETE FROM decisions WHERE time < ? AND id <= "
            "min((SELECT max(id) FROM decisions) - ?, (SELECT min(id) FROM decisions) + ?)",
            (self.now - older_than, but_last, most),
        )

    def shrink(self, most_pages: int) -> None:
        """Give the disk back some of the room that deleted data took."""
        (free,) = self._execute("PRAGMA freelist_count").fetchone()
        for _ in range(min(free, most_pages)):
            self._execute("PRAGMA incremental_vacuum(1)").fetchall()
        if free:
            self._execute(
                "UPDATE totals SET items = items WHERE kind = 'keys'"
            )  # So the commit leaves the loop.


def _publish(counts: _Counts, result: asyncio.Future[Any]) -> None:
    if not result.cancelled() and not result.exception():
        for metric, count in counts.items():
            metric.inc(count)


def read_totals(path: Path) -> list[tuple[str, int, int, float]]:
    """Each signal that has data, with its items, its bytes and the time at which the oldest piece came."""
    with closing(_reader(path)) as connection:
        query = "SELECT kind, items, bytes FROM totals WHERE items > 0 AND kind IN ('traces', 'logs')"
        (oldest,) = connection.execute("SELECT arrived FROM pieces ORDER BY id LIMIT 1").fetchone() or (0,)
        return [(signal, items, size, oldest) for signal, items, size in connection.execute(query)]


def read_pieces(path: Path, signal: str) -> Iterator[bytes]:
    with closing(_reader(path)) as connection:
        last = 0
        # One at a time, since a long read would make the service's log file grow.
        query = "SELECT id, data FROM pieces WHERE id > ? AND signal = ? ORDER BY id LIMIT 1"
        while rows := connection.execute(query, (last, signal)).fetchall():
            last, data = rows[0]
            yield data


def _reader(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)

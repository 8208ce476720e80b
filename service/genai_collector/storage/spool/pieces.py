"""Export requests that are held under a key, such as a trace's id, and then wait in the outbox to be sent on."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ...otlp.batch import Payload
from ...otlp.signals import TRACES
from ...util.search import hash64
from .work import ROW_BYTES, Work

SCHEMA = """
CREATE TABLE IF NOT EXISTS pieces (
    id INTEGER PRIMARY KEY, signal TEXT, items INTEGER, arrived REAL, origin BLOB, data BLOB);
CREATE TABLE IF NOT EXISTS held (key BLOB, digest BLOB, piece INTEGER, PRIMARY KEY (key, digest)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS outbox (piece INTEGER PRIMARY KEY, due REAL);
"""


class Piece(NamedTuple):
    signal: str
    # Says where in a pipeline it was, and with which request headers.
    origin: bytes
    payload: Payload

    def digest(self) -> bytes:
        """The same for a repeated request. Log records have no ids, so two that are equal may both be real."""
        number: int = hash64(self.payload.data) ^ hash64(self.origin)
        return number.to_bytes(8) if self.signal == TRACES.name else os.urandom(8)


def hold(work: Work, key: bytes, piece: Piece) -> bool:
    """False, and nothing is added, if the key has this piece already."""
    number = _add(work, piece)
    if work.execute("INSERT OR IGNORE INTO held VALUES (?, ?, ?)", (key, piece.digest(), number)).rowcount:
        return True
    _delete(work, [number])
    return False


def held(work: Work, key: bytes) -> Iterator[Piece]:
    """In the order in which they came."""
    rows = work.execute("SELECT piece FROM held WHERE key = ? ORDER BY piece", (key,)).fetchall()
    return (_read(work, number) for (number,) in rows)


def release(work: Work, keys: Collection[bytes]) -> None:
    work.execute_many("INSERT INTO outbox VALUES (?, 0)", zip(_unhold(work, keys)))


def discard(work: Work, keys: Collection[bytes]) -> Counter[str]:
    """Returns the items that went, by signal."""
    return _delete(work, _unhold(work, keys))


def add_to_outbox(work: Work, piece: Piece) -> None:
    work.execute("INSERT INTO outbox VALUES (?, 0)", (_add(work, piece),))


def outgoing(work: Work, most_pieces: int, most_bytes: int) -> dict[int, Piece]:
    found = {}
    query = "SELECT piece FROM outbox WHERE due <= ? ORDER BY piece LIMIT ?"
    for (number,) in work.execute(query, (work.now, most_pieces)).fetchall():
        found[number] = _read(work, number)
        if (most_bytes := most_bytes - found[number].payload.size) <= 0:
            break
    return found


def mark_sent(work: Work, numbers: Collection[int]) -> None:
    work.execute_many("DELETE FROM outbox WHERE piece = ?", zip(numbers))
    _delete(work, numbers)


def postpone(work: Work, numbers: Collection[int], seconds: float) -> None:
    work.execute_many(
        "UPDATE outbox SET due = ? WHERE piece = ?", [(work.now + seconds, each) for each in numbers]
    )


def _add(work: Work, piece: Piece) -> int:
    signal, origin, (data, items) = piece
    work.add(signal, items, len(data) + len(origin) + ROW_BYTES)
    row = signal, items, work.now, origin, data
    return work.execute("INSERT INTO pieces VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid or 0


def _read(work: Work, number: int) -> Piece:
    query = "SELECT signal, origin, data, items FROM pieces WHERE id = ?"
    signal, origin, data, items = work.execute(query, (number,)).fetchone()
    return Piece(signal, origin, Payload(data, items))


def _unhold(work: Work, keys: Collection[bytes]) -> list[int]:
    rows = list(work.among("SELECT key, piece FROM held WHERE key IN", keys))
    work.execute_many("DELETE FROM held WHERE key = ?", zip(dict(rows)))
    return [number for _, number in rows]


def _delete(work: Work, numbers: Collection[int]) -> Counter[str]:
    deleted = Counter[str]()
    query = "SELECT signal, items, length(data) + length(origin) FROM pieces WHERE id IN"
    for signal, items, size in work.among(query, numbers):
        work.add(signal, -items, -size - ROW_BYTES)
        deleted[signal] += items
    work.execute_many("DELETE FROM pieces WHERE id = ?", zip(numbers))
    return deleted

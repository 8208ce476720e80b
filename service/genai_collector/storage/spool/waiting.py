"""The keys that wait, each with the time at which it is due and a state that its processor defines."""

from collections.abc import Collection

from .work import ROW_BYTES, Work

SCHEMA = """
CREATE TABLE IF NOT EXISTS waiting (key BLOB PRIMARY KEY, due REAL, state BLOB) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS waiting_by_due ON waiting (due);
"""

# A key's time, and the key.
type Position = tuple[float, bytes]


def states(work: Work, keys: Collection[bytes]) -> dict[bytes, bytes]:
    """Of those that wait."""
    return dict(work.among("SELECT key, state FROM waiting WHERE key IN", keys))


def put(work: Work, rows: list[tuple[bytes, float, bytes]], new_keys: int) -> None:
    """Each row is a key, its time and its state."""
    query = "INSERT INTO waiting VALUES (?1, ?2, ?3) ON CONFLICT (key) DO UPDATE SET due = ?2, state = ?3"
    work.execute_many(query, rows)
    work.add("keys", new_keys, new_keys * ROW_BYTES)


def due(work: Work, after: Position, until: float, most: int) -> list[tuple[float, bytes, bytes]]:
    """Times, keys and states, the earliest first."""
    query = (
        "SELECT due, key, state FROM waiting WHERE (due, key) > (?, ?) AND due <= ? ORDER BY due, key LIMIT ?"
    )
    return work.execute(query, (*after, until, most)).fetchall()


def remove(work: Work, keys: Collection[bytes]) -> None:
    removed = max(work.execute_many("DELETE FROM waiting WHERE key = ?", zip(keys)).rowcount, 0)
    work.add("keys", -removed, -removed * ROW_BYTES)

"""Named values that a processor keeps about a key."""

from collections.abc import Collection

from .work import ROW_BYTES, Work

SCHEMA = "CREATE TABLE IF NOT EXISTS notes (key BLOB, name BLOB, value BLOB, UNIQUE (key, name));"


def get(work: Work, key: bytes, name: bytes) -> bytes | None:
    row = work.execute("SELECT value FROM notes WHERE key = ? AND name = ?", (key, name)).fetchone()
    return row[0] if row else None


def all_of(work: Work, key: bytes) -> list[bytes]:
    """In the order in which they were made."""
    return [
        value for (value,) in work.execute("SELECT value FROM notes WHERE key = ? ORDER BY rowid", (key,))
    ]


def put(work: Work, key: bytes, name: bytes, value: bytes) -> bytes | None:
    """Returns the value that it had."""
    previous = get(work, key, name)
    if previous is None:
        work.execute("INSERT INTO notes VALUES (?, ?, ?)", (key, name, value))
        work.add("notes", 1, len(value) + ROW_BYTES)
    elif previous != value:
        work.execute("UPDATE notes SET value = ? WHERE key = ? AND name = ?", (value, key, name))
        work.add("notes", 0, len(value) - len(previous))
    return previous


def remove(work: Work, keys: Collection[bytes]) -> None:
    rows = list(work.among("SELECT key, length(value) FROM notes WHERE key IN", keys))
    work.execute_many("DELETE FROM notes WHERE key = ?", zip(dict(rows)))
    work.add("notes", -len(rows), -sum(size + ROW_BYTES for _, size in rows))

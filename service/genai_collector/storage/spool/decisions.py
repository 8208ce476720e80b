"""Whether each recent trace was kept."""

from collections.abc import Collection, Mapping
from itertools import repeat

from .work import Work

SCHEMA = (
    "CREATE TABLE IF NOT EXISTS decisions (id INTEGER PRIMARY KEY, key BLOB UNIQUE, keep INTEGER, time REAL);"
)


def look_up(work: Work, keys: Collection[bytes], refresh_after: float) -> dict[bytes, bool]:
    """A decision that is in use is recorded anew now and then, so that it is not forgotten."""
    rows = list(work.among("SELECT key, keep, time FROM decisions WHERE key IN", keys))
    record(work, {key: keep for key, keep, time in rows if work.now - time > refresh_after})
    return {key: keep for key, keep, _ in rows}


def record(work: Work, decisions: Mapping[bytes, bool]) -> None:
    if decisions:
        rows = zip(decisions, map(int, decisions.values()), repeat(work.now))
        work.execute_many("INSERT OR REPLACE INTO decisions VALUES (NULL, ?, ?, ?)", rows)


def forget(work: Work, but_last: int, older_than: float, most: int) -> None:
    work.execute(
        "DELETE FROM decisions WHERE time < ? AND id <= "
        "min((SELECT max(id) FROM decisions) - ?, (SELECT min(id) FROM decisions) + ?)",
        (work.now - older_than, but_last, most),
    )

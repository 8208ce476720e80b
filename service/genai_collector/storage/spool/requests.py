"""Requests with many traces, each held whole in a file beside the spool.

Most traces are dropped within seconds, and a piece for each would cost more than all the rest of the work. So a
request only counts its records down, and what is still held when it has grown old becomes pieces then.
"""

import logging
import os
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from isal.isal_zlib import crc32

from ...otlp.batch import Batch, Payload
from ...otlp.outlines import Outlines
from ...otlp.signals import SIGNALS
from ..files import make_private_folder, open_private
from . import pieces, waiting
from .pieces import Piece
from .work import Work

log = logging.getLogger(__name__)

SCHEMA = """
CREATE TABLE IF NOT EXISTS requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB UNIQUE, signal TEXT, origin BLOB, arrived REAL,
    items INTEGER, held INTEGER, size INTEGER, checksum INTEGER);
"""


class Requests:
    def __init__(self, spool: Path) -> None:
        self._folder = spool.with_suffix(".requests")

    def hold(self, work: Work, piece: Piece, held: int) -> int | None:
        """`held` of its records belong to traces that wait. Returns its number, or None if it is held already."""
        signal, origin, (data, items) = piece
        row = piece.digest(), signal, origin, work.now, items, held, len(data), crc32(data)
        cursor = work.execute("INSERT OR IGNORE INTO requests VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        if not cursor.rowcount:
            return None
        make_private_folder(self._folder)
        work.unsynced.append(path := self._folder / str(cursor.lastrowid))
        with open(open_private(path, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            file.write(data)
        work.add(signal, held, len(data))
        return cursor.lastrowid

    def oldest(self, work: Work) -> int:
        number: int | None = work.execute("SELECT min(id) FROM requests").fetchone()[0]
        return number or 0

    def release(self, work: Work, traces_by_request: Mapping[int, Collection[bytes]]) -> None:
        """Put these traces' records in the outbox. A request that has become pieces is passed over."""
        for number, trace_ids in traces_by_request.items():
            if found := self.read(work, number):
                piece, records = found
                payload = records.payload(records.of_traces(trace_ids))
                pieces.add_to_outbox(work, piece._replace(payload=payload))
                self.discard(work, {number: payload.items})

    def discard(self, work: Work, items_by_request: Mapping[int, int]) -> Counter[str]:
        """Returns the items that went, by signal."""
        gone = Counter[str]()
        for number, signal, held, size in work.among(
            "SELECT id, signal, held, size FROM requests WHERE id IN", items_by_request
        ):
            items = min(items_by_request[number], held)
            gone[signal] += items
            work.add(signal, -items, -size if items == held else 0)
            if items < held:
                work.execute("UPDATE requests SET held = ? WHERE id = ?", (held - items, number))
            else:
                work.execute("DELETE FROM requests WHERE id = ?", (number,))
                work.obsolete.append(self._folder / str(number))
        return gone

    def older_than(self, work: Work, seconds: float, most: int) -> list[int]:
        rows = work.execute("SELECT id, arrived FROM requests ORDER BY id LIMIT ?", (most,))
        return [number for number, arrived in rows if arrived <= work.now - seconds]

    def split(self, work: Work, numbers: Collection[int]) -> None:
        """Hold what is left of these requests as a piece for each trace."""
        for number in numbers:
            if found := self.read(work, number):
                piece, records = found
                by_trace = records.by_trace()
                for trace_id in waiting.states(work, by_trace):
                    pieces.hold(work, trace_id, piece._replace(payload=records.payload(by_trace[trace_id])))
            self.discard(work, {number: 1 << 62})

    def read(self, work: Work, number: int) -> tuple[Piece, Outlines] | None:
        query = "SELECT signal, origin, items, checksum FROM requests WHERE id = ?"
        if not (row := work.execute(query, (number,)).fetchone()):
            return None
        (signal, origin, items, checksum), path = row, self._folder / str(number)
        with suppress(FileNotFoundError):
            if crc32(data := path.read_bytes()) == checksum:
                payload = Payload(data, items)
                return Piece(signal, origin, payload), Outlines(Batch(SIGNALS[signal], payload))
        log.error("%s is damaged or gone, and what was held in it is lost", str(path))
        return None

    def delete_strays(self, work: Work) -> None:
        """A crash leaves the files of the transaction that it cut short."""
        known = {str(number) for (number,) in work.execute("SELECT id FROM requests")}
        for path in self._folder.glob("*"):
            if path.name not in known and path not in work.unsynced:
                path.unlink(missing_ok=True)

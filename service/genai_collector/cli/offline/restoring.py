"""`--restore-history`: keeps the input in a temporary file until all of it is read, since spans come in any order."""

import sqlite3
from collections.abc import Iterator
from functools import partial

from ...otlp.batch import Batch, Payload
from ...otlp.signals import SIGNALS, TRACES
from ...processors.history.lists import ATTRIBUTES, PREFIX, Entries
from ...processors.history.restoring import Carried, carried_by, restore
from ...util.search import Markers
from ...util.terminal import printable
from ..reader import Request

_SCHEMA = """
CREATE TABLE requests (place TEXT, signal TEXT, data BLOB, items INTEGER);
CREATE TABLE carried (trace BLOB, span TEXT, attribute TEXT, data BLOB, is_text INTEGER, omitted INTEGER, carrier TEXT);
CREATE INDEX carried_by_span ON carried (trace, span, attribute);
"""
_CARRIERS, _SHORTENED = Markers(ATTRIBUTES), Markers([PREFIX])


class Restorer:
    def __init__(self) -> None:
        # Spans that refer to one that is not in the input.
        self.incomplete = 0
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        self.close = self._database.close

    def add(self, request: Request) -> None:
        place, signal, payload = request
        self._database.execute(
            "INSERT INTO requests VALUES (?, ?, ?, ?)", (printable(place), signal.name, *payload)
        )
        for span in Batch(TRACES, payload).each(_CARRIERS) if signal is TRACES else ():
            ids = span.message.trace_id, span.message.span_id.hex()
            rows = [
                (*ids, name, *each.entries, each.omitted, each.carrier)
                for name, each in carried_by(span).items()
            ]
            self._database.executemany("INSERT INTO carried VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def restored(self) -> Iterator[Request]:
        for place, signal, data, items in self._database.execute("SELECT * FROM requests ORDER BY rowid"):
            batch = Batch(SIGNALS[signal], Payload(data, items))
            for span in batch.each(_SHORTENED) if batch.signal is TRACES else ():
                self.incomplete += not restore(span, partial(self._look_up, span.message.trace_id))
            yield Request(place, batch.signal, batch.close())

    def _look_up(self, trace_id: bytes, span_id: str, attribute: str) -> list[Carried]:
        query = (
            "SELECT data, is_text, omitted, carrier FROM carried WHERE (trace, span, attribute) = (?, ?, ?)"
        )
        rows = self._database.execute(query, (trace_id, span_id, attribute))
        return [Carried(Entries(data, bool(is_text)), *reference) for data, is_text, *reference in rows]

"""The traces that a viewer has read. They are in a temporary file with no name, so memory stays bounded."""

import json
import sqlite3
import time
from hashlib import blake2b
from typing import NamedTuple

from ...component.host import Host
from ...genai import recognition
from ...otlp.batch import Batch, Payload, assemble
from ...otlp.codec.compression import compress, decompress
from ...otlp.record import Record
from ...otlp.signals import LOGS, METRICS, SIGNALS, TRACES, Signal
from ...processors.normalize import NormalizeSettings
from ...processors.normalize.processor import Normalize
from ...processors.usage.call import service_of
from ...processors.usage.ledger import RECORD
from ...processors.usage.table import Table
from ...runtime.chain import Chain
from ..reader import MAX_DOCUMENT
from .calls import Counting, error_of, models_of, times_of
from .trace import Seen, Trace

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -32768;
CREATE TABLE records (
    id INTEGER PRIMARY KEY AUTOINCREMENT, trace TEXT, identity BLOB, signal TEXT, data BLOB, rules TEXT, before BLOB,
    UNIQUE (trace, identity));
CREATE TABLE traces (
    trace TEXT PRIMARY KEY, start INTEGER, end INTEGER, name TEXT, service TEXT, name_rank INTEGER, model TEXT,
    spans INTEGER, errors INTEGER, error TEXT, tokens INTEGER, cost REAL) WITHOUT ROWID;
CREATE INDEX traces_by_start ON traces (start);
CREATE TABLE labels (kind TEXT, value TEXT, trace TEXT, PRIMARY KEY (trace, kind, value)) WITHOUT ROWID;
CREATE TABLE hits (trace TEXT PRIMARY KEY) WITHOUT ROWID;
"""
_ADD_TO_TRACE = """
INSERT INTO traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    name = iif(excluded.name_rank < name_rank, excluded.name, name),
    service = iif(excluded.name_rank < name_rank, excluded.service, service),
    name_rank = min(name_rank, excluded.name_rank),
    start = iif(start AND excluded.start, min(start, excluded.start), max(start, excluded.start)),
    end = max(end, excluded.end), model = iif(model = '', excluded.model, model),
    spans = spans + excluded.spans, errors = errors + excluded.errors, error = iif(error = '', excluded.error, error),
    tokens = tokens + excluded.tokens, cost = cost + excluded.cost
"""
_LATEST_TIME = (1 << 63) - 1
_SHORT = 300
_MOST_CHOICES = 200
# A larger trace is shown in part.
_MOST_RECORDS, _MOST_TRACE_BYTES = 5000, 64 << 20


class Query(NamedTuple):
    service: str = ""
    model: str = ""
    # Its start is enough.
    trace_id: str = ""
    errors: bool = False
    # Unix nanoseconds.
    since: int = 0
    text: str = ""


class Summary(NamedTuple):
    trace_id: str
    start: int
    end: int
    name: str
    service: str
    model: str
    spans: int
    errors: int
    error: str
    tokens: int
    cost: float


class Index:
    def __init__(self) -> None:
        # The services and the models, to filter by.
        self.choices: dict[str, set[str]] = {"service": set(), "model": set()}
        self._database = sqlite3.connect("")
        self._database.executescript(_SCHEMA)
        processors = {"normalize": Normalize(NormalizeSettings(), Host("normalize"))}
        self._chains = {
            signal.name: Chain(signal.name, signal, list(processors), processors) for signal in (TRACES, LOGS)
        }
        self._counting = Counting(Table(RECORD, None))
        self._searched: tuple[str, int] = "", 0

    def add_request(self, signal: Signal, payload: Payload) -> None:
        """From a file, which may hold any dialect."""
        for seen in () if signal is METRICS else self._normalized(signal, payload):
            self._add(signal, seen.record, seen.before or seen.record, None, None)

    def add_live(self, seen: Seen) -> None:
        before = _packed(seen.before) if seen.before else None
        self._add(
            TRACES if seen.is_span else LOGS,
            seen.record,
            seen.record,
            json.dumps(seen.rules),
            before,
        )

    def _normalized(self, signal: Signal, payload: Payload) -> list[Seen]:
        seen: list[Seen] = []

        def collect(batch: Batch) -> None:
            for record in batch.records():
                before = record.as_arrived() if record.has_changes else None
                seen.append(Seen(record, sorted(set(record.fired)), before))

        self._chains[signal.name].run(payload, collect)
        return seen

    def _add(
        self, signal: Signal, record: Record, stored: Record, rules: str | None, before: bytes | None
    ) -> None:
        message, execute, is_span = record.message, self._database.execute, signal is TRACES
        service = service_of(record)
        if not (message.trace_id or is_span or recognition.is_genai(record)):
            return
        # What has no trace is filed by its service.
        trace_id = message.trace_id.hex() or blake2b(service.encode(), digest_size=16).hexdigest()
        identity = (
            message.span_id
            if is_span and message.span_id
            else blake2b(stored.arrived, digest_size=12).digest()
        )
        row = trace_id, identity, signal.name, _packed(stored), rules, before
        if not execute("INSERT OR IGNORE INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).rowcount:
            if before:  # It was in the file too, which does not tell how it came.
                execute(
                    "UPDATE records SET rules = ?, before = ? WHERE (trace, identity) = (?, ?) AND rules IS NULL",
                    (rules, before, trace_id, identity),
                )
            return
        start, end = (min(each, _LATEST_TIME) for each in times_of(record))
        # A trace is named after its root, or else after its earliest span.
        rank = _LATEST_TIME if not is_span else start if message.parent_span_id else -1
        name, error = (record.name, error_of(record)) if is_span else ("log records", "")
        models, (_, _, usage) = models_of(record), self._counting.add(record)
        facts = name[:_SHORT], service, rank, next(iter(models), ""), is_span, bool(error), error[:_SHORT]
        execute(_ADD_TO_TRACE, (trace_id, start, end, *facts, usage.input + usage.output, usage.cost))
        for kind, value in [("service", service), *(("model", model) for model in models)]:
            execute("INSERT OR IGNORE INTO labels VALUES (?, ?, ?)", (kind, value, trace_id))
            if value and len(self.choices[kind]) < _MOST_CHOICES:
                self.choices[kind].add(value)

    def forget_oldest(self, records: int) -> None:
        """The traces of this many of the records that came from a service."""
        query = "SELECT trace FROM records WHERE rules IS NOT NULL ORDER BY id LIMIT ?"
        traces = set(self._database.execute(query, (records,)))
        for table in ("records", "traces", "labels"):
            self._database.executemany(f"DELETE FROM {table} WHERE trace = ?", traces)

    def size(self) -> int:
        pages, free, size = (
            self._database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)

    def search(self, text: str, seconds: float) -> bool:
        """Look for `text` in the records that have not been searched for it. Returns whether that is all of them."""
        if text != self._searched[0]:
            self._searched = text, 0
            self._database.execute("DELETE FROM hits")
        spellings = {
            each.encode(errors="replace").lower()
            for each in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
        }
        deadline, query = (
            time.monotonic() + seconds,
            "SELECT id, trace, data FROM records WHERE id > ? ORDER BY id",
        )
        for number, trace_id, data in self._database.execute(query, self._searched[1:]):
            if trace_id.startswith(text.lower()) or any(
                map(_unpacked(data).data.lower().__contains__, spellings)
            ):
                self._database.execute("INSERT OR IGNORE INTO hits VALUES (?)", (trace_id,))
            self._searched = text, number
            if time.monotonic() > deadline:
                return False
        return True

    def traces(self, query: Query, most: int, skip: int = 0) -> list[Summary]:
        """The newest first. For `query.text`, call `search` first."""
        has_label = (
            "EXISTS (SELECT 1 FROM labels WHERE (trace, kind, value) = (traces.trace, '{0}', :{0}))".format
        )
        tests = {
            "service": has_label("service"),
            "model": has_label("model"),
            "trace_id": "trace BETWEEN lower(:trace_id) AND lower(:trace_id) || 'g'",
            "errors": "errors > 0",
            "since": "end >= :since",
            "text": "trace IN hits",
        }
        where = " AND ".join(test for name, test in tests.items() if getattr(query, name)) or "1"
        columns = "trace, start, end, name, service, model, spans, errors, error, tokens, cost"
        rows = self._database.execute(
            f"SELECT {columns} FROM traces WHERE {where} ORDER BY start DESC LIMIT :most OFFSET :skip",
            query._asdict() | {"most": most, "skip": skip},
        )
        return list(map(Summary._make, rows))

    def trace(self, trace_id: str) -> tuple[Trace, bool]:
        """The trace, and whether it is whole."""
        records: list[Seen] = []
        size, query = 0, "SELECT signal, data, rules, before FROM records WHERE trace = ? ORDER BY id"
        for name, data, rules, before in self._database.execute(query, (trace_id,)):
            signal, payload = SIGNALS[name], _unpacked(data)
            if ((size := size + payload.size) > _MOST_TRACE_BYTES and records) or len(
                records
            ) == _MOST_RECORDS:
                return Trace(trace_id).add(records), False
            if rules is None:
                records += self._normalized(signal, payload)
            else:
                earlier = Batch(signal, _unpacked(before)).records()[0] if before else None
                records.append(
                    Seen(Batch(signal, payload).records()[0], json.loads(rules), earlier, is_live=True)
                )
        return Trace(trace_id).add(records), True


def _packed(record: Record) -> bytes:
    return compress("zstd", assemble([(record.header, [record.arrived])]))


def _unpacked(data: bytes) -> Payload:
    return Payload(decompress("zstd", data, MAX_DOCUMENT), 1)

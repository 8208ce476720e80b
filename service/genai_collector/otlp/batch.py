"""A request as it travels: wire bytes, opened only as far as a processor needs."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, NamedTuple

from ..util.density import DENSE
from ..util.search import Markers
from ..util.threads import LARGE
from . import views_pb2 as views
from .codec.wire import varint
from .record import Header, Record
from .signals import LOGS, METRICS, TRACES, Signal

_PARSERS = {TRACES: views.Span.FromString, LOGS: views.LogRecord.FromString, METRICS: views.Metric.FromString}


class Payload(NamedTuple):
    """A valid protobuf export request, and the number of spans, log records or data points in it."""

    data: bytes
    items: int

    @property
    def size(self) -> int:
        return len(self.data)


def count_items(signal: Signal, request: views.Request) -> int:
    return sum(
        count_among(signal, scope.items) for resource in request.resources for scope in resource.scopes
    )


def count_among(signal: Signal, encoded: Any) -> int:
    # Concatenated metrics parse as one, with their lists joined.
    return count_points(b"".join(encoded)) if signal is METRICS else len(encoded)


def count_points(metric: bytes) -> int:
    return sum(len(points.data_points) for points in points_of(views.Metric.FromString(metric)))


def points_of(metric: views.Metric) -> list[views.Points]:
    return [value for _, value in metric.ListFields() if type(value) is views.Points]


class ScopeItems:
    """The records of one scope of one resource. Each is closed, as bytes in `arrived`, or is in `opened`."""

    def __init__(self, signal: Signal, header: Header, arrived: list[bytes]) -> None:
        self.header = header
        self.arrived = arrived
        self.opened: dict[int, Record] = {}
        self._parse = _PARSERS[signal]

    def open(self, index: int) -> Record:
        record = self.opened.get(index)
        if record is None:
            arrived = self.arrived[index]
            record = self.opened[index] = Record(self._parse(arrived), self.header, arrived)
        return record

    def encoded(self) -> dict[int, bytes]:
        """By index, the records that remain, with the changes made so far."""
        encoded = dict(enumerate(self.arrived))
        for index, record in self.opened.items():
            if record.dropped:
                del encoded[index]
            else:
                encoded[index] = record.encode()
        return encoded


class Batch:
    """A request, or one piece of a large one."""

    __slots__ = ("_scopes", "payload", "signal", "unknown_fields")

    def __init__(self, signal: Signal, payload: Payload) -> None:
        self.signal = signal
        # As it arrived.
        self.payload = payload
        self._scopes: list[ScopeItems] | None = None
        self.unknown_fields = b""

    @property
    def scopes(self) -> list[ScopeItems]:
        if self._scopes is None:
            self._scopes = []
            request = views.Request.FromString(self.payload.data)
            for resource in request.resources:
                scopes = resource.scopes[:]
                parent = Header(_without(resource, "scopes"), views.ResourceHeader.FromString)
                for scope in scopes:
                    arrived = scope.items[:]
                    if len(self.payload.data) > LARGE:
                        arrived = list(map(self._uncopied, arrived))
                    header = Header(_without(scope, "items"), views.ScopeHeader.FromString, parent)
                    self._scopes.append(ScopeItems(self.signal, header, arrived))
            self.unknown_fields = _without(request, "resources")
        return self._scopes

    def _uncopied(self, record: bytes) -> Any:
        if len(record) <= LARGE:
            return record
        start = self.payload.data.find(record)
        return memoryview(self.payload.data)[start : start + len(record)]

    def records(
        self, markers: Markers | None = None, skip: Callable[[bytes], bool] | None = None
    ) -> list[Record]:
        """Open the records, or those whose bytes hold a marker. Any that are open already come with them.

        `skip` is asked before a large record is opened. A request with no marker anywhere is not parsed at all.
        """
        if markers and self._scopes is None and not markers.occur_in(self.payload.data):
            return []
        records: list[Record] = []
        for scope in self.scopes:
            arrived, opened = scope.arrived, scope.opened
            indexes: Iterable[int] = markers.among(arrived) if markers else range(len(arrived))
            if skip:
                indexes = [
                    index for index in indexes if len(arrived[index]) <= DENSE or not skip(arrived[index])
                ]
            if opened:
                indexes = sorted(
                    index for index in {*indexes, *opened} if index not in opened or not opened[index].dropped
                )
            records += map(scope.open, indexes)
        return records

    def records_above(self, size: int) -> list[Record]:
        """Open the records that may be larger than `size` bytes."""
        if self._scopes is None and self.payload.size <= size:
            return []
        for scope in self.scopes:
            for index, arrived in enumerate(scope.arrived):
                if len(arrived) > size:
                    scope.open(index)
        return [
            each
            for each in self.opened()
            if not each.dropped and (len(each.arrived) > size or each.has_changes)
        ]

    def opened(self) -> list[Record]:
        return [record for scope in self._scopes or () for record in scope.opened.values()]

    def headers(self) -> list[Header]:
        """Each resource and each scope."""
        return list(
            dict.fromkeys(each for scope in self.scopes for each in (scope.header.parent, scope.header))
        )

    def count(self) -> int:
        """The spans, log records or data points that remain."""
        if self.signal is METRICS and self.opened():
            return sum(count_among(METRICS, scope.encoded().values()) for scope in self.scopes)
        return self.payload.items - sum([record.dropped for record in self.opened()])

    @property
    def has_changes(self) -> bool:
        return self._scopes is not None and (
            any(
                record.dropped or record.has_changes
                for scope in self._scopes
                for record in scope.opened.values()
            )
            or any(header.has_changes for header in self.headers())
        )

    def close(self) -> Payload:
        """The request with every change written. With none, it keeps its bytes. The batch is then used up."""
        if not self.has_changes:
            return self.payload
        items, scopes = self.count(), [(scope.header, scope.encoded().values()) for scope in self.scopes]
        self._scopes = None  # Frees the open records before the result is built.
        return Payload(assemble(scopes, self.unknown_fields), items)


def _without(message: Any, field: str) -> bytes:
    message.ClearField(field)
    encoded: bytes = message.SerializeToString()
    return encoded


def assemble(scopes: Iterable[tuple[Header, Iterable[bytes]]], unknown_fields: bytes = b"") -> bytes:
    """A request of these records, each under its scope and resource. The records are copied only once."""
    request = [unknown_fields]
    for resource, its_scopes in groupby(scopes, lambda scope: scope[0].parent):
        parts = []
        for header, records in its_scopes:
            if body := [part for record in records for part in (b"\x12", varint(len(record)), record)]:
                parts += _field(b"\x12", [header.encode(), *body])
        if parts:
            request += _field(b"\x0a", [resource.encode(), *parts])
    return b"".join(request)


def _field(tag: bytes, parts: list[bytes]) -> list[bytes]:
    return [tag, varint(sum(map(len, parts))), *parts]

"""A request as it travels: wire bytes, opened only as far as a processor needs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from ..util.density import DENSE
from ..util.lockstep import Phases, in_lockstep
from ..util.search import Markers
from ..util.threads import LARGE
from . import views_pb2 as views
from .codec.wire import varint, varints
from .parser import RecordParser
from .record import Header, Record
from .signals import METRICS, Signal

# Enough records to share each phase of an edit, and few enough to stay in a CPU cache that others use too.
_MOST_WAITING, _MOST_WAITING_BYTES = 24, 256 << 10
_is_dropped = attrgetter("dropped")

# The headers of a request, by their names in lower case. Empty unless the receiver has `include_metadata`.
type Metadata = Mapping[str, list[str]]
NO_METADATA: Metadata = {}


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
    """The records of one scope of one resource. Each is closed, as bytes in `encoded`, or is in `opened`."""

    __slots__ = ("encoded", "header", "opened", "parse")

    def __init__(self, header: Header, encoded: list[bytes], parse: Callable[[bytes], Any]) -> None:
        self.header = header
        self.encoded = encoded
        self.opened: dict[int, Record] = {}
        self.parse = parse

    def open(self, index: int) -> Record:
        record = self.opened.get(index)
        if record is None:
            encoded = self.encoded[index]
            record = self.opened[index] = Record(self.parse(encoded), self.header, encoded)
        return record

    def current(self, without: Container[int] = ()) -> dict[int, bytes]:
        """By index, the records that remain, with the changes made so far."""
        current = dict(enumerate(self.encoded))
        for index, record in self.opened.items():
            if record.dropped or index in without:
                del current[index]
            else:
                current[index] = record.encode()
        return current

    def remaining(self) -> Collection[bytes]:
        return self.current().values() if self.opened else self.encoded


# A record, where it is, and what is left to do to it.
type _Waiting = tuple[ScopeItems, int, Record, Phases]


class Batch:
    """A request, or one piece of a large one."""

    __slots__ = (
        "_is_rewritten",
        "_removed",
        "_scopes",
        "closes_below",
        "metadata",
        "payload",
        "signal",
        "unknown_fields",
    )

    def __init__(self, signal: Signal, payload: Payload, metadata: Metadata = NO_METADATA) -> None:
        self.signal = signal
        self.metadata = metadata
        self._removed = 0
        # As it arrived.
        self.payload = payload
        self.unknown_fields = b""
        # Nothing after the transform at work wants a smaller record open.
        self.closes_below = 0.0
        self._is_rewritten = False
        self._scopes: list[ScopeItems] | None = None

    @property
    def scopes(self) -> list[ScopeItems]:
        if self._scopes is None:
            self._scopes, parse = [], RecordParser(self.signal).parse
            request, is_large = views.Request.FromString(self.payload.data), self.payload.size > LARGE
            for resource in request.resources[:]:
                scopes = resource.scopes[:]
                resource.ClearField("scopes")
                parent = Header(resource.SerializeToString())
                for scope in scopes:
                    encoded = list(map(self._uncopied, scope.items[:])) if is_large else scope.items[:]
                    scope.ClearField("items")
                    self._scopes.append(ScopeItems(Header(scope.SerializeToString(), parent), encoded, parse))
            request.ClearField("resources")
            self.unknown_fields = request.SerializeToString()
        return self._scopes

    def _uncopied(self, record: bytes) -> Any:
        if len(record) <= LARGE:
            return record
        start = self.payload.data.find(record)
        return memoryview(self.payload.data)[start : start + len(record)]

    def each(
        self, markers: Markers | None = None, skip: Callable[[bytes], bool] | None = None
    ) -> Iterator[Record]:
        """Open the records one by one, or those whose bytes hold a marker. Any that are open come with them.

        Be done with each before taking the next, since it may be closed while it is still in the CPU's cache.
        `skip` is asked before a large record is opened. A request with no marker anywhere is not parsed at all.
        """
        for scope, index, record in self._open_each(markers, skip):
            yield record
            self._close_early(scope, index, record)

    def edit_each(
        self, edit: Callable[[Record], Phases], markers: Markers, skip: Callable[[bytes], bool]
    ) -> None:
        """As `each`. Where `edit` has more than one phase, the rest run in lockstep with those of other records."""
        waiting: list[_Waiting] = []
        size = 0
        for scope, index, record in self._open_each(markers, skip):
            if next(phases := edit(record), True):
                self._close_early(scope, index, record)
                continue
            waiting.append((scope, index, record, phases))
            if (size := size + len(record.arrived)) > _MOST_WAITING_BYTES or len(waiting) == _MOST_WAITING:
                self._finish(waiting)
                waiting, size = [], 0
        if waiting:
            self._finish(waiting)

    def _finish(self, waiting: list[_Waiting]) -> None:
        # Records that are alike come together. A trace's calls stay in order, since a history's keys only grow.
        waiting.sort(key=lambda entry: len(entry[2].keys))
        in_lockstep([phases for _, _, _, phases in waiting])
        for scope, index, record, _ in waiting:
            self._close_early(scope, index, record)

    def _open_each(
        self, markers: Markers | None, skip: Callable[[bytes], bool] | None
    ) -> Iterator[tuple[ScopeItems, int, Record]]:
        if markers and self._scopes is None and not markers.occur_in(self.payload.data):
            return
        for scope in self.scopes:
            encoded, opened = scope.encoded, scope.opened
            indexes: Iterable[int] = markers.among(encoded) if markers else range(len(encoded))
            for index in sorted({*indexes, *opened}) if opened else indexes:
                record = opened.get(index)
                if record is None:
                    if len(closed := encoded[index]) > DENSE and skip and skip(closed):
                        continue
                    record = opened[index] = Record(scope.parse(closed), scope.header, closed)
                if not record.dropped:
                    yield scope, index, record

    def _close_early(self, scope: ScopeItems, index: int, record: Record) -> None:
        if len(record.arrived) < self.closes_below and not record.dropped:
            if record.changed or record.has_changes:
                scope.encoded[index], self._is_rewritten = record.message.SerializeToString(), True
            del scope.opened[index]

    def records(
        self, markers: Markers | None = None, skip: Callable[[bytes], bool] | None = None
    ) -> list[Record]:
        """As `each`, but they stay open."""
        return [record for _, _, record in self._open_each(markers, skip)]

    def encode(self, scope: ScopeItems, without: Container[int]) -> dict[int, bytes]:
        """As `ScopeItems.current`. Where records may close early, these do, so that they are encoded only once."""
        current = scope.current(without)
        for index in current.keys() & scope.opened.keys():
            if len(current[index]) < self.closes_below:
                self._is_rewritten |= scope.opened.pop(index).has_changes
                scope.encoded[index] = current[index]
        return current

    def records_above(self, size: int, skip: Callable[[bytes], bool] | None = None) -> list[Record]:
        """Open the records that may be larger than `size` bytes. `skip` is as for `each`."""
        if self._scopes is None and self.payload.size <= size:
            return []
        for scope in self.scopes:
            for index, encoded in enumerate(scope.encoded):
                if len(encoded) > size and not (skip and len(encoded) > DENSE and skip(encoded)):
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

    def drop_scope(self, scope: ScopeItems) -> None:
        """Drop all its records, without opening them."""
        self._removed += len(scope.encoded)
        self._is_rewritten |= bool(scope.encoded)
        scope.encoded, scope.opened = [], {}

    def append_to_closed(self, key: str, value: views.Value) -> None:
        """Add an attribute to each closed record, which is known not to have it."""
        # Messages that are joined parse as one.
        addition = RecordParser(self.signal).parse(b"")
        addition.attributes.add(key=key, value=value)
        tail = addition.SerializeToString()
        for scope in self.scopes:
            opened = scope.opened
            scope.encoded = [
                each if index in opened else bytes(each) + tail for index, each in enumerate(scope.encoded)
            ]
        self._is_rewritten = True

    def forget_unknown_fields(self) -> None:
        """Leave out the request's own fields that this version of OTLP does not define."""
        if self.scopes is not None and self.unknown_fields:
            self.unknown_fields, self._is_rewritten = b"", True

    def count(self) -> int:
        """The spans, log records or data points that remain."""
        if self.signal is METRICS and self._scopes:
            return sum(count_among(METRICS, scope.remaining()) for scope in self._scopes)
        items = self.payload.items - self._removed
        for scope in self._scopes or ():
            if scope.opened:
                items -= sum(map(_is_dropped, scope.opened.values()))
        return items

    @property
    def has_changes(self) -> bool:
        if self._is_rewritten or self._scopes is None:
            return self._is_rewritten
        is_edited = any(record.dropped or record.has_changes for record in self.opened())
        return is_edited or any(header.has_changes for header in self.headers())

    def close(self) -> Payload:
        """The request with every change written. With none, it keeps its bytes. The batch is then used up."""
        if not self.has_changes:
            return self.payload
        items, scopes = self.count(), [(scope.header, scope.remaining()) for scope in self.scopes]
        self._scopes = None  # Frees the open records before the result is built.
        return Payload(assemble(scopes, self.unknown_fields), items)


def assemble(scopes: Iterable[tuple[Header, Collection[bytes]]], unknown_fields: bytes = b"") -> bytes:
    """A request of these records, each under its scope and resource. The records are copied only once."""
    by_resource: dict[Header, list[bytes]] = defaultdict(list)
    for header, records in scopes:
        if records:
            body = [header.encode(), *[b"\x12"] * (3 * len(records))]
            body[2::3], body[3::3] = varints(list(map(len, records))), records
            by_resource[header.parent] += (b"\x12", varint(sum(map(len, body))), *body)
    request = [unknown_fields]
    for resource, parts in by_resource.items():
        own = resource.encode()
        request += (b"\x0a", varint(sum(map(len, parts), len(own))), own, *parts)
    return b"".join(request)

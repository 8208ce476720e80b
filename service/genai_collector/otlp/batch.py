"""A request as it travels: wire bytes, opened only as far as a processor needs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from stringzilla import contains

from . import views_pb2 as views
from .item import Item
from .signals import LOGS, METRICS, TRACES, Signal

_PARSERS = {TRACES: views.Span.FromString, LOGS: views.LogRecord.FromString}


class Payload(NamedTuple):
    """A valid protobuf export request, and the number of spans, log records or data points in it."""

    data: bytes
    items: int


def count_items(signal: Signal, request: views.Request) -> int:
    groups = [group.items for resource in request.resources for group in resource.scopes]
    if signal is not METRICS:
        return sum(map(len, groups))
    # Concatenated messages parse as one, with their lists joined.
    merged = views.Metric.FromString(b"".join([metric for metrics in groups for metric in metrics]))
    return sum(len(points.data_points) for _, points in merged.ListFields())


class Group:
    """The spans or log records of one scope of one resource."""

    def __init__(self, signal: Signal, resource: views.ResourceGroup, scope: views.ScopeGroup) -> None:
        self.resource_view = resource
        self.scope_view = scope
        # Each item as it arrived.
        self.encoded: list[bytes] = scope.items[:]
        self.opened: dict[int, Item] = {}
        self._parse = _PARSERS[signal]

    @cached_property
    def resource(self) -> Item:
        """For reading only."""
        return Item(views.Resource.FromString(b"".join(self.resource_view.resource)))

    @cached_property
    def scope_name(self) -> str:
        return views.Scope.FromString(b"".join(self.scope_view.scope)).name

    def open(self, index: int) -> Item:
        item = self.opened.get(index)
        if item is None:
            item = self.opened[index] = Item(self._parse(self.encoded[index]))
        return item

    def containing(self, markers: Iterable[bytes]) -> list[Item]:
        """Open the items whose bytes hold a marker. Those that are open already come too, in order."""
        encoded = self.encoded
        closed = [index for index in range(len(encoded)) if index not in self.opened]
        joined: bytes | None = None
        for position, marker in enumerate(markers):
            # The first marker finds most items, and one search of the rest usually rules out each other one.
            if position:
                joined = joined or b"".join([encoded[index] for index in closed])
                if not contains(joined, marker):
                    continue
            closed = [index for index in closed if not contains(encoded[index], marker)]
            if not closed:
                break
        items = map(self.open, sorted(set(range(len(encoded))).difference(closed)))
        return [item for item in items if not item.dropped]

    def current(self) -> list[bytes]:
        """Each item encoded with the changes made so far. A dropped one is empty."""
        current = self.encoded.copy()
        for index, item in self.opened.items():
            if item.dropped:
                current[index] = b""
            elif item.flush():
                current[index] = item.message.SerializeToString()
        return current

    def close(self) -> bool:
        """Write the changed items back, and return whether there were any."""
        items, changed = self.scope_view.items, False
        for index, item in self.opened.items():
            if item.flush():
                items[index] = item.message.SerializeToString()
                changed = True
        dropped = {index for index, item in self.opened.items() if item.dropped}
        if dropped:
            items[:] = [encoded for index, encoded in enumerate(items) if index not in dropped]
        return changed or bool(dropped)


class Batch:
    """Traces or logs on their way through the processors."""

    def __init__(self, signal: Signal, payload: Payload) -> None:
        self.signal = signal
        self.payload = payload
        # Set after editing `request` outside its items.
        self.envelope_changed = False

    @cached_property
    def request(self) -> views.Request:
        return views.Request.FromString(self.payload.data)

    @cached_property
    def groups(self) -> list[Group]:
        return [
            Group(self.signal, resource, scope)
            for resource in self.request.resources
            for scope in resource.scopes
        ]

    @property
    def is_open(self) -> bool:
        return "groups" in self.__dict__

    def containing(self, markers: tuple[bytes, ...]) -> Iterator[tuple[Group, list[Item]]]:
        """See `Group.containing`. A request with no marker anywhere is not parsed at all."""
        if self.is_open or any(contains(self.payload.data, marker) for marker in markers):
            for group in self.groups:
                if items := group.containing(markers):
                    yield group, items

    def close(self) -> Payload:
        """The request with every change written. With none, it keeps its bytes."""
        if not self.is_open or not any([group.close() for group in self.groups] + [self.envelope_changed]):
            return self.payload
        return Payload(self.request.SerializeToString(), count_items(self.signal, self.request))

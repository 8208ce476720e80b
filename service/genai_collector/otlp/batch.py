"""A request as it travels: wire bytes, opened only as far as a processor needs."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import compress, count, repeat
from operator import add, not_
from typing import NamedTuple

from stringzilla import contains

from . import views_pb2 as views
from .item import Item
from .signals import LOGS, METRICS, TRACES, Signal
from .wire import delimited

_PARSERS = {TRACES: views.Span.FromString, LOGS: views.LogRecord.FromString}
_ATTRIBUTE_TAGS = {TRACES: b"\x4a", LOGS: b"\x32"}


class Payload(NamedTuple):
    """A valid protobuf export request, and the number of spans, log records or data points in it."""

    data: bytes
    items: int

    @property
    def size(self) -> int:
        return len(self.data)


def count_items(signal: Signal, request: views.Request) -> int:
    groups = [group.items for resource in request.resources for group in resource.scopes]
    if signal is not METRICS:
        return sum(map(len, groups))
    # Concatenated messages parse as one, with their lists joined.
    return count_points(b"".join([metric for metrics in groups for metric in metrics]))


def count_points(metric: bytes) -> int:
    return sum(len(points.data_points) for _, points in views.Metric.FromString(metric).ListFields())


class Group:
    """The spans or log records of one scope of one resource."""

    def __init__(
        self, signal: Signal, resource: views.ResourceGroup, scope: views.ScopeGroup, fired: list[list[str]]
    ) -> None:
        self.resource_view = resource
        self.scope_view = scope
        # Each item as it arrived, and as it was before it was opened.
        self.arrived: list[bytes] = scope.items[:]
        self.encoded = self.arrived.copy()
        self.opened: dict[int, Item] = {}
        self._replaced: set[int] = set()
        # The rules that fired for each item before it was opened.
        self._fired = dict(enumerate(fired))
        self._parse = _PARSERS[signal]
        self._attribute_tag = _ATTRIBUTE_TAGS[signal]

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
            item.fired += self._fired.get(index, ())
        return item

    def peek(self, index: int) -> Item:
        """The item for reading only. One that is not open stays so, which is cheaper than keeping it."""
        return self.opened.get(index) or Item(self._parse(self.encoded[index]))

    def append(self, index: int, key: str, value: bytes, rule: str) -> None:
        """`Item.append` without opening the item: protobuf takes a list's members wherever they stand."""
        if item := self.opened.get(index):
            item.append(key, value)
            item.fired.append(rule)
        else:
            attribute = delimited(b"\x0a", key.encode()) + delimited(b"\x12", value)
            self.replace(index, self.encoded[index] + delimited(self._attribute_tag, attribute), [rule])

    def replace(self, index: int, encoded: bytes, fired: list[str]) -> None:
        """Give an item that is not open a new encoding."""
        self.encoded[index] = encoded
        self._replaced.add(index)
        self._fired[index] = self._fired.get(index, []) + fired

    def marked(self, markers: Iterable[bytes]) -> list[int]:
        """The indexes of the items whose bytes hold a marker, and of those that are open and not dropped."""
        encoded, opened = self.encoded, self.opened
        found = {index for index, item in opened.items() if not item.dropped}
        unmarked = encoded
        joined: bytes | None = None
        for position, marker in enumerate(markers):
            # The first marker finds most items, and one search of the rest usually rules out each other one.
            if position:
                joined = joined or b"".join(unmarked)
                if not contains(joined, marker):
                    continue
            hits = list(map(contains, encoded, repeat(marker)))
            found.update(index for index in compress(count(), hits) if index not in opened)
            if not position:
                unmarked = list(compress(encoded, map(not_, hits)))
        return sorted(found)

    def current(self) -> list[bytes]:
        """Each item encoded with the changes made so far. A dropped one is empty."""
        current = self.encoded.copy()
        for index, item in self.opened.items():
            if item.dropped:
                current[index] = b""
            elif item.flush():
                current[index] = item.message.SerializeToString()
        return current

    def changed(self) -> list[int]:
        """The indexes of the items that were changed or dropped."""
        edited = (index for index, item in self.opened.items() if item.changed or item.dropped)
        return sorted({*self._replaced, *edited})

    def rules(self) -> list[list[str]]:
        """The rules that fired for each item that remains, in order."""
        items = map(self.opened.get, range(len(self.encoded)))
        return [
            item.fired if item else self._fired.get(index, [])
            for index, item in enumerate(items)
            if not (item and item.dropped)
        ]

    def close(self) -> bool:
        """Write the changed items back, and return whether there were any."""
        items, changed = self.scope_view.items, bool(self._replaced)
        for index in self._replaced:
            items[index] = self.encoded[index]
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
        self._fired: list[list[list[str]]] = []

    @cached_property
    def request(self) -> views.Request:
        return views.Request.FromString(self.payload.data)

    @cached_property
    def groups(self) -> list[Group]:
        scopes = [(resource, scope) for resource in self.request.resources for scope in resource.scopes]
        fired: Iterable[list[list[str]]] = self._fired or repeat([])
        return [Group(self.signal, *pair, rules) for pair, rules in zip(scopes, fired, strict=False)]

    def replace(self, data: bytes, fired: list[list[list[str]]]) -> None:
        """Give a batch that is not open a new encoding of the same items, with the rules that fired for each."""
        self.payload = Payload(data, self.payload.items)
        if self._fired:
            fired = [list(map(add, earlier, now)) for earlier, now in zip(self._fired, fired, strict=True)]
        self._fired = fired

    def rules(self) -> list[list[list[str]]]:
        """The rules that fired, by group and item. Empty if nothing looked at the items."""
        return [group.rules() for group in self.groups] if self.is_open else self._fired

    @property
    def is_open(self) -> bool:
        return "groups" in self.__dict__

    def marked(self, markers: tuple[bytes, ...]) -> Iterator[tuple[Group, list[int]]]:
        """See `Group.marked`. A request with no marker anywhere is not parsed at all."""
        if self.is_open or any(contains(self.payload.data, marker) for marker in markers):
            for group in self.groups:
                if indexes := group.marked(markers):
                    yield group, indexes

    def containing(self, markers: tuple[bytes, ...]) -> Iterator[tuple[Group, list[Item]]]:
        """The marked items, opened."""
        for group, indexes in self.marked(markers):
            yield group, list(map(group.open, indexes))

    def close(self) -> Payload:
        """The request with every change written. With none, it keeps its bytes."""
        if not self.is_open or not any([group.close() for group in self.groups] + [self.envelope_changed]):
            return self.payload
        return Payload(self.request.SerializeToString(), count_items(self.signal, self.request))

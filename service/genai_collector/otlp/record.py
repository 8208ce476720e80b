"""A span, a log record, a metric, or anything else that has attributes, opened for reading and editing."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

from ..util.caching import BoundedCache
from ..util.recall import Recall
from . import values
from .views_pb2 import Attribute, LogRecord, ResourceHeader, ScopeHeader, Span, Value

# The code of a span that failed.
STATUS_ERROR = 2

_key, _value = attrgetter("key"), attrgetter("value")
_ABSENT = Value()
_SCOPE_NAMES = BoundedCache[bytes, str](
    lambda header: ScopeHeader.FromString(header).content.name, len, 1 << 20
)


class Record:
    """Where a key is repeated, the methods that take a key mean its last occurrence.

    `message` is the view from `views.proto`. After editing it or one of its values directly, set `changed`.
    """

    __slots__ = (
        "_events", "_index", "arrived", "attributes", "changed", "dropped", "fired", "header", "keys", "message"
    )  # fmt: skip

    def __init__(self, message: Any, header: Any = None, arrived: bytes = b"") -> None:
        self.message = message
        # Of the scope that it is in.
        self.header: Header = header
        self.arrived = arrived
        self.attributes: list[Any] = message.attributes[:]
        # In order. Emitters repeat the same keys, so this makes a good cache key.
        self.keys: tuple[str, ...] = tuple(map(_key, self.attributes))
        self.changed = self.dropped = False
        # The names of the rules that changed it.
        self.fired: list[str] = []
        self._index: dict[str, Any] | None = None
        self._events: list[Record] | None = None

    @property
    def name(self) -> str:
        """Older SDKs have a log record's event name in an attribute."""
        return self.message.name or (
            (self.text("event.name") or b"").decode() if "event.name" in self.keys else ""
        )

    @property
    def resource(self) -> Record:
        return self.header.parent.record

    @property
    def scope_name(self) -> str:
        return self.header.name

    @property
    def has_failed(self) -> bool:
        """For a span."""
        return self.message.status.code == STATUS_ERROR or "error.type" in self.keys

    @property
    def logged_at(self) -> int:
        """For a log record, in Unix nanoseconds."""
        time: int = self.message.time_unix_nano or self.message.observed_time_unix_nano
        return time

    @property
    def body(self) -> Any:
        return values.read(self.message.body) if type(self.message) is LogRecord else None

    @property
    def events(self) -> list[Record]:
        """A span's events. Their changes are written with the span."""
        if self._events is None:
            events = self.message.events[:] if type(self.message) is Span else ()
            self._events = list(map(Record, events, repeat(self.header)))
        return self._events

    def remove_dropped_events(self) -> None:
        kept = [event.message for event in self.events if not event.dropped]
        if len(kept) < len(self.events):
            del self.message.events[:]
            self.message.events.extend(kept)
            self._events, self.changed = None, True

    @property
    def has_changes(self) -> bool:
        return self.changed or (bool(self._events) and any(event.changed for event in self.events))

    def encode(self) -> bytes:
        encoded: bytes = self.message.SerializeToString() if self.has_changes else self.arrived
        return encoded

    def as_arrived(self) -> Record:
        """A copy without the changes."""
        return Record(type(self.message).FromString(self.arrived), self.header, self.arrived)

    def _by_key(self) -> dict[str, Any]:
        self._index = dict(zip(self.keys, self.attributes, strict=True))
        return self._index

    def __contains__(self, key: str) -> bool:
        return key in (self._index or self._by_key())

    def value(self, key: str) -> Value:
        """For reading. It is empty if the key is absent."""
        attribute = (self._index or self._by_key()).get(key)
        return _ABSENT if attribute is None else attribute.value

    def get(self, key: str) -> Any:
        """The value as str, int, float, bool, bytes, list or dict; None if it is absent."""
        attribute = (self._index or self._by_key()).get(key)
        if attribute is None:
            return None
        value = attribute.value
        return value.string_value.decode() or value.int_value or values.read(value)

    def text(self, key: str) -> bytes | None:
        attribute = (self._index or self._by_key()).get(key)
        return None if attribute is None else values.text_of(attribute.value)

    def messages(self, key: str) -> Any:
        """The value parsed, whether it is JSON text or structured. Raises `Unreadable`."""
        return values.read_json(self.value(key))

    def encoded(self, keys: Iterable[str]) -> list[bytes]:
        """These attributes in protobuf, keys included."""
        return list(map(Attribute.SerializeToString, map((self._index or self._by_key()).__getitem__, keys)))

    def recall(self, asker: Hashable, text: bytes) -> Recall | None:
        """What `asker` has worked out from the start of this text, earlier in the record's trace."""
        trace_id = getattr(self.message, "trace_id", b"")
        return Recall.of((asker, trace_id), text) if 0 < len(trace_id) <= 16 else None

    def set(self, key: str, content: Any) -> None:
        values.write(self.edit(key), content)

    def edit(self, key: str) -> Value:
        """The value to write to, which is added if it is absent."""
        self.changed = True
        attribute = (self._index or self._by_key()).get(key)
        return self.append(key) if attribute is None else attribute.value

    def append(self, key: str) -> Value:
        """`edit`, for a key that is known to be absent."""
        return self.extend((key,))[0]

    def extend(self, keys: Sequence[str]) -> list[Value]:
        """`append`, for several."""
        add = self.message.attributes.add
        added = [add() for _ in keys]
        for attribute, key in zip(added, keys, strict=True):
            attribute.key = key  # Quicker than as an argument.
        self.attributes += added
        self.keys += tuple(keys)
        if self._index is not None:
            self._index.update(zip(keys, added, strict=True))
        self.changed |= bool(added)
        return list(map(_value, added))

    def remove(self, *keys: str) -> None:
        doomed = (self._index or self._by_key()).keys() & keys
        if not doomed:
            return
        # A stable sort moves them to the end, where deleting is cheap.
        self.message.attributes.sort(key=lambda attribute: attribute.key in doomed)
        del self.message.attributes[sum(key not in doomed for key in self.keys) :]
        self.reindex()

    def reindex(self) -> None:
        """Call this after removing attributes from `message` or changing their keys."""
        self.attributes = self.message.attributes[:]
        self.keys = tuple(map(_key, self.attributes))
        self._index = None
        self.changed = True


class Header:
    """A resource or a scope, which is opened only when it is asked for."""

    __slots__ = ("_record", "_view", "arrived", "parent")

    def __init__(self, arrived: bytes, parent: Any = None) -> None:
        self.arrived = arrived
        # The resource of a scope.
        self.parent: Header = parent
        self._record: Record | None = None

    @property
    def record(self) -> Record:
        if self._record is None:
            self._view: Any = (ScopeHeader if self.parent else ResourceHeader).FromString(self.arrived)
            self._record = Record(self._view.content)
        return self._record

    @property
    def name(self) -> str:
        """For a scope."""
        return self._record.name if self._record else _SCOPE_NAMES[self.arrived]

    @property
    def message(self) -> Any:
        """What holds the resource or scope, and its schema's URL. After editing it, set `record.changed`."""
        return self.record and self._view

    @property
    def has_changes(self) -> bool:
        return self._record is not None and self._record.changed

    def encode(self) -> bytes:
        encoded: bytes = self._view.SerializeToString() if self.has_changes else self.arrived
        return encoded

"""One span, log record or span event, opened for reading and editing."""

from operator import attrgetter
from typing import Any

from ..genai import jsontext
from ..genai.jsontext import Unreadable
from . import values
from .wire import delimited

# The code of a span that failed.
STATUS_ERROR = 2

_key = attrgetter("key")


class Item:
    """Attributes by key, decoded on demand.

    `json` keeps its parse until the value changes, and `set_json` puts off writing until the value is needed.
    Where a key is repeated, the methods that take a key mean its last occurrence.

    `message` is the view from `views.proto`. After editing it directly, set `changed`.
    """

    def __init__(self, message: Any) -> None:
        self.message = message
        self.attributes: list[Any] = message.attributes[:]
        # In order. Emitters repeat the same keys, so this makes a good cache key.
        self.keys: tuple[str, ...] = tuple(map(_key, self.attributes))
        self.changed = False
        self.dropped = False
        # The names of the rules that changed this item.
        self.fired: list[str] = []
        self._index: dict[str, Any] | None = None
        self._events: list[Item] | None = None
        self._parsed: dict[str, Any] = {}
        self._unwritten: set[str] = set()

    @property
    def _by_key(self) -> dict[str, Any]:
        if self._index is None:
            self._index = dict(zip(self.keys, self.attributes, strict=True))
        return self._index

    @property
    def events(self) -> list["Item"]:
        """A span's events. Their changes are written with the span."""
        if self._events is None:
            self._events = [Item(event) for event in getattr(self.message, "events", ())]
        return self._events

    def __contains__(self, key: str) -> bool:
        return key in self._by_key

    def encoded(self, key: str) -> bytes:
        """The value as OTLP encodes it; empty if it is absent."""
        if key in self._unwritten:
            self._write(key)
        attribute = self._by_key.get(key)
        return b"" if attribute is None else attribute.value

    def get(self, key: str) -> Any:
        """The value as str, int, float, bool, bytes, list or dict; None if it is absent."""
        return values.decode(self.encoded(key))

    def json(self, key: str) -> Any:
        """The value parsed, whether it is JSON text or structured. Raises `Unreadable`.

        The result is shared between processors: after changing it, call `set_json`.
        """
        if key not in self._parsed:
            encoded = self.encoded(key)
            text = values.text_of(encoded)
            try:
                self._parsed[key] = values.decode(encoded) if text is None else jsontext.loads(text)
            except RecursionError:
                raise Unreadable("too_deep") from None
        return self._parsed[key]

    def set(self, key: str, value: Any) -> None:
        self.set_encoded(key, values.encode(value))

    def append(self, key: str, encoded: bytes) -> None:
        """Add an attribute whose key is not in `keys`."""
        attribute = self.message.attributes.add()
        attribute.key, attribute.value = key, encoded
        self.attributes.append(attribute)
        self.keys += (key,)
        if self._index is not None:
            self._index[key] = attribute
        if self._parsed:
            self._forget(key)
        self.changed = True

    def set_encoded(self, key: str, encoded: bytes) -> None:
        if key in self._by_key:
            self.replace(self._by_key[key], encoded)
        else:
            self.append(key, encoded)

    def replace(self, attribute: Any, encoded: bytes) -> None:
        """Give one of `attributes` a new encoded value."""
        attribute.value = encoded
        self.changed = True
        if self._parsed:
            self._forget(attribute.key)

    def set_json(self, key: str, value: Any) -> None:
        """Set a parsed value. It leaves structured if it came so, and as JSON text otherwise."""
        if key not in self._by_key:
            self.append(key, b"")
        self._parsed[key] = value
        self._unwritten.add(key)
        self.changed = True

    def remove(self, *keys: str) -> None:
        doomed = self._by_key.keys() & keys
        if not doomed:
            return
        # A stable sort moves them to the end, where deleting is cheap.
        self.message.attributes.sort(key=lambda attribute: attribute.key in doomed)
        del self.message.attributes[sum(key not in doomed for key in self.keys) :]
        for key in doomed:
            self._forget(key)
        self.reindex()

    def reindex(self) -> None:
        """Call this after removing attributes from `message` or changing their keys."""
        self.attributes = self.message.attributes[:]
        self.keys = tuple(map(_key, self.attributes))
        self._index = None
        self.changed = True

    def flush(self) -> bool:
        """Write pending JSON into `message`, and return whether anything differs from what arrived."""
        while self._unwritten:
            self._write(next(iter(self._unwritten)))
        for event in self._events or ():
            self.changed |= event.flush()
        return self.changed

    def _write(self, key: str) -> None:
        attribute, value = self._by_key[key], self._parsed[key]
        if attribute.value[:1] in (values.ARRAY, values.OBJECT):
            attribute.value = values.encode(value)
        else:
            attribute.value = delimited(values.STRING, jsontext.dumps(value))
        self._unwritten.discard(key)

    def _forget(self, key: str) -> None:
        self._parsed.pop(key, None)
        self._unwritten.discard(key)

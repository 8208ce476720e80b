"""Shows a span, a span event or a log record to the dialects, and writes what they found."""

from operator import attrgetter
from typing import Any

from ..genai import jsontext, names
from ..genai.dialects.reading import Origin
from ..otlp import values
from ..otlp.batch import Group
from ..otlp.item import Item
from ..otlp.wire import delimited

_value = attrgetter("value")
_STRING_TAG = values.STRING[0]


def event_name(item: Item) -> str:
    """Older SDKs have a log record's event name in an attribute."""
    return item.message.name or (str(item.get("event.name")) if "event.name" in item.keys else "")


class ItemSource:
    __slots__ = ("_encoded", "_group", "_item")

    def __init__(self, item: Item, group: Group) -> None:
        self._item = item
        self._group = group
        self._encoded: dict[str, bytes] = dict(zip(item.keys, map(_value, item.attributes), strict=True))

    @property
    def name(self) -> str:
        return event_name(self._item)

    @property
    def scope(self) -> str:
        return self._group.scope_name

    @property
    def body(self) -> Any:
        return values.decode(getattr(self._item.message, "body", b""))

    @property
    def events(self) -> list["ItemSource"]:
        return [ItemSource(event, self._group) for event in self._item.events]

    def __contains__(self, key: str) -> bool:
        return key in self._encoded

    def get(self, key: str) -> Any:
        encoded = self._encoded.get(key)
        if not encoded:
            return None
        # Most values are short strings, which need no parser.
        if encoded[0] == _STRING_TAG and encoded[1] == len(encoded) - 2 < 0x80:
            return encoded[2:].decode()
        return values.decode(encoded)

    def text(self, key: str) -> bytes | None:
        encoded = self._encoded.get(key)
        return values.text_of(encoded) if encoded else None

    def changes(self, found: dict[str, Any]) -> dict[str, bytes]:
        """The encoded values that differ from what the item holds. Messages keep the encoding they came in."""
        changes = {}
        for key, value in found.items():
            held = self._encoded.get(key, b"")
            if key in names.MESSAGE_ATTRIBUTES and not held.startswith((values.ARRAY, values.OBJECT)):
                encoded = delimited(values.STRING, jsontext.dumps(value))
            else:
                encoded = values.encode(value)
            if encoded != held:
                changes[key] = encoded
        return changes


def remove(item: Item, origins: list[Origin]) -> None:
    item.remove(*(origin for origin in origins if isinstance(origin, str)))
    for position, key in (origin for origin in origins if not isinstance(origin, str)):
        event = item.events[position]
        if event.keys.count(key) == 1:
            event.remove(key)

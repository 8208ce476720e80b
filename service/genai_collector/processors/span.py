"""The span that a user's function receives."""

from collections.abc import Iterator, Mapping, MutableMapping
from types import MappingProxyType
from typing import Any, overload

from ..genai import jsontext, names
from ..genai.jsontext import Unreadable
from ..otlp import values
from ..otlp.item import Item
from ..otlp.wire import delimited

Json = dict[str, Any]


class Attributes(MutableMapping[str, Any]):
    """Attributes as Python values, decoded when asked for. The four message attributes come parsed.

    Edits, also those made inside a list or a dict, wait here until the function has returned.
    """

    def __init__(self, item: Item) -> None:
        self._item = item
        self._keys = dict.fromkeys(item.keys)
        self._values: dict[str, Any] = {}
        # How each value that was read would have been written then, to tell whether it was edited.
        self._as_read: dict[str, bytes] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._keys:
            raise KeyError(key)
        if key not in self._values:
            self._values[key] = value = self._read(key)
            self._as_read[key] = self._encode(key, value)
        return self._values[key]

    def __setitem__(self, key: str, value: Any) -> None:
        if not isinstance(key, str):
            raise TypeError("an attribute's key is a string")
        key.encode()  # A lone surrogate fails here, and not halfway through the writing.
        self._keys[key] = None
        self._values[key] = value

    def __delitem__(self, key: str) -> None:
        del self._keys[key]
        self._values.pop(key, None)

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)

    def commit(self) -> bool:
        """Write every edit, or raise and write none. Returns whether there were any."""
        encoded = {key: self._encode(key, value) for key, value in self._values.items()}
        edited = {key: value for key, value in encoded.items() if value != self._as_read.get(key)}
        removed = [key for key in self._item.keys if key not in self._keys]
        self._item.remove(*removed)
        for key, value in edited.items():
            self._item.set_encoded(key, value)
        return bool(edited or removed)

    def _read(self, key: str) -> Any:
        # Not the parse that processors share: a function that fails must leave no trace in it.
        value = self._item.get(key)
        if key in names.MESSAGE_ATTRIBUTES and isinstance(value, str):
            try:
                parsed = jsontext.loads(value)
            except Unreadable:
                return value
            return parsed if isinstance(parsed, list) else value
        return value

    def _encode(self, key: str, value: Any) -> bytes:
        is_messages = key in names.MESSAGE_ATTRIBUTES and isinstance(value, list)
        if is_messages and self._item.encoded(key)[:1] != values.ARRAY:
            return delimited(values.STRING, jsontext.dumps(value))
        return values.encode(value)


class _Messages:
    """One of the message attributes, as a list."""

    def __init__(self, key: str) -> None:
        self._key = key

    @overload
    def __get__(self, span: None, owner: type) -> "_Messages": ...
    @overload
    def __get__(self, span: "Span", owner: type) -> list[Json]: ...
    def __get__(self, span: "Span | None", owner: type) -> "_Messages | list[Json]":
        if span is None:
            return self
        value = span.attributes.get(self._key)
        return value if isinstance(value, list) else span._blank_lists.setdefault(self._key, [])

    def __set__(self, span: "Span", messages: list[Json]) -> None:
        span._blank_lists.pop(self._key, None)
        span.attributes[self._key] = list(messages)


class Span:
    """A GenAI span or log record. Edit it in place; what the function returns is ignored.

    The four lists are empty when their attribute is absent or cannot be read. Its text is then in
    `attributes`.
    """

    input_messages = _Messages(names.INPUT_MESSAGES)
    output_messages = _Messages(names.OUTPUT_MESSAGES)
    system_instructions = _Messages(names.SYSTEM_INSTRUCTIONS)
    tool_definitions = _Messages(names.TOOL_DEFINITIONS)

    # So that a misspelt assignment fails.
    __slots__ = ("_blank_lists", "_item", "_resource", "attributes", "dropped", "name")

    def __init__(self, item: Item, resource: Item) -> None:
        self._item = item
        self._resource = resource
        self._blank_lists: dict[str, list[Json]] = {}
        # The span's name, or the log record's event name.
        self.name: str = item.message.name
        self.attributes = Attributes(item)
        self.dropped = False

    @property
    def trace_id(self) -> str:
        """In hex."""
        return bytes(self._item.message.trace_id).hex()

    @property
    def span_id(self) -> str:
        """In hex. For a log record, the span it was written in."""
        return bytes(self._item.message.span_id).hex()

    @property
    def resource(self) -> Mapping[str, Any]:
        """The resource's attributes, such as `service.name`. For reading only."""
        return MappingProxyType(Attributes(self._resource))

    def drop(self) -> None:
        """Do not forward this span. Its children are not dropped with it."""
        self.dropped = True

    def commit(self) -> bool:
        """Called by the processor: write every edit, or raise and write none."""
        self.name.encode()  # Fails unless it is proper text.
        self.attributes.update({key: added for key, added in self._blank_lists.items() if added})
        changed = self.attributes.commit()
        if self.name != self._item.message.name:
            self._item.message.name = self.name
            changed = self._item.changed = True
        return changed

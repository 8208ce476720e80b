"""The span that a user's function receives."""

from collections.abc import Iterator, Mapping, MutableMapping
from copy import copy
from types import MappingProxyType
from typing import Any, overload

from ..genai import names
from ..otlp import values
from ..otlp.record import Record
from ..otlp.views_pb2 import Value
from ..util.jsontext import Unreadable

type Json = dict[str, Any]


class Attributes(MutableMapping[str, Any]):
    """Attributes as Python values, decoded when asked for. The four message attributes come parsed.

    Edits, also those made inside a list or a dict, wait here until the function has returned.
    """

    def __init__(self, record: Record) -> None:
        self._record = record
        self._keys = dict.fromkeys(record.keys)
        self._values: dict[str, Any] = {}
        # How each value that was read would have been written then, to tell whether it was edited.
        self._as_read: dict[str, Value] = {}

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
        removed = [key for key in self._record.keys if key not in self._keys]
        self._record.remove(*removed)
        for key, value in edited.items():
            self._record.edit(key).CopyFrom(value)
        return bool(edited or removed)

    def _read(self, key: str) -> Any:
        value = self._record.get(key)
        if key in names.MESSAGE_ATTRIBUTES and isinstance(value, str):
            try:
                parsed = self._record.messages(key)
            except Unreadable:
                return value
            return parsed if isinstance(parsed, list) else value
        return value

    def _encode(self, key: str, content: Any) -> Value:
        if key not in names.MESSAGE_ATTRIBUTES or not isinstance(content, list):
            return values.build(content)
        value = copy(self._record.value(key))
        values.write_json(value, content)
        return value


class _Messages:
    """One of the message attributes, as a list."""

    def __init__(self, key: str) -> None:
        self._key = key

    @overload
    def __get__(self, span: None, owner: type) -> _Messages: ...
    @overload
    def __get__(self, span: Span, owner: type) -> list[Json]: ...
    def __get__(self, span: Span | None, owner: type) -> _Messages | list[Json]:
        if span is None:
            return self
        value = span.attributes.get(self._key)
        return value if isinstance(value, list) else span._blank_lists.setdefault(self._key, [])

    def __set__(self, span: Span, messages: list[Json]) -> None:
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
    __slots__ = ("_blank_lists", "_record", "attributes", "dropped", "name")

    def __init__(self, record: Record) -> None:
        self._record = record
        self._blank_lists: dict[str, list[Json]] = {}
        # The span's name, or the log record's event name.
        self.name: str = record.message.name
        self.attributes = Attributes(record)
        self.dropped = False

    @property
    def trace_id(self) -> str:
        """In hex."""
        return bytes(self._record.message.trace_id).hex()

    @property
    def span_id(self) -> str:
        """In hex. For a log record, the span it was written in."""
        return bytes(self._record.message.span_id).hex()

    @property
    def resource(self) -> Mapping[str, Any]:
        """The resource's attributes, such as `service.name`. For reading only."""
        return MappingProxyType(Attributes(self._record.resource))

    def drop(self) -> None:
        """Do not forward this span. Its children are not dropped with it."""
        self.dropped = True

    def commit(self) -> bool:
        """Called by the processor: write every edit, or raise and write none."""
        self.name.encode()  # Fails unless it is proper text.
        self.attributes.update({key: added for key, added in self._blank_lists.items() if added})
        changed = self.attributes.commit()
        if self.name != self._record.message.name:
            self._record.message.name = self.name
            changed = self._record.changed = True
        return changed

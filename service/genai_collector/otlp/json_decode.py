"""OTLP/JSON to protobuf bytes. Reads what the spec or the Go Collector allows."""

import base64
import codecs
import io
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from ..density import JSON_MARKS, is_dense
from ..genai.jsonscan import Malformed, Scanner
from . import json_shortcut, json_text, limits, values, wire
from .limits import Tally
from .signals import Signal
from .twins import ID_SIZES
from .wire import BadData, delimited, varint

Writer = Callable[[Any], bytes]

# Above this, a request is converted a run at a time, which bounds memory and lets other threads run.
_LARGE = 1 << 20
# The shortcut builds all its objects at once, so it takes only as much as an SDK's full batch of chat spans.
_MAX_SHORTCUT = 5 << 20
_MAX_SHORTCUT_VALUES = 300_000
_ENVELOPE_LISTS = frozenset(
    f"{owner}_{signal}" for owner in ("resource", "scope") for signal in ("spans", "logs", "metrics")
) | {"spans", "log_records", "metrics"}
_WRONG_VALUE = (TypeError, ValueError, AttributeError, KeyError, OverflowError, struct.error)
_NOT_AN_OBJECT = "invalid OTLP/JSON: the document is not an object"
_URL_SAFE = str.maketrans("-_", "+/")
_INTEGER_RANGES = {
    Field.TYPE_INT32: range(-(1 << 31), 1 << 31),
    Field.TYPE_SINT32: range(-(1 << 31), 1 << 31),
    Field.TYPE_ENUM: range(-(1 << 31), 1 << 31),
    Field.TYPE_UINT32: range(1 << 32),
    Field.TYPE_FIXED32: range(1 << 32),
    Field.TYPE_INT64: range(-(1 << 63), 1 << 63),
    Field.TYPE_SFIXED64: range(-(1 << 63), 1 << 63),
    Field.TYPE_UINT64: range(1 << 64),
    Field.TYPE_FIXED64: range(1 << 64),
}
_FIXED = {
    Field.TYPE_FIXED32: (wire.FIXED32, struct.Struct("<I").pack),
    Field.TYPE_FIXED64: (wire.FIXED64, struct.Struct("<Q").pack),
    Field.TYPE_SFIXED64: (wire.FIXED64, struct.Struct("<q").pack),
}


class _WrongField(Exception):
    def __init__(self, key: str, expected: str) -> None:
        self.path = [key]
        self.expected = expected


def decode(signal: Signal, body: bytes, faults: set[str] | None = None) -> bytes:
    """Return the protobuf request, or raise `BadData`. What had to be mended is added to `faults`."""
    if len(body) <= _MAX_SHORTCUT and not is_dense(body, JSON_MARKS, _MAX_SHORTCUT_VALUES):
        data = json_shortcut.decode(signal, body)
        if data is not None:
            return data
    return decode_message(signal.request.DESCRIPTOR, body, faults)


def decode_message(descriptor: Any, body: bytes, faults: set[str] | None = None) -> bytes:
    faults = set() if faults is None else faults
    try:
        try:
            return _decode(descriptor, body, faults)
        except (orjson.JSONDecodeError, RecursionError) as error:
            if len(body) >= _LARGE and not isinstance(error, RecursionError):
                raise
        return _decode(descriptor, json_text.fold_deep_values(body, faults), faults)
    except orjson.JSONDecodeError as error:
        place = f" at character {error.pos}" if len(body) < _LARGE else ""
        raise BadData(f"invalid JSON: {error.msg}{place}") from None
    except Malformed as error:
        raise BadData(f"invalid JSON: {error}") from None
    except RecursionError:
        raise BadData("invalid JSON: nested too deep outside an attribute") from None


def _decode(descriptor: Descriptor, body: bytes, faults: set[str]) -> bytes:
    try:
        if len(body) >= _LARGE:
            return _LargeRequest(body, faults).convert(descriptor)
        if type(request := json_text.loads(body, faults)) is not dict:
            raise BadData(_NOT_AN_OBJECT)
        return _message(_table(descriptor), request)
    except _WrongField as error:
        path = error.path[::-1]
        shown = ".".join(path if len(path) < 12 else [*path[:6], "..", *path[-4:]])
        raise BadData(f"invalid OTLP/JSON: {shown} is not {error.expected}") from None


class _LargeRequest:
    """Steps into large objects, lists and strings, and gives the runs between them to the usual writers."""

    def __init__(self, body: bytes, faults: set[str]) -> None:
        self._scanner = Scanner(body, len(codecs.BOM_UTF8) * body.startswith(codecs.BOM_UTF8))
        self._faults = faults
        self._output = io.BytesIO()
        self._items = Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ITEMS)
        self._nested = Tally(limits.MAX_NESTED_ELEMENTS, limits.TOO_MANY_NESTED)

    def convert(self, descriptor: Descriptor) -> bytes:
        if self._scanner.peek() != b"{":
            raise BadData(_NOT_AN_OBJECT)
        self._object(descriptor)
        self._scanner.expect(b"")
        return self._output.getvalue()

    def _object(self, descriptor: Any) -> None:
        scanner, table = self._scanner, _table(descriptor)
        direct = Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ATTRIBUTES)
        for run in scanner.runs():
            if run:
                self._output.write(_message(table, self._loads(run)))
                continue
            key = self._loads(scanner.key())
            field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
            if not field or key not in table:
                for text in scanner.skip():
                    self._loads(text)
            elif not field.is_repeated or scanner.peek() != b"[":
                self._value(field, key, table, is_entry=False)
            else:
                for entries in scanner.runs():
                    if entries:
                        self._count(field, parsed := self._loads(entries), direct)
                        self._output.write(_message(table, {key: parsed}))
                    else:
                        self._count(field, [None], direct)
                        self._value(field, key, table, is_entry=True)

    def _count(self, field: Any, entries: list[Any], direct: Tally) -> None:
        """Refuse early what `validate` would refuse. It has the last word on what is not counted here."""
        if field.name in _ENVELOPE_LISTS:
            self._items.add(_count_items(field, entries))
            self._nested.left = limits.MAX_NESTED_ELEMENTS
        elif field.message_type:
            self._nested.add(len(entries))
            if field.name != "values":
                direct.add(len(entries))

    def _value(self, field: Any, key: str, table: "_Table", is_entry: bool) -> None:
        scanner, output = self._scanner, self._output
        first, start = scanner.peek(), output.tell()
        if first == b"{" and field.message_type and is_entry == field.is_repeated:
            try:
                self._object(field.message_type)
            except _WrongField as error:
                error.path.append(key)
                raise
        elif first == b'"' and field.type == Field.TYPE_STRING and is_entry == field.is_repeated:
            for piece in scanner.string():
                output.write(self._loads(b'"%b"' % piece).encode())
        elif first in (b"{", b"["):
            raise _WrongField(key, table[key][1])
        else:
            value = (
                "".join(map(self._loads, scanner.skip())) if first == b'"' else self._loads(scanner.scalar())
            )
            output.write(_message(table, {key: [value] if is_entry else value}))
            return
        self._insert(start, varint(field.number << 3 | wire.DELIMITED) + varint(output.tell() - start))

    def _insert(self, position: int, head: bytes) -> None:
        end = self._output.tell()
        self._output.write(head)
        with self._output.getbuffer() as view:
            view[position + len(head) :] = view[position:end]
            view[position : position + len(head)] = head

    def _loads(self, text: bytes) -> Any:
        return json_text.loads(text, self._faults)


def _count_items(field: Any, entries: list[Any]) -> int:
    """The entries of a list of resources, scopes or items, and those of such lists in them."""
    count = len(entries)
    for inner in field.message_type.fields:
        if inner.name in _ENVELOPE_LISTS:
            for entry in entries:
                found = type(entry) is dict and (entry.get(inner.json_name) or entry.get(inner.name))
                if type(found) is list:
                    count += _count_items(inner, found)
    return count


_Table = dict[str, tuple[Writer, str]]
_TABLES: dict[Descriptor, _Table] = {}


def _table(descriptor: Descriptor) -> _Table:
    """Each field's writer, and what it expects, by both of its names."""
    if descriptor not in _TABLES:
        table = _TABLES[descriptor] = {}  # Registered first: values hold values.
        for field in descriptor.fields:
            table[field.name] = table[field.json_name] = _field(field)
    return _TABLES[descriptor]


def _message(table: _Table, members: Any) -> bytes:
    if members is None:
        return b""
    chunks = []
    for key, value in members.items():
        if value is not None and (field := table.get(key)):
            try:
                chunks.append(field[0](value))
            except _WrongField as error:
                error.path.append(key)
                raise
            except _WRONG_VALUE:
                raise _WrongField(key, field[1]) from None
    return b"".join(chunks)


def _field(field: Any) -> tuple[Writer, str]:
    if field.is_repeated and field.message_type is KeyValue.DESCRIPTOR:
        tag = varint(field.number << 3 | wire.DELIMITED)
        return partial(_attributes, tag, _table(field.message_type)), "a list of objects"
    wire_type, convert, expected = _conversion(field)
    tag = varint(field.number << 3 | wire_type)
    write: Writer = (
        (lambda value: delimited(tag, convert(value)))
        if wire_type == wire.DELIMITED
        else (lambda value: tag + convert(value))
    )
    if field.is_repeated:
        return (lambda entries: b"".join(map(write, _list(entries)))), f"a list, each entry {expected}"
    if field.full_name.endswith("AnyValue.int_value"):
        return partial(_int_or_double, write), expected
    return write, expected


def _conversion(field: Any) -> tuple[int, Writer, str]:
    if field.type == Field.TYPE_MESSAGE:
        return wire.DELIMITED, partial(_message, _table(field.message_type)), "an object"
    if field.type == Field.TYPE_STRING:
        return wire.DELIMITED, str.encode, "a string"
    if field.name in ID_SIZES:
        return wire.DELIMITED, partial(_id, ID_SIZES[field.name]), f"{2 * ID_SIZES[field.name]} hex digits"
    if field.type == Field.TYPE_BYTES:
        return wire.DELIMITED, _base64, "base64"
    if field.type == Field.TYPE_BOOL:
        return wire.VARINT, _bool, "true or false"
    if field.type == Field.TYPE_DOUBLE:
        return wire.FIXED64, _double, "a number"
    integer, expected = partial(_integer, _INTEGER_RANGES[field.type]), "an integer in range"
    if field.type == Field.TYPE_ENUM:
        numbers = {value.name: value.number for value in field.enum_type.values}
        return (
            wire.VARINT,
            lambda value: varint(integer(numbers.get(value, value))),
            "an integer or a known name",
        )
    if field.type == Field.TYPE_SINT32:
        return wire.VARINT, lambda value: varint(integer(value) << 1 ^ integer(value) >> 31), expected
    wire_type, pack = _FIXED.get(field.type, (wire.VARINT, varint))
    return wire_type, lambda value: pack(integer(value)), expected


def _attributes(tag: bytes, table: _Table, attributes: Any) -> bytes:
    """Most of a request is attributes with one short value, so those skip the table of their message."""
    value_table = _TABLES[KeyValue.DESCRIPTOR.fields_by_name["value"].message_type]  # type: ignore[index]
    chunks = []
    for attribute in _list(attributes):
        try:
            ((kind, content),) = attribute["value"].items()
            key = attribute["key"].encode()
            value = (
                delimited(b"\n", content.encode()) if kind == "stringValue" else value_table[kind][0](content)
            )
        except _WrongField as error:
            error.path += (kind, "value")
            raise
        except _WRONG_VALUE:
            chunks.append(delimited(tag, _message(table, attribute)))
            continue
        if (size := len(key) + len(value)) < 124:
            chunks.append(b"%b%c\n%c%b\x12%c%b" % (tag, size + 4, len(key), key, len(value), value))
        else:
            chunks.append(delimited(tag, delimited(b"\n", key) + delimited(b"\x12", value)))
    return b"".join(chunks)


def _list(value: Any) -> list[Any]:
    if type(value) is not list:
        raise TypeError
    return value


def _integer(allowed: range, value: Any) -> int:
    if type(value) is str:
        value = int(value) if value.lstrip("-").isdigit() else float(value)
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or value not in allowed:
        raise ValueError
    return value


def _int_or_double(write_int: Writer, value: Any) -> bytes:
    # JavaScript calls any whole number an integer, also beyond 64 bits.
    if type(value) in (int, float) and not -(1 << 63) <= value < 1 << 63:
        return values.encode(float(value))
    return write_int(value)


def _double(value: Any) -> bytes:
    if type(value) is bool:
        raise TypeError
    return wire.pack_double(float(value))


def _bool(value: Any) -> bytes:
    if type(value) is not bool:
        raise TypeError
    return varint(value)


def _id(size: int, value: Any) -> bytes:
    identifier = bytes.fromhex(value)
    if value and (len(identifier) != size or len(value) != 2 * size):
        raise ValueError
    return identifier


def _base64(value: Any) -> bytes:
    return base64.b64decode(value.translate(_URL_SAFE) + "=" * (-len(value) % 4), validate=True)

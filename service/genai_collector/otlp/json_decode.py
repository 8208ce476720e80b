"""OTLP/JSON to protobuf bytes. Reads what the spec or the Go Collector allows."""

import base64
import struct
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypedDict

import msgspec
import orjson
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field
from opentelemetry.proto.common.v1.common_pb2 import KeyValue

from . import json_shortcut, json_text, values, wire
from .signals import Signal
from .twins import ID_SIZES
from .wire import BadData, delimited, varint

Writer = Callable[[Any], bytes]

# Above this, items are parsed one at a time, which bounds memory and lets other threads run.
_LARGE = 1 << 20
# The shortcut builds all its objects at once, so it takes only as much as an SDK's full batch of chat spans.
_MAX_SHORTCUT = 5 << 20
_WRONG_VALUE = (TypeError, ValueError, AttributeError, KeyError, OverflowError, struct.error)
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
    data = json_shortcut.decode(signal, body) if len(body) <= _MAX_SHORTCUT else None
    return decode_message(signal.request.DESCRIPTOR, body, faults) if data is None else data


def decode_message(descriptor: Any, body: bytes, faults: set[str] | None = None) -> bytes:
    faults = set() if faults is None else faults
    try:
        return _decode(descriptor, body)
    except (msgspec.DecodeError, orjson.JSONDecodeError, UnicodeError, RecursionError):
        body = json_text.mend_text(body, faults)
    try:
        try:
            return _decode(descriptor, body)
        except (msgspec.DecodeError, orjson.JSONDecodeError, RecursionError):
            return _decode(descriptor, json_text.fold_deep_values(body, faults))
    except orjson.JSONDecodeError as error:
        raise BadData(f"invalid JSON: {error.msg} at character {error.pos}") from None
    except msgspec.DecodeError as error:
        raise BadData(f"invalid JSON: {error}") from None
    except RecursionError:
        raise BadData("invalid JSON: nested too deep outside an attribute") from None


def _decode(descriptor: Descriptor, body: bytes) -> bytes:
    request = orjson.loads(body) if len(body) < _LARGE else _envelope_decoder(descriptor).decode(body)
    if type(request) is not dict:
        raise BadData("invalid OTLP/JSON: the document is not an object")
    try:
        return _message(_table(descriptor), request)
    except _WrongField as error:
        path = error.path[::-1]
        shown = ".".join(path if len(path) < 12 else [*path[:6], "..", *path[-4:]])
        raise BadData(f"invalid OTLP/JSON: {shown} is not {error.expected}") from None


@cache
def _envelope_decoder(descriptor: Descriptor) -> msgspec.json.Decoder[Any]:
    def shape(message: Any, levels: int) -> Any:
        members: dict[str, Any] = {}
        for field in message.fields:
            kind: Any = Any
            if field.is_repeated:
                kind = list[shape(field.message_type, levels - 1) if levels else msgspec.Raw] | None  # type: ignore[misc]
            members[field.name] = members[field.json_name] = kind
        return TypedDict(message.name, members, total=False)  # type: ignore[operator]

    return msgspec.json.Decoder(shape(descriptor, 2))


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
    if type(members) is not dict:
        members = orjson.loads(memoryview(members)) if type(members) is msgspec.Raw else members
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
            except orjson.JSONDecodeError:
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

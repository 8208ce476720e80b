"""Writes parsed OTLP/JSON as protobuf, field by field. Takes what the spec or the Go Collector allows."""

import base64
import struct
from collections.abc import Callable
from functools import partial
from typing import Any

from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field

from .. import values
from . import wire
from .derived_schema import ID_SIZES
from .wire import delimited, varint

type Writer = Callable[[Any], bytes]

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


class WrongField(Exception):
    def __init__(self, key: str, expected: str) -> None:
        self.path = [key]
        self.expected = expected


type Table = dict[str, tuple[Writer, str]]
_TABLES: dict[Descriptor, Table] = {}


def table_of(descriptor: Descriptor) -> Table:
    """Each field's writer, and what it expects, by both of its names."""
    if descriptor not in _TABLES:
        table = _TABLES[descriptor] = {}  # Registered first: values hold values.
        for field in descriptor.fields:
            table[field.name] = table[field.json_name] = _field(field)
    return _TABLES[descriptor]


def write_message(table: Table, members: Any) -> bytes:
    if members is None:
        return b""
    chunks = []
    for key, value in members.items():
        if value is not None and (field := table.get(key)):
            try:
                chunks.append(field[0](value))
            except WrongField as error:
                error.path.append(key)
                raise
            except _WRONG_VALUE:
                raise WrongField(key, field[1]) from None
    return b"".join(chunks)


def _field(field: Any) -> tuple[Writer, str]:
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
        return wire.DELIMITED, partial(write_message, table_of(field.message_type)), "an object"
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

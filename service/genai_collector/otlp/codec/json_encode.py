"""Protobuf bytes to OTLP/JSON, as the spec and the Go Collector write it. Unknown fields have no JSON form."""

import base64
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import orjson
from google.protobuf import message_factory
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from ..signals import Signal
from . import repair
from .derived_schema import ID_SIZES, NESTING_FIELDS, derive

type Converter = Callable[[Any], Any]

# In messages: 100 levels of objects in an attribute. What lies deeper is written as protobuf bytes.
_MAX_DEPTH = 310
_WRITTEN_AS_STRINGS = (Field.TYPE_INT64, Field.TYPE_UINT64, Field.TYPE_FIXED64, Field.TYPE_SFIXED64)
_NESTED_TYPES = {"array_value": "ArrayValue", "kvlist_value": "KeyValueList"}


def encode(signal: Signal, data: bytes) -> bytes:
    """One line of JSON, with no line end, for a valid request."""
    return orjson.dumps(to_objects(signal, data))


def to_objects(signal: Signal, data: bytes) -> dict[str, Any]:
    """The request as objects that only orjson can write."""
    parse = _shallow(signal).FromString
    try:
        return _message(parse(data))
    except RecursionError:
        return _message(parse(repair.truncate_nesting(signal, data, _MAX_DEPTH)))


@cache
def _shallow(signal: Signal) -> Any:
    """The schema with nested values left as bytes, since a parser stops at 100 nested messages."""

    def leave_as_bytes(field: FieldDescriptorProto) -> None:
        if field.name in NESTING_FIELDS:
            field.type = field.TYPE_BYTES
            field.ClearField("type_name")

    return derive(signal.request, leave_as_bytes)


class _Converters(dict[Any, tuple[str, Converter]]):
    def __missing__(self, field: Any) -> tuple[str, Converter]:
        convert = single = _converter(field)
        if field.is_repeated:
            is_attributes = field.message_type and field.message_type.name == "KeyValue"
            convert = _attributes if is_attributes else lambda entries: list(map(single, entries))
        self[field] = field.json_name, convert
        return self[field]


_CONVERTERS = _Converters()


def _message(message: Any) -> dict[str, Any]:
    members = {}
    for field, value in message.ListFields():
        key, convert = _CONVERTERS[field]
        members[key] = convert(value)
    return members


def _attributes(attributes: Any) -> list[Any]:
    written = []
    for attribute in attributes[:]:
        value = attribute.value
        if text := value.string_value:
            written.append({"key": attribute.key, "value": {"stringValue": text}})
        elif number := value.int_value:
            written.append({"key": attribute.key, "value": {"intValue": str(number)}})
        else:
            written.append(_message(attribute))
    return written


def _converter(field: Any) -> Converter:
    if field.name in NESTING_FIELDS:
        parse = message_factory.GetMessageClass(
            field.file.message_types_by_name[_NESTED_TYPES[field.name]]
        ).FromString
        # Written level by level, because orjson stops at 254 of them.
        return lambda nested: orjson.Fragment(orjson.dumps(_message(parse(nested))))
    if field.type == Field.TYPE_MESSAGE:
        return _message
    if field.name in ID_SIZES:
        return bytes.hex
    if field.type == Field.TYPE_BYTES:
        return lambda content: base64.b64encode(content).decode()
    if field.type == Field.TYPE_DOUBLE:
        return _double
    return str if field.type in _WRITTEN_AS_STRINGS else lambda value: value


def _double(number: float) -> float | str:
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"

"""Converts OTLP/JSON that is spelled as the spec says, with no Python for each field.

msgspec decodes to dicts of the right types, and those are the arguments of a derived message whose fields have
their JSON names. Anything else is left to `json_decode`, and a property test holds the two equal.
"""

from functools import cache
from typing import Any, Literal, TypedDict

import msgspec
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.descriptor_pb2 import FieldDescriptorProto
from google.protobuf.message import Error as ProtobufError

from ..signals import Signal
from .derived_schema import ID_SIZES, derive

_PYTHON_TYPES = {
    Field.TYPE_STRING: str,
    Field.TYPE_BYTES: bytes,
    Field.TYPE_DOUBLE: float,
    Field.TYPE_BOOL: Literal[True, False],
}


class _TraceId(bytes):
    digits = 2 * ID_SIZES["trace_id"]


class _SpanId(bytes):
    digits = 2 * ID_SIZES["span_id"]


def _identifier(kind: Any, text: Any) -> Any:
    identifier = kind(bytes.fromhex(text))
    if text and not len(text) == 2 * len(identifier) == kind.digits:
        raise ValueError
    return identifier


def decode(signal: Signal, body: bytes) -> bytes | None:
    return decode_message(signal.request, body)


def decode_message(message: Any, body: bytes) -> bytes | None:
    read, request = _converters(message)
    try:
        data: bytes = request(**read(body)).SerializeToString()
    except ValueError, TypeError, RecursionError, ProtobufError:
        return None
    return data


@cache
def _converters(message: Any) -> tuple[Any, Any]:
    def rename(field: FieldDescriptorProto) -> None:
        first, *others = field.name.split("_")
        field.name = first + "".join(map(str.capitalize, others))

    shape = _shape(message.DESCRIPTOR, {})
    # Not strict, so that a quoted number is a number.
    return msgspec.json.Decoder(shape, strict=False, dec_hook=_identifier).decode, derive(message, rename)


def _shape(message: Any, known: dict[Any, Any]) -> Any:
    if message not in known:
        # Registered before its members, since values hold values.
        shape = known[message] = TypedDict(message.name, {}, total=False)  # type: ignore[operator]
        for field in message.fields:
            kind: Any = (
                _shape(field.message_type, known)
                if field.message_type
                else _PYTHON_TYPES.get(field.type, int)
            )
            if field.name in ID_SIZES:
                kind = _TraceId if field.name == "trace_id" else _SpanId
            # A snake_case key must fail here, and not be skipped as unknown.
            shape.__annotations__[field.name] = None
            shape.__annotations__[field.json_name] = list[kind] if field.is_repeated else kind
    return known[message]

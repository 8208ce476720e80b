"""Encoded OTLP `AnyValue`s to Python values and back. An empty value is None."""

from typing import Any, NamedTuple

from ..genai.jsontext import SURROGATE
from .views_pb2 import MemberList, Value, ValueList
from .wire import delimited, pack_double, varint

# The first byte of an encoded value says what it holds.
STRING, BOOL, INT, DOUBLE, ARRAY, OBJECT, BYTES = (
    b"\x0a",
    b"\x10",
    b"\x18",
    b"\x21",
    b"\x2a",
    b"\x32",
    b"\x3a",
)

_MEMBER_HEADS: dict[str, bytes] = {}


class Encoded(NamedTuple):
    """Stands among Python values for one that was not decoded, and is written as it is."""

    data: bytes


def text_of(encoded: bytes) -> bytes | None:
    """The UTF-8 of a string value, without decoding it; None for any other value."""
    if encoded[:1] == STRING:
        rest = len(encoded) - 2
        header = 2 if rest < 0x80 else 3 if rest <= 0x4000 else 4 if rest <= 0x20_0001 else 5
        if encoded[1:header] == varint(len(encoded) - header):
            return encoded[header:]
    value = Value.FromString(encoded)
    return value.string_value.encode() if value.HasField("string_value") else None


def decode(encoded: bytes) -> Any:
    """Raises RecursionError for a value nested some hundreds of levels deep."""
    return read(Value.FromString(encoded))


def read(value: Value) -> Any:
    if text := value.string_value:
        return text
    kind = value.WhichOneof("kind")
    if kind == "kvlist_value":
        return {
            member.key: read(member.value) for member in MemberList.FromString(value.kvlist_value).values[:]
        }
    if kind == "array_value":
        return list(map(read, ValueList.FromString(value.array_value).values[:]))
    return None if kind is None else getattr(value, kind)


def encode(value: Any) -> bytes:
    """An integer beyond 64 bits becomes its digits, and a lone surrogate becomes U+FFFD."""
    if isinstance(value, str):
        return delimited(STRING, _utf8(value))
    if isinstance(value, dict):
        members: list[bytes] = []
        for key, member in value.items():
            encoded = encode(member)
            length, head = varint(len(encoded)), _MEMBER_HEADS.get(key) or _member_head(key)
            members += (b"\x0a", varint(len(head) + len(length) + len(encoded)), head, length, encoded)
        return delimited(OBJECT, b"".join(members))
    if type(value) is Encoded:
        return value.data
    if isinstance(value, list | tuple):
        return delimited(ARRAY, b"".join([delimited(b"\x0a", encode(member)) for member in value]))
    if value is None:
        return b""
    if isinstance(value, bool):
        return BOOL + varint(value)
    if isinstance(value, int):
        return INT + varint(value) if -(1 << 63) <= value < 1 << 63 else encode(str(value))
    if isinstance(value, float):
        return DOUBLE + pack_double(value)
    if isinstance(value, bytes):
        return delimited(BYTES, value)
    raise TypeError(f"{type(value).__name__} is not an OTLP value")


def _member_head(key: str) -> bytes:
    """The key, and the tag of the value after it."""
    head = delimited(b"\x0a", _utf8(key)) + b"\x12"
    if len(head) < 64 and len(_MEMBER_HEADS) < 4096:
        _MEMBER_HEADS[key] = head
    return head


def _utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        return SURROGATE.sub("\ufffd", text).encode()

"""OTLP values to Python values and back. An empty value is None."""

from typing import Any

from ..util import jsontext
from ..util.jsontext import SURROGATE, Unreadable
from .codec.wire import BYTES_VALUE, delimited, pack_double, varint
from .views_pb2 import MemberList, Value, ValueList

_STRING, _BOOL, _INT, _DOUBLE = b"\x0a", b"\x10", b"\x18", b"\x21"
_ARRAY, _OBJECT = b"\x2a", b"\x32"
_MEMBER_HEADS: dict[str, bytes] = {}

# The field of a `Value` that holds each Python type.
FIELD_OF: dict[type, Any] = {
    str: "string_value",
    bool: "bool_value",
    int: "int_value",
    float: "double_value",
    list: "array_value",
    dict: "kvlist_value",
    bytes: "bytes_value",
}
_TYPE_OF = {field: kind for kind, field in FIELD_OF.items()}


def type_of(value: Value) -> type | None:
    """What `read` would return, without reading it."""
    return _TYPE_OF.get(value.WhichOneof("kind"))


def text_of(value: Value) -> bytes | None:
    """The UTF-8 of a string; None for any other value."""
    return value.string_value or (b"" if value.HasField("string_value") else None)


def length(value: Value) -> int:
    """A string's length in UTF-8, and any other value's in protobuf."""
    return len(value.string_value) or value.ByteSize()


def entries(value: Value) -> ValueList:
    """A copy of a list, one level deep. `write` puts it back."""
    return ValueList.FromString(value.array_value)


def members(value: Value) -> MemberList:
    """A copy of an object, one level deep and with its repeated keys. `write` puts it back."""
    return MemberList.FromString(value.kvlist_value)


def read(value: Value) -> Any:
    """Raises RecursionError for a value nested some hundreds of levels deep."""
    if text := value.string_value:
        return text.decode()
    kind = value.WhichOneof("kind")
    if kind == "kvlist_value":
        return {member.key: read(member.value) for member in members(value).values[:]}
    if kind == "array_value":
        return list(map(read, entries(value).values[:]))
    return None if kind is None else "" if kind == "string_value" else getattr(value, kind)


def write(value: Value, content: Any) -> None:
    if type(content) is str:
        value.string_value = content.encode() if content.isascii() else _utf8(content)
    elif type(content) is int and 0 <= content < 1 << 63:
        value.int_value = content
    elif type(content) is float:
        value.double_value = content
    elif type(content) is ValueList:
        value.array_value = content.SerializeToString()
    elif type(content) is MemberList:
        value.kvlist_value = content.SerializeToString()
    else:
        value.ParseFromString(encode(content))


def build(content: Any) -> Value:
    return Value.FromString(encode(content))


def read_json(value: Value) -> Any:
    """The value parsed, whether it is JSON text or structured. Raises `Unreadable`."""
    try:
        return read(value) if (text := text_of(value)) is None else jsontext.loads(text)
    except RecursionError:
        raise Unreadable("too_deep") from None


def write_json(value: Value, parsed: Any) -> None:
    """Keep the encoding that the value came in: structured if it is, and else JSON text."""
    if type_of(value) in (list, dict):
        write(value, parsed)
    else:
        value.string_value = jsontext.dumps(parsed)


def encode(value: Any) -> bytes:
    """An integer beyond 64 bits becomes its digits, and a lone surrogate becomes U+FFFD."""
    if isinstance(value, str):
        return delimited(_STRING, _utf8(value))
    if isinstance(value, dict):
        members: list[bytes] = []
        for key, member in value.items():
            encoded = encode(member)
            length, head = varint(len(encoded)), _MEMBER_HEADS.get(key) or _member_head(key)
            members += (b"\x0a", varint(len(head) + len(length) + len(encoded)), head, length, encoded)
        return delimited(_OBJECT, b"".join(members))
    if type(value) is Value:
        return value.SerializeToString()
    if isinstance(value, list | tuple):
        return delimited(_ARRAY, b"".join([delimited(b"\x0a", encode(member)) for member in value]))
    if value is None:
        return b""
    if isinstance(value, bool):
        return _BOOL + varint(value)
    if isinstance(value, int):
        return _INT + varint(value) if -(1 << 63) <= value < 1 << 63 else encode(str(value))
    if isinstance(value, float):
        return _DOUBLE + pack_double(value)
    if isinstance(value, bytes):
        return delimited(BYTES_VALUE, value)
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

"""Redacts an encoded OTLP value one level at a time, so that repeated keys are all seen."""

from ...otlp import values
from ...otlp.views_pb2 import MemberList, Value, ValueList
from ...otlp.wire import delimited
from .detectors import TellingKey
from .document import redact_string
from .masker import Masker

# Each level copies the ones below it.
_DEEPEST = 64


def redact_name(masker: Masker, name: str) -> str:
    encoded = name.encode()
    masked = redact_string(masker, encoded)
    return name if masked is encoded else masked.decode()


def redact_value(masker: Masker, encoded: bytes, key: TellingKey | None = None, depth: int = 0) -> bytes:
    """Return `encoded` itself if it holds no secret."""
    if (text := values.text_of(encoded)) is not None:
        masked = redact_string(masker, text, key)
        return encoded if masked is text else delimited(values.STRING, masked)
    value = Value.FromString(encoded)
    kind = value.WhichOneof("kind")
    if kind == "int_value":
        number = masker.number(b"%d" % value.int_value, key)
        return delimited(values.STRING, number) if number else encoded
    if kind == "bytes_value" and _is_text(data := value.bytes_value):
        masked = redact_string(masker, data, key)
        return encoded if masked is data else delimited(values.BYTES, masked)
    if kind not in ("array_value", "kvlist_value") or not (key or masker.suspect(encoded)):
        return encoded
    if depth > _DEEPEST:
        return delimited(values.STRING, masker.withhold())
    if kind == "array_value":
        items = ValueList.FromString(value.array_value)
        changes = [_redact_in_place(masker, item, key, depth) for item in items.values]
        return delimited(values.ARRAY, items.SerializeToString()) if any(changes) else encoded
    members, changed = MemberList.FromString(value.kvlist_value), False
    for member in members.values:
        changed |= _redact_in_place(masker, member.value, masker.telling(member.key.encode()), depth)
        if (name := redact_name(masker, member.key)) != member.key:
            member.key, changed = name, True
    return delimited(values.OBJECT, members.SerializeToString()) if changed else encoded


def _redact_in_place(masker: Masker, value: Value, key: TellingKey | None, depth: int) -> bool:
    encoded = value.SerializeToString()
    redacted = redact_value(masker, encoded, key, depth + 1)
    if redacted is not encoded:
        value.ParseFromString(redacted)
    return redacted is not encoded


def _is_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True

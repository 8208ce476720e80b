"""Redacts an OTLP value one level at a time, so that repeated keys are all seen."""

from typing import Any

from ...otlp import values
from ...otlp.views_pb2 import Value
from .detector import SensitiveKey
from .document import redact_string
from .masker import Masker

# Each level copies the ones below it.
_DEEPEST = 64


def redact_name(masker: Masker, name: str) -> str:
    encoded = name.encode()
    masked = redact_string(masker, encoded)
    return name if masked is encoded else masked.decode()


def redact_value(masker: Masker, value: Value, key: SensitiveKey | None = None, depth: int = 0) -> bool:
    """Edit `value`, and return whether it held a secret."""
    kind = values.type_of(value)
    if kind is str or (kind is bytes and _is_text(value.bytes_value)):
        text = getattr(value, values.FIELD_OF[kind])
        if changed := (masked := redact_string(masker, text, key)) is not text:
            setattr(value, values.FIELD_OF[kind], masked)
        return changed
    if kind is int and (number := masker.number(b"%d" % value.int_value, key)):
        value.string_value = number
        return True
    if kind not in (list, dict) or not (key or masker.prefilter.suspects(value.SerializeToString())):
        return False
    if depth > _DEEPEST:
        value.string_value = masker.withhold()
        return True
    if kind is list:
        level: Any = values.entries(value)
        changed = any([redact_value(masker, entry, key, depth + 1) for entry in level.values])  # noqa: C419
    else:
        level, changed = values.members(value), False
        for member in level.values:
            changed |= redact_value(masker, member.value, masker.sensitive(member.key.encode()), depth + 1)
            if (name := redact_name(masker, member.key)) != member.key:
                member.key, changed = name, True
    if changed:
        values.write(value, level)
    return changed


def _is_text(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True

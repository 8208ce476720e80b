"""Shows what the processors changed in a batch, as unified diffs of each item."""

import difflib
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from ...otlp import values
from ...otlp.batch import Batch
from ...otlp.record import Record
from ...otlp.views_pb2 import Value
from ...util import jsontext
from ...util.jsontext import Unreadable

# Lining up longer values takes quadratic time, so they are compared as one block.
_MAX_LINED_UP = 3000


def diff_lines(place: str, batch: Batch) -> Iterator[str]:
    for after in (record for scope in batch.scopes for _, record in sorted(scope.opened.items())):
        if after.dropped or after.has_changes:
            before = Record(type(after.message).FromString(after.arrived))
            title = " ".join(
                filter(None, [place, before.message.name, getattr(before.message, "span_id", b"").hex()])
            )
            old, new = _fields(before), {} if after.dropped else _fields(after)
            for key in old | new:
                if old.get(key) != new.get(key):
                    yield from _compare(f"{title}: {key}", _lines(old.get(key)), _lines(new.get(key)))
    if any(header.has_changes for header in batch.headers()):
        yield f"--- {place}: resource or scope attributes change"


def _fields(record: Record, prefix: str = "") -> dict[str, Value]:
    message = record.message
    fields = {f"{prefix}name": values.build(message.name)}
    if hasattr(message, "status"):
        fields["status"] = values.build(message.status.message)
    if hasattr(message, "body"):
        fields["body"] = message.body
    fields |= {prefix + key: record.value(key) for key in record.keys}
    for number, event in enumerate(record.events, 1):
        fields |= _fields(event, f"event {number} ")
    return fields


def _lines(held: Value | None) -> list[str]:
    if held is None:
        return []
    try:
        value = values.read(held)
        with suppress(Unreadable):
            value = (
                jsontext.loads(value) if isinstance(value, str) and value.startswith(("[", "{")) else value
            )
        text = jsontext.dumps(value)
        with suppress(msgspec.DecodeError):
            text = msgspec.json.format(text, indent=2)
    except RecursionError:
        return ["(nested too deep to show)"]
    return text.decode().split("\n")


def _compare(title: str, old: list[str], new: list[str]) -> Iterator[str]:
    yield f"--- {title}"
    yield f"+++ {title}"
    if len(old) + len(new) > _MAX_LINED_UP:
        yield f"@@ -1,{len(old)} +1,{len(new)} @@"
        yield from (f"-{line}" for line in old)
        yield from (f"+{line}" for line in new)
    else:
        yield from list(difflib.unified_diff(old, new, lineterm=""))[2:]

"""Shows what the processors changed in a batch, as unified diffs of each item."""

import difflib
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from ..genai import jsontext
from ..genai.jsontext import Unreadable
from ..otlp import values
from ..otlp.batch import Batch
from ..otlp.item import Item

# Lining up longer values takes quadratic time, so they are compared as one block.
_MAX_LINED_UP = 3000


def diff_lines(place: str, batch: Batch) -> Iterator[str]:
    for group in batch.groups:
        for index in group.changed():
            after = group.open(index)
            before = Item(type(after.message).FromString(group.arrived[index]))
            title = " ".join(filter(None, [place, before.message.name, before.message.span_id.hex()]))
            old, new = _fields(before), {} if after.dropped else _fields(after)
            for key in old | new:
                if old.get(key) != new.get(key):
                    yield from _compare(f"{title}: {key}", _lines(old.get(key)), _lines(new.get(key)))
    if batch.envelope_changed:
        yield f"--- {place}: resource or scope attributes change"


def _fields(item: Item, prefix: str = "") -> dict[str, bytes]:
    message = item.message
    fields = {f"{prefix}name": values.encode(message.name)}
    if hasattr(message, "status"):
        fields["status"] = values.encode(message.status.message)
    if hasattr(message, "body"):
        fields["body"] = message.body
    fields |= {prefix + key: item.encoded(key) for key in item.keys}
    for number, event in enumerate(item.events, 1):
        fields |= _fields(event, f"event {number} ")
    return fields


def _lines(encoded: bytes | None) -> list[str]:
    if encoded is None:
        return []
    try:
        value = values.decode(encoded)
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

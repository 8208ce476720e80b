"""What differs between a record as it came and as it went, for `normalize --diff` and the browser view."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from ..genai.extraction.messages import parsed_or_text
from ..otlp import values
from ..otlp.record import Record
from ..otlp.views_pb2 import Value
from ..util import jsontext

_BASE64 = re.compile(r"(?<![\w+/\\-])[\w+/\\-]{200,}+={0,2}", re.ASCII)
_SHOWN_CHARACTERS = 24


class Change(NamedTuple):
    field: str
    # Empty for a field that is absent.
    before: list[str]
    after: list[str]


def changes(before: Record, after: Record) -> Iterator[Change]:
    old, new = fields_of(before), {} if after.dropped else fields_of(after)
    for key in old | new:
        if old.get(key) != new.get(key):
            yield Change(key, lines_of(old.get(key)), lines_of(new.get(key)))


def shorten_base64(text: str) -> str:
    """The checksum tells two that differ apart."""

    def short(run: re.Match[str]) -> str:
        return f"{run[0][:_SHOWN_CHARACTERS]}…({len(run[0]):,} characters, crc {zlib.crc32(run[0].encode()):08x})"

    return _BASE64.sub(short, text)


def fields_of(record: Record, prefix: str = "") -> dict[str, Value]:
    message = record.message
    fields = {f"{prefix}name": values.build(message.name)}
    if hasattr(message, "status"):
        fields["status"] = values.build(message.status.message)
    if hasattr(message, "body"):
        fields["body"] = message.body
    fields |= {prefix + key: record.value(key) for key in record.keys}
    for number, event in enumerate(record.events, 1):
        fields |= fields_of(event, f"event {number} ")
    return fields


def lines_of(held: Value | None) -> list[str]:
    if held is None:
        return []
    try:
        text = jsontext.dumps(parsed_or_text(values.read(held)))
        with suppress(msgspec.DecodeError):
            text = msgspec.json.format(text, indent=2)
    except RecursionError:
        return ["(nested too deep to show)"]
    return shorten_base64(text.decode()).split("\n")

"""What one log record says of a call, and how several of them make a span's messages."""

from operator import attrgetter

import msgspec

from ...genai import names
from ...genai.extraction.events import ROLE_OF
from ...genai.rules import finish_reasons
from ...otlp import values
from ...otlp.record import Record
from ...util import jsontext
from ...util.jsontext import Unreadable
from ...util.search import Markers

_NUMBERS = ("gen_ai.usage.", names.PROVIDER_COST_USD, names.UPSTREAM_COST_USD)
_EMPTY_LIST = values.encode([])
# A log record that says nothing of a call holds none of these.
MARKERS = Markers([*names.MESSAGE_ATTRIBUTES, *_NUMBERS])


class Content(msgspec.Struct, array_like=True):
    time: int
    # Whether the record is one message, and not all of a call's input or output.
    is_one_message: bool
    # By attribute: a JSON list.
    lists: dict[str, bytes]
    # By attribute: counts and costs, which some emitters have only in a log line.
    numbers: dict[str, int | float]


encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Content).decode


def content_of(record: Record) -> Content | None:
    lists = {}
    for key in filter(record.__contains__, names.MESSAGE_ATTRIBUTES):
        try:
            if (parsed := record.messages(key)) and type(parsed) is list:
                lists[key] = record.text(key) or jsontext.dumps(parsed)
        except Unreadable, RecursionError:
            continue
    numbers = {
        key: record.get(key)
        for key in record.keys
        if key.startswith(_NUMBERS) and values.type_of(record.value(key)) in (int, float)
    }
    return Content(record.logged_at, record.name in ROLE_OF, lists, numbers) if lists or numbers else None


def lacks(span: Record, key: str) -> bool:
    value = span.value(key)
    return (
        not values.type_of(value)
        or values.text_of(value) in (b"", b"[]")
        or value.SerializeToString() == _EMPTY_LIST
    )


def join(span: Record, contents: list[Content]) -> bool:
    """Fill the attributes that the span lacks, and return whether there were any. `contents` are as they came."""
    in_order, has_joined = sorted(contents, key=attrgetter("time")), False
    for key in names.MESSAGE_ATTRIBUTES:
        if lacks(span, key) and (entries := _entries(key, [each for each in in_order if key in each.lists])):
            text = b"[%b]" % b",".join(entries)
            if key == names.OUTPUT_MESSAGES:
                text = finish_reasons.fill(text, span.get(names.FINISH_REASONS))
            span.edit(key).string_value = text
            has_joined = True
    for key, number in (pair for each in in_order for pair in each.numbers.items()):
        if key not in span:
            span.set(key, number)
            has_joined = True
    return has_joined


def _entries(key: str, contents: list[Content]) -> list[bytes]:
    """The lists without their brackets. An emitter may write both forms, and may repeat a whole list."""
    texts = list(dict.fromkeys(each.lists[key] for each in contents if not each.is_one_message))
    if texts and key != names.OUTPUT_MESSAGES:
        texts = [max(texts, key=len)]
    return [text.strip()[1:-1] for text in texts or [each.lists[key] for each in contents]]

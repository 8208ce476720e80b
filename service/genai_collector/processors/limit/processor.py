"""Finds the values that are over a limit, has them fitted, and says on the span what was cut."""

import math
import re
from typing import Any

from ...config.limit import LimitSettings
from ...errors import ConfigError
from ...genai import names
from ...metrics import Counter
from ...otlp import values
from ...otlp.batch import Batch, Group
from ...otlp.item import Item
from ...otlp.signals import LOGS, TRACES
from ...otlp.views_pb2 import Span
from ...otlp.wire import delimited
from ..base import Context
from . import surplus
from .conversation import READABLE
from .cuts import Cuts
from .shrink import cut_text, fair_share
from .value import Value, length, parse

CUTS = Counter("genai_collector_limit_cuts_total", "Things removed or shortened.", "processor", "kind")
CUT_BYTES = Counter("genai_collector_limit_cut_bytes_total", "Bytes saved by cutting.", "processor")

NOTE = "genai_collector.cut"
SMALLEST_ATTRIBUTE_LIMIT = 64
SMALLEST_SPAN_LIMIT = 1024
# The most that the note's text takes, and that it does with its key.
_NOTE_TEXT_BYTES = 160
_NOTE_BYTES = 200
# The tag of an attribute's value, and also of a log record's body.
_VALUE_TAGS = {TRACES: rb"\x12", LOGS: rb"[\x12\x2a]"}

# The bytes saved, by attribute.
Saved = dict[str, int]
# An item, and what has been taken from it.
Job = tuple[Item, Cuts, Saved]


class _Place:
    """Where a value is: in an attribute, or in a log record's body."""

    __slots__ = ("attribute", "encoded", "item", "key")

    def __init__(self, item: Item, key: str, encoded: bytes, attribute: Any = None) -> None:
        self.item, self.key, self.encoded, self.attribute = item, key, encoded, attribute

    def open(self) -> Value:
        return Value(self.encoded, self._parsed, self.key in names.MESSAGE_ATTRIBUTES)

    def _parsed(self) -> Any:
        encoded = self.encoded
        is_shared = self.attribute is not None and self.item.encoded(self.key) == encoded
        return self.item.json(self.key) if is_shared else parse(encoded)

    def write(self, encoded: bytes, touched: Saved) -> None:
        if encoded == (before := self.encoded):
            return
        touched[self.key] = touched.get(self.key, 0) + len(before) - len(encoded)
        self.encoded = encoded
        if self.attribute is None:
            self.item.message.body = encoded
        else:
            self.item.replace(self.attribute, encoded)


def _places(item: Item, longer_than: int) -> list[_Place]:
    message, holders = item.message, [item]
    is_span = type(message) is Span
    if is_span and (message.events or message.links):
        holders += (*item.events, *map(Item, message.links))
    places = []
    for holder in holders:
        for attribute in holder.attributes:
            if len(encoded := attribute.value) > longer_than:
                places.append(_Place(holder, attribute.key, encoded, attribute))
    if not is_span and len(body := message.body) > longer_than:
        places.append(_Place(item, "body", body))
    return places


def _long_value(tag: bytes, limit: int) -> re.Pattern[bytes]:
    """Matches how a value above `limit` starts on the wire, which spares opening items that have none.

    A length is written seven bits to a byte, lowest first, with the top bit set in all but the last.
    """
    return re.compile(tag if limit < 0x80 else rb"%b[\x80-\xff][\x%02x-\xff]" % (tag, min(limit >> 7, 0x80)))


class Limit:
    def __init__(self, settings: LimitSettings, context: Context) -> None:
        self._name = context.name
        self._attribute_limit = settings.max_attribute_bytes
        self._span_limit = settings.max_span_bytes
        for key, limit, smallest in (
            ("max_attribute_bytes", self._attribute_limit, SMALLEST_ATTRIBUTE_LIMIT),
            ("max_span_bytes", self._span_limit, SMALLEST_SPAN_LIMIT),
        ):
            if limit is not None and limit < smallest:
                raise ConfigError(f"{key} is {limit}, and must be at least {smallest}")
        limits = [limit for limit in (self._attribute_limit, self._span_limit) if limit]
        if not limits:
            raise ConfigError("set max_attribute_bytes, max_span_bytes or both")
        self._always_fits = min(limits)
        self._long_values = {signal: _long_value(tag, min(limits)) for signal, tag in _VALUE_TAGS.items()}

    def process(self, batch: Batch) -> None:
        if batch.is_open or len(batch.payload.data) > self._always_fits:
            self._bound(
                [group.open(index) for group in batch.groups for index in self._suspects(batch, group)]
            )

    def _suspects(self, batch: Batch, group: Group) -> list[int]:
        always_fits, span_limit = self._always_fits, self._span_limit or math.inf
        find_long_value = self._long_values[batch.signal].search
        return [
            index
            for index, encoded in enumerate(group.current())
            # A long value cannot start near the end.
            if len(encoded) > span_limit or find_long_value(encoded, 0, len(encoded) - always_fits)
        ]

    def _bound(self, items: list[Item]) -> None:
        """Each step runs over all items before the next, which is faster than taking one through all."""
        jobs: list[Job] = [(item, Cuts(), {}) for item in items]
        if self._attribute_limit:
            _fit_values(jobs, self._attribute_limit)
        if self._span_limit:
            for item, cuts, touched in jobs:
                if item.message.ByteSize() + bool(touched) * _NOTE_BYTES > self._span_limit:
                    _fit_span(item, self._span_limit - _NOTE_BYTES, cuts, touched)
        for item, cuts, touched in jobs:
            if touched:
                self._note(item, cuts, list(touched), sum(touched.values()))

    def _note(self, item: Item, cuts: Cuts, keys: list[str], saved: int) -> None:
        CUT_BYTES.labels(self._name).value += max(saved, 0)
        note = f"bytes={saved}"
        for kind, count in vars(cuts).items():
            if count:
                CUTS.labels(self._name, kind).value += count
                note += f" {kind}={count}"
        note += f" from {', '.join(keys)}"
        # Another limit, here or upstream, may have left its own.
        if NOTE in item.keys:
            note += f"; {(values.text_of(item.encoded(NOTE)) or b'').decode()}"
            item.remove(NOTE)
        text = cut_text(note.encode(), min(self._always_fits, _NOTE_TEXT_BYTES))
        item.append(NOTE, delimited(values.STRING, text))
        item.fired.append("limit")


def _fit_values(jobs: list[Job], limit: int) -> None:
    found = [
        (place, place.open(), cuts, touched) for item, cuts, touched in jobs for place in _places(item, limit)
    ]
    for place, value, cuts, touched in found:
        if value.length > limit:
            place.write(value.fitted(limit, cuts), touched)


def _fit_span(item: Item, budget: int, cuts: Cuts, touched: Saved) -> None:
    message = item.message
    excess = message.ByteSize() - budget
    for place in sorted(_places(item, SMALLEST_ATTRIBUTE_LIMIT), key=lambda place: -len(place.encoded)):
        if excess <= 0:
            return
        before, value = len(place.encoded), place.open()
        place.write(value.without_media(value.length - excess, cuts), touched)
        excess -= before - len(place.encoded)
    if _excess_at(item, budget, READABLE) > 0:
        _shed(item, budget, cuts, touched)
    sizes = [length(place.encoded) for place in _places(item, SMALLEST_ATTRIBUTE_LIMIT)]
    cap = fair_share(sizes, budget - message.ByteSize() + sum(sizes))
    _fit_values([(item, cuts, touched)], max(cap, SMALLEST_ATTRIBUTE_LIMIT))


def _excess_at(item: Item, budget: int, cap: int) -> int:
    """By how much the span would be over budget with each value cut to `cap`."""
    saved = sum(max(length(place.encoded) - cap, 0) for place in _places(item, cap))
    excess: int = item.message.ByteSize() - saved - budget
    return excess


def _shed(item: Item, budget: int, cuts: Cuts, touched: Saved) -> None:
    """Make room when shortening values cannot: each step goes only as far as it must."""
    message, floor = item.message, SMALLEST_ATTRIBUTE_LIMIT
    for field, holder in (("name", message), ("message", getattr(message, "status", None))):
        if holder is not None and len(text := getattr(holder, field).encode()) > READABLE // 2:
            setattr(holder, field, cut_text(text, READABLE // 2).decode())
            touched["name" if holder is message else "status"] = len(text) - READABLE // 2
            cuts.texts += 1
    before = message.ByteSize()
    history = surplus.flattened_history(item)
    cuts.fields += surplus.drop_attributes(item, history, _excess_at(item, budget, READABLE), READABLE)
    for field in ("links", "events"):
        cuts.fields += surplus.drop_oldest(item, field, _excess_at(item, budget, floor), floor)
    cuts.fields += surplus.drop_attributes(
        item, surplus.least_needed(item), _excess_at(item, budget, floor), floor
    )
    if cuts.fields:
        touched["*"] = before - message.ByteSize()

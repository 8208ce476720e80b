"""Finds the values that are over a limit, has them fitted, and says on the span what was cut."""

from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, NamedTuple

from ...component.host import Host
from ...component.interfaces import Transform
from ...config.errors import ConfigError
from ...genai import names
from ...otlp import values
from ...otlp.batch import Batch
from ...otlp.record import Record
from ...otlp.views_pb2 import Span, Value
from ...telemetry.metrics import counter
from . import LimitSettings, surplus
from .conversation import READABLE
from .cuts import Cuts
from .fitter import Fitter
from .shrink import cut_text, fair_share

CUTS = counter("genai_collector_limit_cuts_total", "Things removed or shortened.", "processor", "kind")
CUT_BYTES = counter("genai_collector_limit_cut_bytes_total", "Bytes saved by cutting.", "processor")

NOTE = "genai_collector.cut"
SMALLEST_ATTRIBUTE_LIMIT = 64
SMALLEST_SPAN_LIMIT = 1024
# The most that the note's text takes, and that it does with its key.
_NOTE_TEXT_BYTES = 160
_NOTE_BYTES = 200

# The bytes saved, by attribute.
Saved = dict[str, int]


class _Place(NamedTuple):
    """An attribute's value, or a log record's body."""

    key: str
    value: Value
    length: int

    def shorten(
        self, how: Callable[[Fitter, int, Cuts], None], budget: int, cuts: Cuts, touched: Saved
    ) -> int:
        """Returns the bytes saved."""
        how(Fitter(self.value, self.key in names.MESSAGE_ATTRIBUTES), budget, cuts)
        if saved := self.length - values.length(self.value):
            touched[self.key] = touched.get(self.key, 0) + saved
        return saved


def _places(record: Record, longer_than: int) -> list[_Place]:
    message, attributes = record.message, record.attributes
    if type(message) is not Span:
        attributes = [*attributes, SimpleNamespace(key="body", value=message.body)]
    elif message.events or message.links:
        holders: list[Any] = [*message.events, *message.links]
        attributes = attributes + [each for holder in holders for each in holder.attributes]
    return [
        _Place(attribute.key, value, length)
        for attribute in attributes
        if (length := len((value := attribute.value).string_value) or value.ByteSize()) > longer_than
    ]


class Limit(Transform):
    def __init__(self, settings: LimitSettings, host: Host) -> None:
        self._cut_bytes, self._cuts_of = CUT_BYTES.labels(host.name), cache(partial(CUTS.labels, host.name))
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
        self._always_fits = self.opens_from = min(limits)

    def apply(self, batch: Batch) -> None:
        for record in batch.records_above(self._always_fits):
            self._bound(record, self._attribute_limit)

    def recheck(self, batch: Batch) -> None:
        """What a later processor adds, such as a cost, must not take a span past its limit."""
        for record in batch.opened() if self._span_limit else ():
            if record.has_changes and not record.dropped:
                self._bound(record, None)

    def _bound(self, record: Record, attribute_limit: int | None) -> None:
        cuts, touched = Cuts(), Saved()
        if attribute_limit:
            _fit_values(record, attribute_limit, cuts, touched)
        if self._span_limit and record.message.ByteSize() + bool(touched) * _NOTE_BYTES > self._span_limit:
            _fit_span(record, self._span_limit - _NOTE_BYTES, cuts, touched)
        if touched:
            self._note(record, cuts, list(touched), sum(touched.values()))

    def _note(self, record: Record, cuts: Cuts, keys: list[str], saved: int) -> None:
        self._cut_bytes.inc(max(saved, 0))
        note = f"bytes={saved}"
        for kind, count in vars(cuts).items():
            if count:
                self._cuts_of(kind).inc(count)
                note += f" {kind}={count}"
        note += f" from {', '.join(keys)}"
        # Another limit, here or upstream, may have left its own.
        if NOTE in record.keys:
            note += f"; {(record.text(NOTE) or b'').decode()}"
        record.edit(NOTE).string_value = cut_text(note.encode(), min(self._always_fits, _NOTE_TEXT_BYTES))
        record.fired.append("limit")


def _fit_values(record: Record, limit: int, cuts: Cuts, touched: Saved) -> None:
    for place in _places(record, limit):
        place.shorten(Fitter.fit, limit, cuts, touched)


def _fit_span(record: Record, budget: int, cuts: Cuts, touched: Saved) -> None:
    message = record.message
    excess = message.ByteSize() - budget
    for place in sorted(_places(record, SMALLEST_ATTRIBUTE_LIMIT), key=lambda place: -place.length):
        if excess <= 0:
            return
        excess -= place.shorten(Fitter.remove_media, place.length - excess, cuts, touched)
    if _excess_at(record, budget, READABLE) > 0:
        _shed(record, budget, cuts, touched)
    sizes = [place.length for place in _places(record, SMALLEST_ATTRIBUTE_LIMIT)]
    cap = fair_share(sizes, budget - message.ByteSize() + sum(sizes))
    _fit_values(record, max(cap, SMALLEST_ATTRIBUTE_LIMIT), cuts, touched)


def _excess_at(record: Record, budget: int, cap: int) -> int:
    """By how much the span would be over budget with each value cut to `cap`."""
    saved = sum(max(place.length - cap, 0) for place in _places(record, cap))
    excess: int = record.message.ByteSize() - saved - budget
    return excess


def _shed(record: Record, budget: int, cuts: Cuts, touched: Saved) -> None:
    """Make room when shortening values cannot: each step goes only as far as it must."""
    message, floor = record.message, SMALLEST_ATTRIBUTE_LIMIT
    for field, holder in (("name", message), ("message", getattr(message, "status", None))):
        if holder is not None and len(text := getattr(holder, field).encode()) > READABLE // 2:
            setattr(holder, field, cut_text(text, READABLE // 2).decode())
            touched["name" if holder is message else "status"] = len(text) - READABLE // 2
            cuts.texts += 1
    before = message.ByteSize()
    history = surplus.flattened_history(record)
    cuts.fields += surplus.drop_attributes(record, history, _excess_at(record, budget, READABLE), READABLE)
    for field in ("links", "events"):
        cuts.fields += surplus.drop_oldest(record, field, _excess_at(record, budget, floor), floor)
    cuts.fields += surplus.drop_attributes(
        record, surplus.least_needed(record), _excess_at(record, budget, floor), floor
    )
    if cuts.fields:
        touched["*"] = before - message.ByteSize()

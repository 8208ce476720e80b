"""Brings GenAI messages on spans, span events and log records to one shape."""

import collections

from ..config.normalize import NormalizeSettings
from ..genai import names
from ..genai.jsontext import Unreadable
from ..genai.rewriter import Rewriter
from ..metrics import Counter
from ..otlp import values
from ..otlp.batch import Batch
from ..otlp.item import Item
from ..otlp.signals import TRACES
from ..otlp.wire import delimited
from .base import Context

REWRITES = Counter("genai_collector_rewrites_total", "Changes made, by rule.", "processor", "rule")
UNREADABLE = Counter(
    "genai_collector_unreadable_attributes_total",
    "Message attributes forwarded as they came, by reason.",
    "processor",
    "reason",
)

_MARKERS = (b"gen_ai.",)
_MESSAGE_ATTRIBUTES = frozenset(names.MESSAGE_ATTRIBUTES)


class Normalize:
    def __init__(self, settings: NormalizeSettings, context: Context) -> None:
        self._name = context.name
        self._rewriter = Rewriter(settings.spelling, settings.strip_nulls)

    def process(self, batch: Batch) -> None:
        fired: list[str] = []
        for _, items in batch.containing(_MARKERS):
            for item in items:
                self._rewrite(item, item.fired)
                if batch.signal is TRACES and item.message.events:
                    for event in item.events:
                        self._rewrite(event, item.fired)
                fired += item.fired
        for rule, count in collections.Counter(fired).items():
            REWRITES.labels(self._name, rule).value += count

    def _rewrite(self, item: Item, fired: list[str]) -> None:
        for index, key in enumerate(item.keys):
            if key not in _MESSAGE_ATTRIBUTES:
                continue
            attribute = item.attributes[index]
            try:
                text = None if item.is_unwritten(key) else values.text_of(attribute.value)
                if text is None:
                    value = item.json(key)
                    if (rewritten := self._rewriter.value(key, value, fired)) is not value:
                        item.set_json(key, rewritten)
                elif (rewritten := self._rewriter.text(key, text, fired)) is not text:
                    item.replace(attribute, delimited(values.STRING, rewritten))
            except Unreadable as error:
                UNREADABLE.labels(self._name, error.reason).value += 1

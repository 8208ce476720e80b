"""Brings GenAI messages and attributes on spans, span events and log records to one shape."""

import collections
from typing import Any

from ..config.normalize import NormalizeSettings
from ..density import DENSE, PROTOBUF_MARKS, is_dense
from ..genai import jsontext, names, span_names
from ..genai.coercion import coerce
from ..genai.dialects import originals, translator
from ..genai.dialects.semconv import EVENT_NAMES
from ..genai.dialects.translator import OFFERED_TOOLS, Step, Translator
from ..genai.jsontext import Unreadable
from ..genai.rewriter import Rewriter
from ..genai.rules import FLAT_MESSAGE
from ..metrics import Counter
from ..otlp import values
from ..otlp import views_pb2 as views
from ..otlp.batch import Batch, Group
from ..otlp.item import Item
from ..otlp.signals import TRACES
from ..otlp.wire import delimited
from .base import Context
from .crowding import ITEM_TYPES, is_crowded
from .normalize_plan import Plan, Plans
from .normalize_source import ItemSource, event_name, remove
from .normalize_structured import StructuredRewriter
from .normalize_usual import normalize_usual

REWRITES = Counter("genai_collector_rewrites_total", "Changes made, by rule.", "processor", "rule")
UNREADABLE = Counter(
    "genai_collector_unreadable_attributes_total",
    "Message attributes forwarded as they came, by reason.",
    "processor",
    "reason",
)
CONVERSIONS = Counter(
    "genai_collector_dialect_conversions_total",
    "Spans and log records that a dialect changed.",
    "processor",
    "dialect",
)
FAILURES = Counter(
    "genai_collector_dialect_failures_total",
    "Attributes that a dialect could not read, by reason; `error` counts whole spans left unconverted.",
    "processor",
    "dialect",
    "reason",
)

COERCED = "type_coerced"
RENAMED = "span_renamed"

# Every span that there is something to do for holds one of these. Each costs a search of the request.
_STANDARD_MARKER = b"gen_ai."
_DIALECT_MARKERS = (b"ai.", b"llm.", b".span.kind")
# Where the average span is above this many bytes, most spans hold messages.
_LARGE_SPAN = 2500
# JSON with more values than this is rewritten a run at a time, or else left as it is.
_MAX_JSON_VALUES = 1 << 18


class Normalize:
    def __init__(self, settings: NormalizeSettings, context: Context) -> None:
        self._name = context.name
        self._settings = settings
        self._rewriter = Rewriter(settings.spelling, settings.strip_nulls)
        self._structured = StructuredRewriter(self._rewriter, settings.strip_nulls == "all")
        enabled = set(settings.dialects).difference(settings.exclude_dialects)
        self._translator = Translator(enabled, settings.mappings, self._rewriter, settings.remove_originals)
        self._plans = Plans(self._translator)
        markers = _DIALECT_MARKERS if enabled else (_STANDARD_MARKER,)
        own = [key.encode() for key in settings.mappings]
        self._markers = (*markers, *(key for key in own if not any(marker in key for marker in markers)))

    def process(self, batch: Batch) -> None:
        previous = jsontext.MAX_VALUES.set(_MAX_JSON_VALUES)
        try:
            self._process(batch)
        finally:
            jsontext.MAX_VALUES.reset(previous)

    def _process(self, batch: Batch) -> None:
        rules: list[str] = []
        payload = batch.payload
        takes_usual = batch.signal is TRACES and not self._settings.rename_spans
        if (
            takes_usual
            and not batch.is_open
            and len(payload.data) > _LARGE_SPAN * payload.items
            and not is_dense(payload.data, PROTOBUF_MARKS)
        ):
            self._process_whole(batch, rules)
        else:
            for group, indexes in batch.marked(self._markers):
                for index in indexes:
                    if len(group.encoded[index]) > DENSE and is_crowded(
                        ITEM_TYPES[batch.signal], group.encoded[index]
                    ):
                        UNREADABLE.labels(self._name, "too_large").value += 1
                    elif not (takes_usual and index not in group.opened and self._usual(group, index, rules)):
                        rules += self._normalize(group.open(index), group)
        for rule, count in collections.Counter(rules).items():
            REWRITES.labels(self._name, rule).value += count

    def _process_whole(self, batch: Batch, rules: list[str]) -> None:
        for position, indexes in self._all_usual(batch, rules).items():
            group = batch.groups[position]
            for index in indexes.intersection(group.marked(self._markers)):
                rules += self._normalize(group.open(index), group)

    def _all_usual(self, batch: Batch, rules: list[str]) -> dict[int, set[int]]:
        """One parse and one write for all spans, which is cheaper when few could be skipped. Returns the unfinished."""
        request = views.TextRequest.FromString(batch.payload.data)
        plans, rewriter = self._plans, self._rewriter
        fired_by_group: list[list[list[str]]] = []
        unfinished: dict[int, set[int]] = collections.defaultdict(set)
        for position, scope in enumerate(
            scope for resource in request.resources for scope in resource.scopes
        ):
            fired_by_group.append([[] for _ in range(len(scope.spans))])
            for index, (span, fired) in enumerate(zip(scope.spans[:], fired_by_group[-1], strict=True)):
                if not normalize_usual(span, plans, rewriter, fired):
                    unfinished[position].add(index)
                rules += fired
        if rules:
            batch.replace(request.SerializeToString(), fired_by_group)
        return unfinished

    def _usual(self, group: Group, index: int, rules: list[str]) -> bool:
        span = views.TextSpan.FromString(group.encoded[index])
        fired: list[str] = []
        is_finished = normalize_usual(span, self._plans, self._rewriter, fired)
        if fired:
            group.replace(index, span.SerializeToString(), fired)
            rules += fired
        return is_finished

    def _normalize(self, item: Item, group: Group) -> list[str]:
        is_traces = type(item.message) is views.Span
        fired: list[str] = []
        plan = self._plans[item.keys]
        if plan.mappings:
            plan = self._map(item, group, plan)
        self._apply_rules(item, plan, fired)
        steps = plan.dialects
        if not is_traces:
            if event_name(item) in EVENT_NAMES:
                steps += plan.events
        elif item.message.events:
            for event in item.events:
                self._apply_rules(event, self._plans[event.keys], fired)
            if not EVENT_NAMES.isdisjoint([event.message.name for event in item.events]):
                steps += plan.events
        if FLAT_MESSAGE in item.fired + fired and names.TOOL_DEFINITIONS not in plan.keys:
            steps += self._offered_tools(item, plan)
        if steps:
            self._translate(item, group, plan, steps)
            if self._settings.mappings:  # A mapping may start from what a dialect wrote.
                self._map(item, group, self._plans[item.keys])
        if is_traces and self._settings.rename_spans:
            _rename(item, fired)
        item.fired += fired
        return fired

    def _apply_rules(self, item: Item, plan: Plan, fired: list[str]) -> None:
        attributes = item.attributes
        if item.changed:
            item.flush()
        for index, key in plan.messages:
            attribute = attributes[index]
            try:
                text = values.text_of(attribute.value)
                if text is None:
                    encoded, applied = self._structured.rewrite(key, attribute.value)
                    if applied:
                        item.replace(attribute, encoded)
                        fired += applied
                elif (rewritten := self._rewriter.text(key, text, fired)) is not text:
                    item.replace(attribute, delimited(values.STRING, rewritten))
            except Unreadable as error:
                UNREADABLE.labels(self._name, error.reason).value += 1
        for index, tag, _ in plan.typed:
            if attributes[index].value[:1] != tag:
                _coerce(item, attributes[index], fired)

    @staticmethod
    def _offered_tools(item: Item, plan: Plan) -> tuple[Step, ...]:
        encoded = [item.attributes[index].value for index, _ in plan.messages]
        return (OFFERED_TOOLS,) if any(b"tools" in each or b"functions" in each for each in encoded) else ()

    def _map(self, item: Item, group: Group, plan: Plan) -> Plan:
        """Apply the user's mappings, and return the plan for the keys that result."""
        if plan.mappings:
            item.flush()
            self._translate(item, group, plan, plan.mappings)
        return self._plans[item.keys]

    def _translate(self, item: Item, group: Group, plan: Plan, steps: tuple[Step, ...]) -> None:
        source = ItemSource(item, group)
        reading = self._translator.reading(source, plan.keys)
        try:
            translator.run(steps, reading)
            changes = source.changes(reading.found)
            carried = originals.carried_over(reading) if reading.offers else {}
        except Exception:  # Whatever a converter trips over, the span goes on.
            FAILURES.labels(self._name, reading.dialect, "error").value += 1
            return
        for dialect, reason in reading.unreadable:
            FAILURES.labels(self._name, dialect, reason).value += 1
        for key, encoded in changes.items():
            item.set_encoded(key, encoded)
        if carried:
            remove(item, list(carried))
        for dialect in dict.fromkeys([*(reading.finders if changes else ()), *carried.values()]):
            item.fired.append(dialect)
            CONVERSIONS.labels(self._name, dialect).value += 1


def _coerce(item: Item, attribute: Any, fired: list[str]) -> None:
    try:
        value = coerce(attribute.key, values.decode(attribute.value))
    except RecursionError:
        return
    if value is not None:
        item.replace(attribute, values.encode(value))
        fired.append(COERCED)


def _rename(span: Item, fired: list[str]) -> None:
    operation = values.text_of(span.encoded(names.OPERATION_NAME))
    if operation and (naming := span_names.BY_OPERATION.get(operation.decode())):
        key, build = naming
        subject = values.text_of(span.encoded(key))
        if subject and (name := build(subject.decode())) != span.message.name:
            span.message.name = name
            span.changed = True
            fired.append(RENAMED)

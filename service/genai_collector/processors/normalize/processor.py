"""Brings GenAI messages and attributes on spans, span events and log records to one shape."""

from contextlib import suppress
from functools import cache, partial
from typing import Any

from ...component.host import Host
from ...component.interfaces import Transform
from ...genai import names, span_names, tokens
from ...genai.extraction import dialect_set, originals
from ...genai.extraction.dialect_set import OFFERED_TOOLS, DialectSet, Step
from ...genai.extraction.extraction import KEPT_AS, Origin
from ...genai.rules import finish_reasons, truncated
from ...genai.rules.coercion import as_count, coerce
from ...genai.rules.general import FLAT_MESSAGE
from ...genai.rules.rewriter import Rewriter
from ...otlp import values
from ...otlp.batch import Batch
from ...otlp.crowding import ITEM_TYPES, is_crowded
from ...otlp.record import Record
from ...otlp.signals import TRACES, Signal
from ...otlp.views_pb2 import ScopeHeader, Span, Value
from ...telemetry.metrics import counter
from ...util import jsontext
from ...util.caching import BoundedCache
from ...util.density import DENSE
from ...util.lockstep import Phases
from ...util.search import contains
from . import NormalizeSettings
from .messages import MessageRewriter
from .plan import Plan, Plans

REWRITES = counter("genai_collector_rewrites_total", "Changes made, by rule.", "processor", "rule")
UNREADABLE = counter(
    "genai_collector_unreadable_attributes_total",
    "Message attributes forwarded as they came, by reason.",
    "processor",
    "reason",
)
CONVERSIONS = counter(
    "genai_collector_dialect_conversions_total",
    "Spans and log records that a dialect changed.",
    "processor",
    "dialect",
)
FAILURES = counter(
    "genai_collector_dialect_failures_total",
    "Attributes that a dialect could not read, by reason; `error` counts whole spans left unconverted.",
    "processor",
    "dialect",
    "reason",
)

COERCED = "type_coerced"
MADE_STRICT = "made_strict"
RENAMED = "span_renamed"
TOKENS_COMPLETED = "tokens_completed"
TRUNCATION_REPAIRED = "truncation_repaired"
_NO_EVENTS: frozenset[str] = frozenset()

# JSON with more values than this is rewritten a run at a time, or else left as it is.
_MAX_JSON_VALUES = 1 << 18
_HOLD_JSON = frozenset(names.MESSAGE_ATTRIBUTES)
_has_field = Value.HasField


class Normalize(Transform):
    def __init__(self, settings: NormalizeSettings, host: Host) -> None:
        self._name = host.name
        self._settings = settings
        rewriter = Rewriter(settings.spelling, settings.strip_nulls, settings.split_tool_results)
        self._rewrite = MessageRewriter(
            rewriter, settings.strip_nulls == "all", self._count_unreadable
        ).rewrite
        enabled = set(settings.dialects).difference(settings.exclude_dialects)
        self._dialects = DialectSet(enabled, settings.mappings, rewriter, settings.remove_originals)
        self._plans = Plans(self._dialects)
        self._scopes = BoundedCache(self._scope_of, len, 1 << 20)
        self._rewrites_of = cache(partial(REWRITES.labels, host.name))
        self._conversions_of = cache(partial(CONVERSIONS.labels, host.name))
        # In the batch at work, a rule's name for each change, and a dialect's for each record that it changed.
        self._rules_fired: list[str] = []
        self._converted_by: list[str] = []

    def apply(self, batch: Batch) -> None:
        self._rules_fired.clear()
        self._converted_by.clear()
        previous = jsontext.MAX_VALUES.set(_MAX_JSON_VALUES)
        try:
            batch.edit_each(
                self._normalize,
                self._dialects.markers if batch.signal is TRACES else self._dialects.log_markers,
                partial(self._is_crowded, batch.signal),
            )
        finally:
            jsontext.MAX_VALUES.reset(previous)
        for rule in set(self._rules_fired):
            self._rewrites_of(rule).inc(self._rules_fired.count(rule))
        for dialect in set(self._converted_by):
            self._conversions_of(dialect).inc(self._converted_by.count(dialect))

    def _scope_of(self, header: bytes) -> str:
        return self._dialects.scope_of(
            ScopeHeader.FromString(header).content.name if len(header) < DENSE else ""
        )

    def _count_unreadable(self, reason: str) -> None:
        UNREADABLE.labels(self._name, reason).inc()

    def _is_crowded(self, signal: Signal, encoded: bytes) -> bool:
        if crowded := is_crowded(ITEM_TYPES[signal], encoded):
            self._count_unreadable("too_large")
        return crowded

    def _normalize(self, record: Record) -> Phases:
        """A record that needs no dialect is done in one phase."""
        plan, is_span = self._plans[record.keys], type(record.message) is Span
        if plan.mappings:
            yield from self._convert(record, plan, plan.mappings)
            plan = self._plans[record.keys]
        events = record.events if is_span and record.message.events else ()
        known_events = _NO_EVENTS
        if events or not is_span:
            held = [event.message.name for event in events] if is_span else [record.name]
            known_events = self._dialects.event_names.intersection(held)
        variant = (self._scopes[record.header.arrived], known_events)
        if (steps := plan.steps.get(variant)) is None:
            steps = plan.work_out_steps(variant)
        if steps:
            yield
        fired: list[str] = []
        self._apply_rules(record, plan, fired)
        for event in events:
            if event.keys:
                self._apply_rules(event, self._plans[event.keys], fired)
        if plan.lacks_tools and FLAT_MESSAGE in fired and _mentions_tools(record):
            steps += (OFFERED_TOOLS,)
        if steps:
            yield from self._convert(record, plan, steps)
            # A mapping may start from what a dialect wrote.
            if self._settings.mappings and (later := self._plans[record.keys]).mappings:
                yield from self._convert(record, later, later.mappings)
        has_token_parts = plan.has_token_parts or (steps and not tokens.PARTS.isdisjoint(record.keys))
        if has_token_parts and not self._dialects.is_empty:
            _correct_tokens(record, steps, fired)
        if is_span and self._settings.rename_spans:
            _rename(record, fired)
        if self._settings.strict_messages:
            _make_strict(record, fired)
        record.fired += fired
        self._rules_fired += fired

    def _apply_rules(self, record: Record, plan: Plan, fired: list[str]) -> None:
        attributes, already_fired = record.attributes, len(fired)
        if self._settings.repair_truncated:
            _repair_truncated(record, plan, fired)
        self._rewrite(record, plan.messages, fired)
        for place, field in plan.typed:
            if not _has_field(attributes[place].value, field):
                _coerce(record.keys[place], attributes[place].value, fired)
        if len(fired) > already_fired:
            record.changed = True

    def _convert(self, record: Record, plan: Plan, steps: tuple[Step, ...]) -> Phases:
        yield
        extraction = self._dialects.extraction(record, plan.keys)
        try:
            yield from dialect_set.run(steps, extraction)
            carried = originals.carried_over(extraction) if extraction.offers else {}
        except Exception:  # Whatever a dialect trips over, the span keeps what the rules did.
            FAILURES.labels(self._name, extraction.dialect, "error").inc()
            return
        for dialect, reason in extraction.unreadable:
            FAILURES.labels(self._name, dialect, reason).inc()
        changed = _write_all(record, extraction.to_write(), plan)
        dialects = extraction.contributors if changed else {}
        if carried:
            _remove(record, list(carried))
            dialects |= dict.fromkeys(carried.values())
        record.fired += dialects
        self._converted_by += dialects
        yield


def _correct_tokens(record: Record, steps: tuple[Step, ...], fired: list[str]) -> None:
    counts = {}
    for key in tokens.COUNTS.intersection(record.keys):
        value = record.value(key)
        counts[key] = value.int_value or (
            as_count(values.read(value)) if values.type_of(value) in (int, str) else None
        )
    is_beside = any(test(record) for step in steps if (test := step.dialect.counts_cache_beside))
    for key, count in tokens.corrected(counts, is_beside).items():
        record.set(KEPT_AS[key], record.get(key))
        record.set(key, count)
        fired.append(TOKENS_COMPLETED)


def _repair_truncated(record: Record, plan: Plan, fired: list[str]) -> None:
    repaired = []
    for index, key in plan.messages:
        value = record.attributes[index].value
        if whole := truncated.repair(value.string_value):
            value.string_value = whole
            repaired.append(key)
    if repaired:
        record.set(names.TRUNCATED, repaired)
        fired += [TRUNCATION_REPAIRED] * len(repaired)


def _make_strict(record: Record, fired: list[str]) -> None:
    for key in filter(record.__contains__, names.MESSAGE_ATTRIBUTES):
        value = record.value(key)
        with suppress(RecursionError):
            text = (
                jsontext.dumps(values.read(value)) if values.type_of(value) is list else values.text_of(value)
            )
            if text and key == names.OUTPUT_MESSAGES:
                text = finish_reasons.fill(text, record.get(names.FINISH_REASONS), default="")
            if text and text != value.string_value:
                record.edit(key).string_value = text
                fired.append(MADE_STRICT)


def _mentions_tools(record: Record) -> bool:
    held = b"".join(
        record.encoded(filter(record.__contains__, (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES)))
    )
    return bool(contains(held, b"tools") or contains(held, b"functions"))


def _write_all(record: Record, found: dict[str, Any], plan: Plan) -> bool:
    """Returns whether the record changed."""
    if not found:
        return False
    present = found.keys() & plan.keys.keys()
    added = [key for key in found if key not in present] if present else list(found)
    for key, value in zip(added, record.extend(added), strict=True):
        if key in _HOLD_JSON:
            value.string_value = jsontext.dumps(found[key])
        else:
            values.write(value, found[key])
    has_changed = bool(added)
    for key in present:
        value = record.value(key)
        before = value.SerializeToString()
        (values.write_json if key in _HOLD_JSON else values.write)(value, found[key])
        has_changed |= value.SerializeToString() != before
    record.changed |= has_changed
    return has_changed


def _remove(record: Record, origins: list[Origin]) -> None:
    record.remove(*(origin for origin in origins if isinstance(origin, str)))
    for position, key in (origin for origin in origins if not isinstance(origin, str)):
        event = record.events[position]
        if event.keys.count(key) == 1:
            event.remove(key)


def _coerce(key: str, value: Value, fired: list[str]) -> None:
    try:
        content = coerce(key, values.read(value))
    except RecursionError:
        return
    if content is not None:
        values.write(value, content)
        fired.append(COERCED)


def _rename(span: Record, fired: list[str]) -> None:
    operation = span.text(names.OPERATION_NAME)
    if operation and (naming := span_names.BY_OPERATION.get(operation.decode())):
        key, build = naming
        subject = span.text(key)
        if subject and (name := build(subject.decode())) != span.message.name:
            span.message.name = name
            span.changed = True
            fired.append(RENAMED)

"""The policies that hold once any one span of a trace meets a condition."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import compress
from operator import attrgetter
from typing import Any

from ...genai import names, recognition
from ...otlp import values
from ...otlp.outlines import Outlines
from ...otlp.record import STATUS_ERROR, Record
from ...otlp.views_pb2 import Value
from ...util.search import Markers
from . import settings
from .trace import Traces

# Given spans that have just come, and the traces that have not met it yet: the ids of traces that now do.
type Condition = Callable[[Outlines, Traces], Iterable[bytes]]

_STATUS_CODES = {"UNSET": 0, "OK": 1, "ERROR": STATUS_ERROR}
_SAMPLED_FLAG = 1


def _any_field(field: str, test: Callable[[Any], object]) -> Condition:
    return lambda spans, _: compress(spans.trace_ids, map(test, map(attrgetter(field), spans.messages)))


def _any_span(markers: Markers | None, test: Callable[[Record], bool]) -> Condition:
    """Only spans whose bytes hold a marker are opened."""

    def meeting(spans: Outlines, traces: Traces) -> set[bytes]:
        found = set()
        for number in spans.marked(markers):
            if (trace_id := spans.trace_ids[number]) in traces and trace_id not in found:
                with suppress(RecursionError):  # A value that is nested too deep to read meets nothing.
                    if test(spans.open(number)):
                        found.add(trace_id)
        return found

    return meeting


def _status_code(policy: settings.StatusCode) -> Condition:
    return _any_field("status.code", {_STATUS_CODES[name] for name in policy.status_codes}.__contains__)


def _latency(policy: settings.Latency) -> Condition:
    """As in the Go Collector, it is enough that the spans up to one of them are within the bounds."""

    def meeting(spans: Outlines, traces: Traces) -> Iterator[bytes]:
        extents = {trace_id: (trace.start, trace.end) for trace_id, trace in traces.items()}
        for trace_id, span in zip(spans.trace_ids, spans.messages, strict=True):
            if extent := extents.get(trace_id):
                start, end = extents[trace_id] = widened(*extent, span)
                elapsed = (end - start) // 10**6
                if policy.threshold_ms < elapsed <= (policy.upper_threshold_ms or elapsed):
                    yield trace_id

    return meeting


def widened(start: int, end: int, span: Any) -> tuple[int, int]:
    own_start = span.start_time_unix_nano
    return min(start or own_start, own_start), max(end, span.end_time_unix_nano)


def _attribute(key: str, test: Callable[[Value], bool]) -> Condition:
    """On a span or its resource. A value of another type counts as empty, zero or false, as in the Go Collector."""

    def has_it(record: Record) -> bool:
        return key in record and test(record.value(key))

    on_a_span = _any_span(Markers([key]), has_it)

    def meeting(spans: Outlines, traces: Traces) -> Iterator[bytes]:
        for scope, own in spans.by_scope():
            yield from spans.trace_ids[own] if has_it(scope.header.parent.record) else ()
        yield from on_a_span(spans, traces)

    return meeting


def _string_attribute(policy: settings.StringAttribute) -> Condition:
    if not policy.enabled_regex_matching:
        wanted = {value.encode() for value in policy.values if value}
        return _attribute(policy.key, lambda value: value.string_value in wanted)
    patterns = policy.patterns()
    return _attribute(
        policy.key,
        lambda value: (
            bool(text := value.string_value.decode()) and any(each.matches(text) for each in patterns)
        ),
    )


def _numeric_attribute(policy: settings.NumericAttribute) -> Condition:
    least, most = policy.min_value or -(1 << 63), policy.max_value or 1 << 63
    return _attribute(policy.key, lambda value: least <= value.int_value <= most)


def _boolean_attribute(policy: settings.BooleanAttribute) -> Condition:
    return _attribute(policy.key, lambda value: value.bool_value == policy.value)


def _trace_state(policy: settings.TraceState) -> Condition:
    wanted = {f"{policy.key}={value}" for value in policy.values if value}
    return _any_field("trace_state", lambda state: not wanted.isdisjoint(map(str.strip, state.split(","))))


def _ottl_condition(policy: settings.OttlCondition) -> Condition:
    from ...ottl.paths import Item

    programs = policy.programs()

    def meeting(spans: Outlines, traces: Traces) -> Iterator[bytes]:
        for program in programs:

            def test(span: Record, program: Any = program) -> bool:
                parts: list[Any] = span.events if program.context == "spanevent" else [None]
                return any(
                    program.matches(Item(spans.batch.metadata, span.header, span, part)) for part in parts
                )

            yield from _any_span(program.markers, test)(spans, traces)

    return meeting


def _finish_reason(policy: settings.FinishReason) -> Condition:
    wanted = {value.lower() for value in policy.values}

    def has_it(span: Record) -> bool:
        value = span.value(names.FINISH_REASONS)
        reasons = values.entries(value).values if value.HasField("array_value") else [value]
        return any(reason.string_value.decode().lower() in wanted for reason in reasons)

    return _any_span(Markers([names.FINISH_REASONS]), has_it)


def _is_failed_tool(span: Record) -> bool:
    operation = span.text(names.OPERATION_NAME)
    is_tool = operation == b"execute_tool" or (not operation and names.TOOL_NAME in span)
    return is_tool and span.has_failed


# By a policy's type: makes the condition from the policy's settings.
CONDITIONS: dict[str, Callable[[Any], Condition]] = {
    "status_code": _status_code,
    "latency": _latency,
    "string_attribute": _string_attribute,
    "numeric_attribute": _numeric_attribute,
    "boolean_attribute": _boolean_attribute,
    "trace_state": _trace_state,
    "trace_flags": lambda _: _any_field("flags", _SAMPLED_FLAG.__and__),
    "ottl_condition": _ottl_condition,
    "finish_reason": _finish_reason,
    "failed_tool": lambda _: _any_span(Markers(["execute_tool", names.TOOL_NAME]), _is_failed_tool),
    "genai": lambda _: _any_span(recognition.MARKERS, recognition.is_genai),
}

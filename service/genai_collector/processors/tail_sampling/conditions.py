"""The policies that hold once any one span of a trace meets a condition."""

from collections.abc import Callable, Iterator
from typing import Any

from ...genai import names, recognition
from ...otlp import values
from ...otlp.batch import Metadata
from ...otlp.outlines import Outlined
from ...otlp.record import STATUS_ERROR, Record
from ...otlp.views_pb2 import Value
from ...util.search import Markers
from . import settings
from .trace import Trace

# Given spans that have just come, the trace as it was before them, and their request's headers.
Condition = Callable[[list[Outlined], Trace, Metadata], bool]

_STATUS_CODES = {"UNSET": 0, "OK": 1, "ERROR": STATUS_ERROR}
_SAMPLED_FLAG = 1


def opened(spans: list[Outlined], markers: Markers | None) -> Iterator[Record]:
    """Those whose bytes hold a marker."""
    if not markers:
        return (scope.open(index) for scope, index, _ in spans)
    found = markers.among([scope.encoded[index] for scope, index, _ in spans])
    return (spans[place][0].open(spans[place][1]) for place in found)


def _any_record(markers: Markers, test: Callable[[Record], bool]) -> Condition:
    return lambda spans, *_: any(map(test, opened(spans, markers)))


def _status_code(policy: settings.StatusCode) -> Condition:
    codes = {_STATUS_CODES[name] for name in policy.status_codes}
    return lambda spans, *_: not codes.isdisjoint([span.status.code for _, _, span in spans])


def _latency(policy: settings.Latency) -> Condition:
    def holds(spans: list[Outlined], trace: Trace, _: Metadata) -> bool:
        start, end = trace.start, trace.end
        # As in the Go Collector, it is enough that the spans up to one of them are within the bounds.
        for *_ids, span in spans:
            start, end = (
                min(start or span.start_time_unix_nano, span.start_time_unix_nano),
                max(end, span.end_time_unix_nano),
            )
            elapsed = (end - start) // 10**6
            if policy.threshold_ms < elapsed <= (policy.upper_threshold_ms or elapsed):
                return True
        return False

    return holds


def _attribute(key: str, test: Callable[[Value], bool]) -> Condition:
    """On a span or its resource. A value of another type counts as empty, zero or false, as in the Go Collector."""
    markers = Markers([key])

    def has_it(record: Record) -> bool:
        return key in record and test(record.value(key))

    def holds(spans: list[Outlined], *_: Any) -> bool:
        resources = {scope.header.parent for scope, _, _ in spans}
        return any(has_it(each.record) for each in resources) or any(map(has_it, opened(spans, markers)))

    return holds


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
    return lambda spans, *_: any(
        member.strip() in wanted for _, _, span in spans for member in span.trace_state.split(",")
    )


def _ottl_condition(policy: settings.OttlCondition) -> Condition:
    from ...ottl.paths import Item

    programs = policy.programs()

    def holds(spans: list[Outlined], _: Trace, metadata: Metadata) -> bool:
        return any(
            program.matches(Item(metadata, span.header, span, event))
            for program in programs
            for span in opened(spans, program.markers)
            for event in (span.events if program.context == "spanevent" else [None])
        )

    return holds


def _finish_reason(policy: settings.FinishReason) -> Condition:
    wanted = {value.lower() for value in policy.values}

    def has_it(span: Record) -> bool:
        value = span.value(names.FINISH_REASONS)
        reasons = values.entries(value).values if value.HasField("array_value") else [value]
        return any(reason.string_value.decode().lower() in wanted for reason in reasons)

    return _any_record(Markers([names.FINISH_REASONS]), has_it)


def _is_failed_tool(span: Record) -> bool:
    operation = span.text(names.OPERATION_NAME)
    is_tool = operation == b"execute_tool" or (not operation and names.TOOL_NAME in span)
    return is_tool and (span.message.status.code == STATUS_ERROR or "error.type" in span)


# By a policy's type: makes the condition from the policy's settings.
CONDITIONS: dict[str, Callable[[Any], Condition]] = {
    "status_code": _status_code,
    "latency": _latency,
    "string_attribute": _string_attribute,
    "numeric_attribute": _numeric_attribute,
    "boolean_attribute": _boolean_attribute,
    "trace_state": _trace_state,
    "trace_flags": lambda _: lambda spans, *_: any(span.flags & _SAMPLED_FLAG for _, _, span in spans),
    "ottl_condition": _ottl_condition,
    "finish_reason": _finish_reason,
    "failed_tool": lambda _: _any_record(Markers(["execute_tool", names.TOOL_NAME]), _is_failed_tool),
    "genai": lambda _: _any_record(recognition.MARKERS, recognition.is_genai),
}

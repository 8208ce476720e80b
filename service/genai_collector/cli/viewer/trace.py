"""Puts a trace's spans and log records together as a tree, with its history restored."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from ...genai import names
from ...otlp.record import Record
from ...otlp.views_pb2 import Span
from ...processors.history import restoring
from ...processors.join_logs import content
from ...processors.usage.call import ModelCall, service_of
from .calls import Counting, Usage, error_of, models_of, times_of
from .messages import Message, Shown, as_text, messages_of


class Seen(NamedTuple):
    """A span or a log record, and what the collector did to it as far as that is known."""

    record: Record
    rules: list[str]
    before: Record | None = None
    # From a running service. Otherwise the viewer has applied the rules itself.
    is_live: bool = False

    @property
    def is_span(self) -> bool:
        return type(self.record.message) is Span


@dataclass
class Step:
    """A span, or the log records of a span that is missing."""

    seen: Seen
    # With its history restored and the content of its log records.
    whole: Record
    # Unix nanoseconds.
    start: int
    end: int
    error: str = ""
    log_lines: list[str] = field(default_factory=list)
    lacks_history: bool = False
    call: ModelCall | None = None
    usage: Usage = field(default_factory=Usage)
    # The parts that no earlier step has.
    new_messages: list[Message] = field(default_factory=list)
    depth: int = 0

    @property
    def span_id(self) -> str:
        span_id: bytes = self.seen.record.message.span_id
        return span_id.hex()

    @property
    def name(self) -> str:
        return self.seen.record.name if self.seen.is_span else "log records"

    @property
    def service(self) -> str:
        return service_of(self.seen.record)

    @property
    def model(self) -> str:
        return next(iter(models_of(self.whole)), "")

    @property
    def is_tool(self) -> bool:
        return self.whole.text(names.OPERATION_NAME) == b"execute_tool"

    def messages(self) -> list[Message]:
        return messages_of(self.whole)


class Trace:
    """It may be given its records in several lots, as they pass through a service."""

    def __init__(self, trace_id: str) -> None:
        self.trace_id = trace_id
        # Of the latest lot, parents before their children.
        self.steps: list[Step] = []
        # Of all lots.
        self.start = self.end = self.spans = self.errors = 0
        self.usage = Usage()
        self._shown, self._counting = Shown(), Counting()

    def add(self, records: Iterable[Seen]) -> Trace:
        steps = _steps(list(records))
        for step in sorted(steps, key=lambda step: step.start):
            step.call, step.usage, new = self._counting.add(step.whole)
            self.usage = self.usage.plus(new)
        # An agent's span repeats what its calls said, and they should be the ones to show it.
        for step in sorted(steps, key=lambda step: (not (step.call or step.is_tool), step.start)):
            step.new_messages = self._shown.new_among(step.messages())
        self.start = min(filter(None, [self.start, *(step.start for step in steps)]), default=0)
        self.end = max([self.end, *(step.end for step in steps)])
        self.spans += sum(step.seen.is_span for step in steps)
        self.errors += sum(bool(step.error) for step in steps)
        self.steps = list(_as_tree(steps))
        return self


def _steps(records: list[Seen]) -> list[Step]:
    logs: dict[bytes, list[Seen]] = defaultdict(list)
    carried: dict[tuple[str, str], list[restoring.Carried]] = defaultdict(list)
    for seen in records:
        if not seen.is_span:
            logs[seen.record.message.span_id].append(seen)
        for attribute, each in restoring.carried_by(seen.record).items() if seen.is_span else ():
            carried[seen.record.message.span_id.hex(), attribute].append(each)
    steps = []
    for seen in filter(lambda seen: seen.is_span, records):
        span = seen.record.message
        whole = Record(Span.FromString(seen.record.encode()), seen.record.header)
        step = Step(seen, whole, *times_of(whole), error_of(whole))
        step.lacks_history = not restoring.restore(whole, lambda *key: carried.get(key, ()))
        steps.append(_with_logs(step, logs.pop(span.span_id, [])))
    for span_id, own in logs.items():
        # Those that were written in no span belong to no common call.
        for group in [own] if span_id else [[each] for each in own]:
            message = group[0].record.message
            times = [times_of(each.record)[0] for each in group]
            blank = Span(
                trace_id=message.trace_id,
                span_id=span_id,
                attributes=[each for each in message.attributes if each.key not in names.MESSAGE_ATTRIBUTES],
            )
            steps.append(
                _with_logs(
                    Step(group[0], Record(blank, group[0].record.header), min(times), max(times)), group
                )
            )
    return steps


def _with_logs(step: Step, logs: list[Seen]) -> Step:
    contents = [(each.record, content.content_of(each.record)) for each in logs]
    content.join(step.whole, [found for _, found in contents if found])
    with suppress(RecursionError):
        step.log_lines = [
            " ".join(filter(None, [record.message.severity_text, record.name, as_text(record.body or "")]))
            for record, found in contents
            if not (found and found.lists)
        ]
    return step


def _as_tree(steps: list[Step]) -> Iterator[Step]:
    """Also for spans whose parents are missing or form a cycle."""
    in_order = sorted(steps, key=lambda step: step.start)
    children: dict[bytes, list[Step]] = defaultdict(list)
    for step in in_order:
        children[step.whole.message.parent_span_id].append(step)
    ids = {step.whole.message.span_id for step in steps} - {b""}
    placed: set[int] = set()
    for top in sorted(in_order, key=lambda step: step.whole.message.parent_span_id in ids):
        pending = [(top, 0)]
        while pending:
            step, depth = pending.pop()
            if id(step) not in placed:
                placed.add(id(step))
                step.depth = depth
                yield step
                own = children.pop(span_id, []) if (span_id := step.whole.message.span_id) else []
                pending += [(child, depth + 1) for child in reversed(own)]

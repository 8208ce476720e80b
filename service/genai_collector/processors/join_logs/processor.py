"""Notes what log records say of a call, and holds a span that lacks content until those have come."""

from collections import Counter, defaultdict
from functools import partial
from hashlib import blake2b

import msgspec

from ...component.host import Host
from ...genai import names, recognition
from ...otlp.batch import Batch, Payload, assemble
from ...otlp.crowding import ITEM_TYPES, is_crowded
from ...otlp.record import Record
from ...otlp.signals import TRACES
from ...telemetry.metrics import counter
from ..holding.stage import IDLE_TIMEOUT, TICK, HoldingStage
from ..usage.call import read_call
from . import JoinLogsSettings, content

SPANS = counter(
    "genai_collector_join_logs_spans_total",
    "Model calls that were `joined` with log records, or that waited and got `nothing`.",
    "processor",
    "result",
)

# Seconds after a call looks complete, for records of it that are in another request.
_STRAGGLERS = 1
# How long content is kept once its span has gone, in case the sender repeats the span.
_RETRY_WINDOW = 60


class _Call(msgspec.Struct, array_like=True):
    # When its span has to go. Zero while none is held.
    deadline: float = 0
    has_input: bool = False
    # Its output has come, or it failed.
    has_ended: bool = False


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(_Call).decode


class JoinLogs(HoldingStage):
    def __init__(self, settings: JoinLogsSettings, host: Host) -> None:
        super().__init__(settings, host)
        # The loop that releases it looks only now and then.
        self._max_wait = max(settings.max_wait - TICK, 0)
        self._joined, self._nothing = SPANS.labels(host.name, "joined"), SPANS.labels(host.name, "nothing")

    async def consume(self, batches: list[Batch]) -> None:
        passing = []
        while batches:
            batch = batches.pop(0)
            passing += await (self._take_spans if batch.signal is TRACES else self._take_logs)(batch)
        await self.pass_on(passing)

    async def _take_logs(self, batch: Batch) -> list[Batch]:
        by_call: dict[bytes, dict[bytes, content.Content]] = defaultdict(dict)
        repeats = Counter[bytes]()
        for record in batch.each(content.MARKERS, partial(is_crowded, ITEM_TYPES[batch.signal])):
            if (key := _key(record)) and (found := content.content_of(record)):
                # Two equal records in one request are both real. In another request, they are a retry.
                digest = blake2b(key + content.encode(found), digest_size=16).digest()
                repeats[digest] += 1
                by_call[key][b"%b%d" % (digest, repeats[digest])] = found
        for calls in self.in_groups(by_call):
            await self.spool.transact(partial(self._note, calls), may_refuse=True)
        return [Batch(batch.signal, batch.payload, batch.metadata)]

    def _note(self, calls: list[tuple[bytes, dict[bytes, content.Content]]]) -> None:
        for key, contents in calls:
            state = self.spool.state(key)
            call = _decode(state) if state else _Call()
            for name, found in contents.items():
                self.spool.set_note(key, name, content.encode(found))
                call.has_input |= names.INPUT_MESSAGES in found.lists
                call.has_ended |= names.OUTPUT_MESSAGES in found.lists
            self._wait(key, call, is_new=not state)

    def _wait(self, key: bytes, call: _Call, is_new: bool) -> None:
        now = self.spool.now
        due = call.deadline or now + IDLE_TIMEOUT
        if call.deadline and call.has_input and call.has_ended:
            due = min(due, now + _STRAGGLERS)
        self.spool.wait(key, due, _encode(call), is_new)

    async def _take_spans(self, batch: Batch) -> list[Batch]:
        by_call: dict[bytes, list[tuple[Record, bool]]] = defaultdict(list)
        for span in batch.records(recognition.MARKERS, partial(is_crowded, ITEM_TYPES[TRACES], depth=1)):
            if (key := _key(span)) and (call := read_call(span)) and call.operation != "embeddings":
                by_call[key].append((span, call.outcome != "ok"))
        for calls in self.in_groups(by_call):
            await self.spool.transact(partial(self._sort, batch, calls), may_refuse=True)
        rest = batch.close()
        return [Batch(TRACES, rest, batch.metadata)] if rest.items else []

    def _sort(self, batch: Batch, calls: list[tuple[bytes, list[tuple[Record, bool]]]]) -> None:
        """Take out of the batch the spans that wait, and those that log records add to."""
        spool, origin = self.spool, self.origin_of(batch)
        for key, spans in calls:
            state = spool.state(key)
            for span, has_failed in spans:
                waits = content.lacks(span, names.INPUT_MESSAGES) and content.lacks(
                    span, names.OUTPUT_MESSAGES
                )
                if not (waits or state):
                    continue
                payload = Payload(assemble([(span.header, [span.arrived])]), 1)
                call = _decode(state) if state else _Call()
                if waits:
                    self.hold(key, batch, origin, payload)
                    call.deadline, call.has_ended = (
                        call.deadline or spool.now + self._max_wait,
                        call.has_ended or has_failed,
                    )
                    self._wait(key, call, is_new=not state)
                    span.dropped, state = True, _encode(call)
                elif not call.deadline:
                    if joined := self._with_content(key, payload):
                        self._send(origin, joined)
                        span.dropped = True
                    spool.wait(key, spool.now + _RETRY_WINDOW, _encode(call), is_new=False)

    def _with_content(self, key: bytes, payload: Payload) -> Payload | None:
        batch = Batch(TRACES, payload)
        (span,) = batch.records()
        return batch.close() if content.join(span, list(map(content.decode, self.spool.notes(key)))) else None

    def _send(self, origin: bytes, joined: Payload) -> None:
        self.spool.counts[self._joined] += 1
        if (bounded := self.host.bound_content(joined)).items:
            self.spool.add_to_outbox(TRACES.name, origin, bounded)

    def on_due(self, key: bytes, state: bytes) -> None:
        spool, call = self.spool, _decode(state)
        if not call.deadline:
            return super().on_due(key, state)
        for piece in spool.held(key):
            if joined := self._with_content(key, piece.payload):
                self._send(piece.origin, joined)
            else:
                spool.counts[self._nothing] += 1
                spool.add_to_outbox(piece.signal, piece.origin, piece.payload)
        spool.discard(key)
        call.deadline = 0
        return spool.wait(key, spool.now + _RETRY_WINDOW, _encode(call), is_new=False)

    def on_stop(self, key: bytes, state: bytes) -> None:
        """The data folder may not outlive the service, and a span with no content is better than none."""
        if _decode(state).deadline:
            self.on_due(key, state)


def _key(record: Record) -> bytes:
    """The ids of a span, or of the span that a log record was written in. Empty if there are none."""
    ids: bytes = record.message.trace_id + record.message.span_id
    return ids if any(record.message.span_id) else b""

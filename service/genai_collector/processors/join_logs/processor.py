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
from ...storage.spool import notes, pieces, waiting
from ...storage.spool.pieces import Piece
from ...storage.spool.work import Work
from ...telemetry.metrics import counter
from ..holding.outbox import decode_origin
from ..holding.stage import IDLE_TIMEOUT, TICK, HoldingStage, States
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
    has_span: bool = False

    def due(self, now: float) -> float:
        if not self.deadline:
            return now + (_RETRY_WINDOW if self.has_span else IDLE_TIMEOUT)
        return min(self.deadline, now + _STRAGGLERS) if self.has_input and self.has_ended else self.deadline


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(_Call).decode


class JoinLogs(HoldingStage):
    def __init__(self, settings: JoinLogsSettings, host: Host) -> None:
        super().__init__(settings, host)
        # The loop that releases it looks only now and then.
        self._max_wait = max(settings.max_wait - TICK, 0)
        self._joined, self._nothing = SPANS.labels(host.name, "joined"), SPANS.labels(host.name, "nothing")

    async def take(self, batch: Batch) -> Payload:
        if batch.signal is not TRACES:
            if contents := _contents_by_call(batch):
                await self.spool.transact(partial(self._note, contents), may_refuse=True)
            return batch.payload
        spans = batch.records(recognition.MARKERS, partial(is_crowded, ITEM_TYPES[TRACES], depth=1))
        calls = [
            (key, span, call.outcome != "ok")
            for span in spans
            if (key := _key(span)) and (call := read_call(span)) and call.operation != "embeddings"
        ]
        if calls:
            await self.spool.transact(partial(self._sort, batch, calls), may_refuse=True)
        return batch.close()

    def _note(self, contents_by_call: dict[bytes, dict[bytes, content.Content]], work: Work) -> None:
        known = _calls(waiting.states(work, contents_by_call))
        calls = {key: known.get(key) or _Call() for key in contents_by_call}
        for key, contents in contents_by_call.items():
            for name, found in contents.items():
                notes.put(work, key, name, content.encode(found))
                calls[key].has_input |= names.INPUT_MESSAGES in found.lists
                calls[key].has_ended |= names.OUTPUT_MESSAGES in found.lists
        _wait(work, calls, new_keys=len(calls) - len(known))

    def _sort(self, batch: Batch, spans: list[tuple[bytes, Record, bool]], work: Work) -> None:
        """Take out of the batch the spans that wait, and those that log records add to."""
        known = _calls(waiting.states(work, [key for key, _, _ in spans]))
        calls = {}
        for key, span, has_failed in spans:
            waits = content.lacks(span, names.INPUT_MESSAGES) and content.lacks(span, names.OUTPUT_MESSAGES)
            if waits or key in known:
                piece = self.piece_of(batch, Payload(assemble([(span.header, [span.arrived])]), 1))
                call = calls[key] = known.get(key) or _Call()
                call.has_span = True
                if waits:
                    pieces.hold(work, key, piece)
                    call.deadline = call.deadline or work.now + self._max_wait
                    call.has_ended |= has_failed
                span.dropped = waits or self._send_joined(work, key, piece)
        _wait(work, calls, new_keys=len(calls.keys() - known.keys()))

    def _send_joined(self, work: Work, key: bytes, piece: Piece) -> bool:
        """False, and nothing is sent, if the log records add nothing to the span."""
        batch = Batch(TRACES, piece.payload)
        if not content.join(batch.records()[0], list(map(content.decode, notes.all_of(work, key)))):
            return False
        work.counts[self._joined] += 1
        if (bounded := self.host.bound_content(decode_origin(piece.origin)[0], batch.close())).items:
            pieces.add_to_outbox(work, piece._replace(payload=bounded))
        return True

    def on_due(self, work: Work, due: States) -> None:
        self.on_stop(work, due)
        super().on_due(work, {key: due[key] for key, call in _calls(due).items() if not call.deadline})

    def on_stop(self, work: Work, soon_due: States) -> None:
        """The data folder may not outlive the service, and a span with no content is better than none."""
        calls = {key: call for key, call in _calls(soon_due).items() if call.deadline}
        for key, call in calls.items():
            call.deadline = 0
            for piece in pieces.held(work, key):
                if not self._send_joined(work, key, piece):
                    work.counts[self._nothing] += 1
                    pieces.add_to_outbox(work, piece)
        pieces.discard(work, calls)
        _wait(work, calls, new_keys=0)


def _contents_by_call(batch: Batch) -> dict[bytes, dict[bytes, content.Content]]:
    """Each under a name that it has again if the request is repeated."""
    by_call: dict[bytes, dict[bytes, content.Content]] = defaultdict(dict)
    repeats = Counter[bytes]()
    for record in batch.each(content.MARKERS, partial(is_crowded, ITEM_TYPES[batch.signal])):
        if (key := _key(record)) and (found := content.content_of(record)):
            digest = blake2b(key + content.encode(found), digest_size=16).digest()
            repeats[digest] += 1  # Two equal records in one request are both real.
            by_call[key][b"%b%d" % (digest, repeats[digest])] = found
    return by_call


def _calls(states: States) -> dict[bytes, _Call]:
    return {key: _decode(state) for key, state in states.items()}


def _wait(work: Work, calls: dict[bytes, _Call], new_keys: int) -> None:
    waiting.put(work, [(key, call.due(work.now), _encode(call)) for key, call in calls.items()], new_keys)


def _key(record: Record) -> bytes:
    """The ids of a span, or of the span that a log record was written in. Empty if there are none."""
    ids: bytes = record.message.trace_id + record.message.span_id
    return ids if any(record.message.span_id) else b""

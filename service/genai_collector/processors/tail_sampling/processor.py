"""Holds each trace until its policies have an answer, and has its later spans and its log records follow that."""

from collections import Counter, defaultdict
from functools import cache, partial
from itertools import chain

from ...component.host import Host
from ...otlp.batch import Batch, Payload
from ...otlp.outlines import Outlines
from ...otlp.signals import TRACES
from ...storage.spool import decisions, notes, pieces, waiting
from ...storage.spool.work import Work
from ...telemetry.metrics import counter
from ..holding.outbox import decode_origin
from ..holding.stage import IDLE_TIMEOUT, HoldingStage, States
from . import TailSamplingSettings
from .policies import Policies, Verdict
from .trace import Trace, Traces, decode, encode, note_roots

BY_POLICY = counter(
    "otelcol_processor_tail_sampling_count_traces_sampled_total",
    "Decisions, by what each policy said: `sampled`, `not_sampled` or `dropped`.",
    "processor",
    "policy",
    "sampled",
    "decision",
)
DECISIONS = counter(
    "otelcol_processor_tail_sampling_global_count_traces_sampled_total",
    "Traces that were decided, by the outcome.",
    "processor",
    "sampled",
    "decision",
)
SAMPLED_OUT = counter(
    "genai_collector_sampled_out_items_total",
    "Spans and log records that were dropped with their trace.",
    "processor",
    "otel_signal",
)

_AFTER_ROOT = 2
# A decision is remembered for twice the idle timeout, and beyond that while it is among this many.
_DECISIONS = 1_000_000
_FORGOTTEN_AT_ONCE = 10_000
# A request with this many open traces is held whole, for this many seconds beyond `decision_wait`.
_MANY_TRACES = 8
_HELD_WHOLE = 15
_SPLIT_AT_ONCE = 8
_NO_TRACE = {b"": True, bytes(16): True}


class TailSampling(HoldingStage):
    def __init__(self, settings: TailSamplingSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._policies = Policies(settings, host.name)
        self._wait = settings.decision_wait
        self._after_root = settings.decision_wait_after_root_received or (None if self._wait else _AFTER_ROOT)
        sizes = settings.decision_cache
        self._remembered = max(_DECISIONS, sizes.sampled_cache_size + sizes.non_sampled_cache_size)
        self._by_policy, self._decisions, self._sampled_out = (
            cache(partial(metric.labels, host.name)) for metric in (BY_POLICY, DECISIONS, SAMPLED_OUT)
        )

    async def take(self, batch: Batch) -> Payload:
        records = Outlines(batch)
        kept = await self.spool.transact(partial(self._sort, records), may_refuse=True)
        return records.payload(records.of_traces(kept))

    def _sort(self, records: Outlines, work: Work) -> set[bytes]:
        """Hold the records of open traces, and return the ids of those whose records may pass."""
        counts = Counter(records.trace_ids)
        decided = decisions.look_up(work, counts, IDLE_TIMEOUT / 2) | _NO_TRACE
        if open_ids := [trace_id for trace_id in counts if trace_id not in decided]:
            known = self._traces(work, waiting.states(work, open_ids))
            traces = {each: known.get(each) or self._policies.new_trace(each) for each in open_ids}
            if records.batch.signal is TRACES:
                note_roots(records, traces, work.now)
                self._policies.observe(work, records, traces)
            verdicts = {
                each: verdict for each, trace in traces.items() if (verdict := self._policies.judge(trace))
            }
            decided |= self._decide(work, verdicts, known)
            held = self._hold(
                work, records, {each: traces[each] for each in open_ids if each not in verdicts}, counts
            )
            rows = [(each, self._due(trace, work.now), encode(trace)) for each, trace in held.items()]
            waiting.put(work, rows, new_keys=len(held.keys() - known.keys()))
        dropped = sum([counts[trace_id] for trace_id, keep in decided.items() if not keep])
        work.counts[self._sampled_out(records.batch.signal.name)] += dropped
        return {trace_id for trace_id, keep in decided.items() if keep}

    def _hold(self, work: Work, records: Outlines, traces: Traces, counts: Counter[bytes]) -> Traces:
        """Returns those of the traces for which the request is no repetition."""
        batch, requests = records.batch, self.spool.requests
        if len(traces) < _MANY_TRACES:
            return {
                each: trace
                for each, trace in traces.items()
                if pieces.hold(work, each, self.piece_of(batch, records.payload(records.of_traces({each}))))
            }
        items = sum(map(counts.__getitem__, traces))
        payload = (
            batch.payload if 2 * items > batch.payload.items else records.payload(records.of_traces(traces))
        )
        if (number := requests.hold(work, self.piece_of(batch, payload), items)) is None:
            return {}
        oldest = requests.oldest(work)
        for trace_id, trace in traces.items():
            if trace.requests and next(iter(trace.requests)) < oldest:
                trace.requests = {each: count for each, count in trace.requests.items() if each >= oldest}
            trace.requests[number] = counts[trace_id]
        return traces

    def _due(self, trace: Trace, now: float) -> float:
        due = trace.first_seen + self._wait if self._wait and trace.spans else now + IDLE_TIMEOUT
        return min(due, trace.root_seen + self._after_root) if trace.root_seen and self._after_root else due

    def _traces(self, work: Work, states: States) -> dict[bytes, Trace]:
        traces = dict(zip(states, map(decode, states.values()), strict=True))
        for trace_id, trace in traces.items():
            if trace.policies != self._policies.fingerprint:
                traces[trace_id] = self._observe_again(work, trace_id, trace)
        return traces

    def _observe_again(self, work: Work, trace_id: bytes, old: Trace) -> Trace:
        """For a trace that was held under other policies."""
        trace = self._policies.new_trace(trace_id)
        trace.first_seen, trace.root_seen, trace.resources = old.first_seen, old.root_seen, old.resources
        self.spool.requests.split(work, old.requests)
        notes.remove(work, [trace_id])
        for piece in pieces.held(work, trace_id):
            if piece.signal == TRACES.name:
                batch = Batch(TRACES, piece.payload, decode_origin(piece.origin)[1])
                self._policies.observe(work, Outlines(batch), {trace_id: trace})
        return trace

    def on_due(self, work: Work, due: States) -> None:
        traces = self._traces(work, due)
        # Log records alone are no trace to drop.
        self._let_go(work, {each: True for each, trace in traces.items() if not trace.spans}, traces)
        judged = {each: self._policies.judge(trace, work) for each, trace in traces.items() if trace.spans}
        self._decide(work, {each: verdict for each, verdict in judged.items() if verdict}, traces)

    def on_stop(self, work: Work, soon_due: States) -> None:
        """A trace that has ended is kept now if it would be. None is dropped: more of it may come after a restart."""
        traces = self._traces(work, soon_due)
        judged = {
            each: self._policies.judge(trace, work) for each, trace in traces.items() if trace.root_seen
        }
        self._decide(
            work, {each: verdict for each, verdict in judged.items() if verdict and verdict.keep}, traces
        )

    def _decide(self, work: Work, verdicts: dict[bytes, Verdict], held: Traces) -> dict[bytes, bool]:
        decided, policies = {each: verdict.keep for each, verdict in verdicts.items()}, self._policies
        decisions.record(work, decided)
        self._let_go(work, {each: decided[each] for each in decided.keys() & held.keys()}, held)
        if policies.totals:
            notes.remove(work, decided)
        for (keep, because), count in Counter(verdicts.values()).items():
            outcome = ("true", "sampled") if keep else ("false", "dropped" if because else "not_sampled")
            work.counts[self._decisions(*outcome)] += count
            for name in chain(policies.drops, policies.keeps):
                work.counts[
                    self._by_policy(name, *(outcome if name in because else ("false", "not_sampled")))
                ] += count
        return decided

    def _let_go(self, work: Work, decided: dict[bytes, bool], held: Traces) -> None:
        """Release or delete what is held of these traces."""
        if not decided:
            return
        kept_by_request: dict[int, set[bytes]] = defaultdict(set)
        dropped_by_request: dict[int, int] = defaultdict(int)
        for trace_id, keep in decided.items():
            for request, items in held[trace_id].requests.items():
                if keep:
                    kept_by_request[request].add(trace_id)
                else:
                    dropped_by_request[request] += items
        self.spool.requests.release(work, kept_by_request)
        pieces.release(work, [each for each, keep in decided.items() if keep])
        dropped = pieces.discard(work, [each for each, keep in decided.items() if not keep])
        for signal, items in (dropped + self.spool.requests.discard(work, dropped_by_request)).items():
            work.counts[self._sampled_out(signal)] += items
        waiting.remove(work, decided)

    def tidy(self, work: Work) -> bool:
        decisions.forget(work, self._remembered, 2 * IDLE_TIMEOUT, _FORGOTTEN_AT_ONCE)
        old = self.spool.requests.older_than(work, min(self._wait or 0, 60) + _HELD_WHOLE, _SPLIT_AT_ONCE)
        self.spool.requests.split(work, old)
        return len(old) == _SPLIT_AT_ONCE

"""Holds each trace until its policies have an answer, and has its later spans and its log records follow that."""

from functools import cache, partial
from itertools import chain

from ...component.host import Host
from ...otlp import outlines
from ...otlp.batch import Batch
from ...otlp.outlines import Outlined
from ...otlp.signals import TRACES
from ...telemetry.metrics import counter
from ..holding.outbox import decode_origin
from ..holding.stage import IDLE_TIMEOUT, HoldingStage
from . import TailSamplingSettings
from .policies import Policies
from .trace import Trace, decode, encode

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


class TailSampling(HoldingStage):
    def __init__(self, settings: TailSamplingSettings, host: Host) -> None:
        super().__init__(settings, host)
        self._policies = Policies(settings, host.name, self.spool)
        self._wait = settings.decision_wait
        self._after_root = settings.decision_wait_after_root_received or (None if self._wait else _AFTER_ROOT)
        sizes = settings.decision_cache
        self._remembered = max(_DECISIONS, sizes.sampled_cache_size + sizes.non_sampled_cache_size)
        self._by_policy, self._decisions, self._sampled_out = (
            cache(partial(metric.labels, host.name)) for metric in (BY_POLICY, DECISIONS, SAMPLED_OUT)
        )

    async def consume(self, batches: list[Batch]) -> None:
        passing = []
        while batches:
            batch = batches.pop(0)
            kept: list[Outlined] = []
            for traces in self.in_groups(outlines.by_trace(batch)):
                kept += await self.spool.transact(partial(self._sort, batch, traces), may_refuse=True)
            passing += self.subset(batch, kept)
        await self.pass_on(passing)

    def _sort(self, batch: Batch, traces: list[tuple[bytes, list[Outlined]]]) -> list[Outlined]:
        """Hold the records of open traces, and return those that may pass."""
        spool, origin, kept = self.spool, self.origin_of(batch), []
        for trace_id, records in traces:
            keep: bool | None
            if not any(trace_id):
                keep = True
            elif decision := spool.decision(trace_id):
                keep, recorded_at = decision
                if spool.now - recorded_at > IDLE_TIMEOUT / 2:
                    spool.record_decision(trace_id, keep)
            else:
                keep = self._add(trace_id, batch, origin, records)
            if keep:
                kept += records
            elif keep is not None:
                spool.counts[self._sampled_out(batch.signal.name)] += len(records)
        return kept

    def _add(self, trace_id: bytes, batch: Batch, origin: bytes, records: list[Outlined]) -> bool | None:
        """Whether to keep the records, or None if they are held."""
        spool, policies = self.spool, self._policies
        state = spool.state(trace_id)
        trace = self._trace(trace_id, state) if state else Trace(policies.fingerprint)
        if batch.signal is TRACES:
            trace.note_arrival(records, spool.now)
            policies.observe(trace_id, trace, records, batch.metadata)
        if verdict := policies.judge(trace_id, trace, is_final=False):
            self._decide(trace_id, *verdict, was_held=bool(state))
            return verdict[0]
        if self.hold(trace_id, batch, origin, outlines.payload_of(records)):
            spool.wait(trace_id, self._due(trace), encode(trace), is_new=not state)
        return None

    def _due(self, trace: Trace) -> float:
        due = trace.first_seen + self._wait if self._wait and trace.spans else self.spool.now + IDLE_TIMEOUT
        return min(due, trace.root_seen + self._after_root) if trace.root_seen and self._after_root else due

    def _trace(self, trace_id: bytes, state: bytes) -> Trace:
        trace, policies = decode(state), self._policies
        if trace.policies != policies.fingerprint:
            trace = Trace(policies.fingerprint, trace.first_seen, trace.root_seen, trace.resources)
            self.spool.delete_notes(trace_id)
            for piece in self.spool.held(trace_id):
                if piece.signal == TRACES.name:
                    spans = outlines.by_trace(Batch(TRACES, piece.payload))[trace_id]
                    policies.observe(trace_id, trace, spans, decode_origin(piece.origin)[1])
        return trace

    def on_due(self, key: bytes, state: bytes) -> None:
        trace = self._trace(key, state)
        if not trace.spans:  # Log records alone are no trace to drop.
            super().on_due(key, state)
        elif verdict := self._policies.judge(key, trace, is_final=True):
            self._decide(key, *verdict, was_held=True)

    def on_stop(self, key: bytes, state: bytes) -> None:
        """A trace that has ended is kept now if it would be. None is dropped: more of it may come after a restart."""
        trace = self._trace(key, state)
        verdict = trace.root_seen and self._policies.judge(key, trace, is_final=True)
        if verdict and verdict[0]:
            self._decide(key, *verdict, was_held=True)

    def _decide(self, trace_id: bytes, keep: bool, because: list[str], was_held: bool) -> None:
        spool, policies = self.spool, self._policies
        spool.record_decision(trace_id, keep)
        if policies.makes_notes:
            spool.delete_notes(trace_id)
        if was_held:
            spool.stop_waiting(trace_id)
            if keep:
                spool.release(trace_id)
            else:
                for signal, items in spool.discard(trace_id).items():
                    spool.counts[self._sampled_out(signal)] += items
        outcome = ("true", "sampled") if keep else ("false", "dropped" if because else "not_sampled")
        spool.counts[self._decisions(*outcome)] += 1
        for policy in chain(policies.drops, policies.keeps):
            spool.counts[
                self._by_policy(policy, *(outcome if policy in because else ("false", "not_sampled")))
            ] += 1

    def tidy(self) -> None:
        self.spool.forget_decisions(self._remembered, 2 * IDLE_TIMEOUT, _FORGOTTEN_AT_ONCE)

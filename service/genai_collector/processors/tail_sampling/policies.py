"""Turns policies into rules, which say of a trace yes, no, or not yet."""

import logging
from collections.abc import Callable
from typing import Any

from ...otlp.batch import Metadata
from ...otlp.outlines import Outlined
from ...storage.spool import Spool
from ...util.search import hash64
from . import TailSamplingSettings, settings
from .conditions import CONDITIONS, Condition
from .rates import TokenBucket
from .trace import Trace, encode

log = logging.getLogger(__name__)

# Given a trace's id, the trace, and whether its wait is over. None means that more spans could change the answer.
Rule = Callable[[bytes, Trace, bool], bool | None]

TOO_LARGE = "maximum_trace_size_bytes"
_FNV_START, _FNV_PRIME, _MAX_64 = 0xCBF29CE484222325, 0x100000001B3, (1 << 64) - 1


class Policies:
    def __init__(self, config: TailSamplingSettings, name: str, spool: Spool) -> None:
        self.fingerprint: int = hash64(encode(config.policies))
        self._name, self._spool, self._stops_at_first = name, spool, config.sample_on_first_match
        self._conditions: list[Condition] = []
        self._types: set[str] = set()
        rules = {each.name: (each.type, self._rule(each, each.name)) for each in config.policies}
        self.drops = {name: rule for name, (kind, rule) in rules.items() if kind == "drop"}
        self.keeps = {name: rule for name, (kind, rule) in rules.items() if kind != "drop"}
        if largest := config.maximum_trace_size_bytes:
            self.drops[TOO_LARGE] = _once(lambda trace: trace.size > largest)
        self._totals = None
        self.makes_notes = bool(self._types & {"cost", "tokens"})
        if self.makes_notes:
            from .totals import Totals

            self._totals = Totals(name, spool, needs_cost="cost" in self._types)

    def observe(self, trace_id: bytes, trace: Trace, spans: list[Outlined], metadata: Metadata) -> None:
        try:
            for number, condition in enumerate(self._conditions):
                if number not in trace.matched and condition(spans, trace, metadata):
                    trace.matched.add(number)
            if self._totals:
                self._totals.add(trace_id, trace, spans)
        except RecursionError:
            log.warning("%s: a span has a value that is nested too deep for a policy to read", self._name)
        trace.spans += len(spans)
        trace.size += sum([len(scope.encoded[index]) for scope, index, _ in spans])
        if "latency" in self._types:
            starts = [trace.start, *(span.start_time_unix_nano for _, _, span in spans)]
            trace.start = min(filter(None, starts), default=0)
            trace.end = max(trace.end, *(span.end_time_unix_nano for _, _, span in spans))

    def judge(self, trace_id: bytes, trace: Trace, is_final: bool) -> tuple[bool, list[str]] | None:
        """Whether to keep the trace, and the policies that keep it or that drop it. None if that is still open."""
        may_be_dropped = is_open = False
        for name, rule in self.drops.items():
            if answer := rule(trace_id, trace, is_final):
                return False, [name]
            may_be_dropped |= answer is None
        keepers = []
        for name, rule in self.keeps.items():
            answer = rule(trace_id, trace, is_final)
            is_open |= answer is None
            if answer:
                keepers.append(name)
                if self._stops_at_first:
                    break
        if keepers:
            return None if may_be_dropped else (True, keepers)
        return None if is_open else (False, [])

    def _rule(self, policy: settings.Policy, path: str) -> Rule:
        self._types.add(policy.type)
        own: Any = policy.settings
        members = [self._rule(each, f"{path}/{number}") for number, each in enumerate(policy.members)]
        match policy.type:
            case "always_sample":
                return lambda *_: True
            case "probabilistic":
                return _probabilistic(own)
            case "span_count":
                enough = _once(lambda trace: trace.spans >= own.min_spans)
                too_many = _once(lambda trace: trace.spans > own.max_spans)
                return _all([enough, _not(too_many)]) if own.max_spans else enough
            case "cost":
                return _once(lambda trace: round(trace.cost, 12) >= own.min_usd)
            case "tokens":
                return _once(lambda trace: trace.tokens >= own.min_tokens)
            case "rate_limiting":
                return self._limit(path, own.spans_per_second, own.burst_capacity, lambda trace: trace.spans)
            case "bytes_limiting":
                return self._limit(path, own.bytes_per_second, own.burst_capacity, lambda trace: trace.size)
            case "and" | "drop":
                return _all(members)
            case "not":
                return _not(members[0])
            case "composite":
                return self._composite(own, members, path)
        number = len(self._conditions)
        self._conditions.append(CONDITIONS[policy.type](own))
        rule = _once(lambda trace: number in trace.matched)
        return _not(rule) if getattr(own, "invert_match", False) else rule

    def _limit(self, path: str, per_second: float, burst: float, amount: Callable[[Trace], int]) -> Rule:
        bucket = TokenBucket(self._spool, path, per_second, burst if burst > 0 else 2 * per_second)
        return lambda _, trace, is_final: bucket.take(amount(trace)) if is_final else None

    def _composite(self, policy: settings.Composite, members: list[Rule], path: str) -> Rule:
        """The first member that holds keeps the trace, if its share of the rate has room."""
        percents = {each.policy: each.percent for each in policy.rate_allocation}
        shares = [percents.get(each.name) or 100 / len(members) for each in policy.composite_sub_policy]
        rates = [policy.max_total_spans_per_second * min(share, 100) / 100 for share in shares]
        limits = [
            self._limit(f"{path}/{number}/share", rate, rate, lambda trace: trace.spans)
            for number, rate in enumerate(rates)
        ]

        def rule(trace_id: bytes, trace: Trace, is_final: bool) -> bool | None:
            for member, limit in zip(members, limits, strict=True):
                if (answer := member(trace_id, trace, is_final)) is not False:
                    return answer and limit(trace_id, trace, is_final)
            return False

        return rule


def _once(holds: Callable[[Trace], bool]) -> Rule:
    """For what stays true once it is."""
    return lambda _, trace, is_final: holds(trace) or (False if is_final else None)


def _not(rule: Rule) -> Rule:
    return lambda *given: None if (answer := rule(*given)) is None else not answer


def _all(rules: list[Rule]) -> Rule:
    def rule(trace_id: bytes, trace: Trace, is_final: bool) -> bool | None:
        is_open = False
        for each in rules:
            if (answer := each(trace_id, trace, is_final)) is False:
                return False
            is_open |= answer is None
        return None if is_open else True

    return rule


def _probabilistic(policy: settings.Probabilistic) -> Rule:
    """The Go Collector's hash, so that both keep the same traces."""
    salted = _fnv1a(_FNV_START, (policy.hash_salt or "default-hash-seed").encode())
    threshold = int(policy.sampling_percentage / 100 * 2.0**64)
    return lambda trace_id, *_: _fnv1a(salted, trace_id) < threshold


def _fnv1a(hashed: int, data: bytes) -> int:
    for byte in data:
        hashed = (hashed ^ byte) * _FNV_PRIME & _MAX_64
    return hashed

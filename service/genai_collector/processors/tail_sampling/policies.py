"""Turns policies into rules, which say of a trace yes, no, or not yet."""

from collections import Counter
from collections.abc import Callable
from operator import attrgetter
from typing import Any, NamedTuple

from ...otlp.outlines import Outlines
from ...storage.spool.work import Work
from ...util.search import hash64
from . import TailSamplingSettings, settings
from .conditions import CONDITIONS, Condition, widened
from .rates import TokenBucket
from .trace import Trace, Traces, encode

# The work is given once the trace's wait is over. Until then, None means that more spans could change the answer.
type Rule = Callable[[Trace, Work | None], bool | None]

_FNV_START, _FNV_PRIME, _MAX_64 = 0xCBF29CE484222325, 0x100000001B3, (1 << 64) - 1
_MOST_REMEMBERED = 4096


class Verdict(NamedTuple):
    keep: bool
    # The policies that keep the trace, or the one that drops it.
    because: tuple[str, ...]


class Policies:
    def __init__(self, config: TailSamplingSettings, name: str) -> None:
        self.fingerprint: int = hash64(encode([config.policies, config.maximum_trace_size_bytes])) >> 32
        self._stops_at_first = config.sample_on_first_match
        # Each with its bit in `Trace.met`: tests of a trace's id, of spans, and of a trace's totals.
        self._id_tests: list[tuple[int, Callable[[bytes], bool]]] = []
        self._conditions: list[tuple[int, Condition]] = []
        self._thresholds: list[tuple[int, Callable[[Trace], bool]]] = []
        self._bits, self._types = 0, set[str]()
        rules = {each.name: (each.type, self._rule(each, each.name)) for each in config.policies}
        self.drops = {name: rule for name, (kind, rule) in rules.items() if kind == "drop"}
        self.keeps = {name: rule for name, (kind, rule) in rules.items() if kind != "drop"}
        if largest := config.maximum_trace_size_bytes:
            self.drops["maximum_trace_size_bytes"] = self._once(
                self._thresholds, lambda trace: trace.size > largest
            )
        self._needs_size = bool(largest) or "bytes_limiting" in self._types
        self._has_rates = bool(self._types & {"rate_limiting", "bytes_limiting", "composite"})
        self._verdicts: dict[tuple[int, bool], Verdict | None] = {}
        self.totals = None
        if self._types & {"cost", "tokens"}:
            from .totals import Totals

            self.totals = Totals(name, needs_cost="cost" in self._types)

    def new_trace(self, trace_id: bytes) -> Trace:
        return Trace(self.fingerprint, sum([bit for bit, test in self._id_tests if test(trace_id)]))

    def observe(self, work: Work, spans: Outlines, traces: Traces) -> None:
        for bit, condition in self._conditions:
            unmet = {trace_id: trace for trace_id, trace in traces.items() if not trace.met & bit}
            for trace_id in unmet.keys() & condition(spans, unmet):
                unmet[trace_id].met |= bit
        counts, has_latency = Counter(spans.trace_ids), "latency" in self._types
        for trace_id, trace in traces.items():
            trace.spans += counts[trace_id]
        for number in spans.of_traces(traces) if self._needs_size or has_latency else ():
            trace = traces[spans.trace_ids[number]]
            trace.size += len(spans.encoded[number])
            trace.start, trace.end = widened(trace.start, trace.end, spans.messages[number])
        if self.totals:
            self.totals.add(work, spans, traces)
        for bit, is_reached in self._thresholds:
            for trace in filter(is_reached, traces.values()):
                trace.met |= bit

    def judge(self, trace: Trace, final: Work | None = None) -> Verdict | None:
        """None while more spans could change it. Except for rates, it follows from the conditions that are met."""
        if final and self._has_rates:
            return self._judge(trace, final)
        if (key := (trace.met, final is None)) not in self._verdicts:
            if len(self._verdicts) > _MOST_REMEMBERED:
                self._verdicts.clear()
            self._verdicts[key] = self._judge(trace, final)
        return self._verdicts[key]

    def _judge(self, trace: Trace, final: Work | None) -> Verdict | None:
        may_be_dropped = is_open = False
        for name, rule in self.drops.items():
            if answer := rule(trace, final):
                return Verdict(False, (name,))
            may_be_dropped |= answer is None
        keepers = []
        for name, rule in self.keeps.items():
            answer = rule(trace, final)
            is_open |= answer is None
            if answer:
                keepers.append(name)
                if self._stops_at_first:
                    break
        if keepers:
            return None if may_be_dropped else Verdict(True, tuple(keepers))
        return None if is_open else Verdict(False, ())

    def _rule(self, policy: settings.Policy, path: str) -> Rule:
        self._types.add(policy.type)
        own: Any = policy.settings
        members = [self._rule(each, f"{path}/{number}") for number, each in enumerate(policy.members)]
        match policy.type:
            case "always_sample":
                return lambda *_: True
            case "probabilistic":
                bit = self._next_bit(self._id_tests, _is_sampled(own))
                return lambda trace, _: bool(trace.met & bit)
            case "span_count":
                enough = self._once(self._thresholds, lambda trace: trace.spans >= own.min_spans)
                too_many = self._once(self._thresholds, lambda trace: trace.spans > own.max_spans)
                return _all([enough, _not(too_many)]) if own.max_spans else enough
            case "cost":
                return self._once(self._thresholds, lambda trace: round(trace.cost, 12) >= own.min_usd)
            case "tokens":
                return self._once(self._thresholds, lambda trace: trace.tokens >= own.min_tokens)
            case "rate_limiting":
                return _limit(path, own.spans_per_second, own.burst_capacity, "spans")
            case "bytes_limiting":
                return _limit(path, own.bytes_per_second, own.burst_capacity, "size")
            case "and" | "drop":
                return _all(members)
            case "not":
                return _not(members[0])
            case "composite":
                return _composite(own, members, path)
        rule = self._once(self._conditions, CONDITIONS[policy.type](own))
        return _not(rule) if getattr(own, "invert_match", False) else rule

    def _next_bit(self, tests: list[tuple[int, Any]], test: Callable[..., Any]) -> int:
        bit, self._bits = 1 << self._bits, self._bits + 1
        tests.append((bit, test))
        return bit

    def _once(self, tests: list[tuple[int, Any]], test: Callable[..., Any]) -> Rule:
        """For what stays true once it is."""
        bit = self._next_bit(tests, test)
        return lambda trace, final: bool(trace.met & bit) or (False if final else None)


def _not(rule: Rule) -> Rule:
    return lambda trace, final: None if (answer := rule(trace, final)) is None else not answer


def _all(rules: list[Rule]) -> Rule:
    def rule(trace: Trace, final: Work | None) -> bool | None:
        is_open = False
        for each in rules:
            if (answer := each(trace, final)) is False:
                return False
            is_open |= answer is None
        return None if is_open else True

    return rule


def _limit(path: str, per_second: float, burst: float, total: str) -> Rule:
    bucket, amount = TokenBucket(path, per_second, burst if burst > 0 else 2 * per_second), attrgetter(total)
    return lambda trace, final: bucket.take(final, amount(trace)) if final else None


def _composite(policy: settings.Composite, members: list[Rule], path: str) -> Rule:
    """The first member that holds keeps the trace, if its share of the rate has room."""
    percents = {each.policy: each.percent for each in policy.rate_allocation}
    shares = [percents.get(each.name) or 100 / len(members) for each in policy.composite_sub_policy]
    rates = [policy.max_total_spans_per_second * min(share, 100) / 100 for share in shares]
    limits = [_limit(f"{path}/{number}/share", rate, rate, "spans") for number, rate in enumerate(rates)]

    def rule(trace: Trace, final: Work | None) -> bool | None:
        for member, limit in zip(members, limits, strict=True):
            if (answer := member(trace, final)) is not False:
                return answer and limit(trace, final)
        return False

    return rule


def _is_sampled(policy: settings.Probabilistic) -> Callable[[bytes], bool]:
    """By the Go Collector's hash, so that both keep the same traces."""
    salted = _fnv1a(_FNV_START, (policy.hash_salt or "default-hash-seed").encode())
    threshold = int(policy.sampling_percentage / 100 * 2.0**64)
    return lambda trace_id: _fnv1a(salted, trace_id) < threshold


def _fnv1a(hashed: int, data: bytes) -> int:
    for byte in data:
        hashed = (hashed ^ byte) * _FNV_PRIME & _MAX_64
    return hashed

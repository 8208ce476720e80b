"""`--sample 10` against the Go Collector's tail sampler, and the memory that held spans take."""

import functools
import random
from collections.abc import Iterator

from bench import shapes, subjects
from bench.destinations import Sink
from bench.load import Request
from bench.peers import ottl
from bench.report import Figure, Row, Table, at_least, at_most, new_row
from bench.service import running
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

_PERCENT = 10
_ERROR_SHARE = 0.01
_POLICIES = [
    {"name": "errors", "type": "status_code", "status_code": {"status_codes": ["ERROR"]}},
    {"name": "sample", "type": "probabilistic", "probabilistic": {"sampling_percentage": _PERCENT}},
]
_HELD_SPANS = 1_000_000


def _is_sampled(trace_id: bytes) -> bool:
    hashed = functools.reduce(
        lambda sum, byte: (sum ^ byte) * 0x100000001B3 % 2**64,
        b"default-hash-seed" + trace_id,
        0xCBF29CE484222325,
    )
    return hashed < _PERCENT / 100 * 2**64


def _in_traces(shape: str, count: int, longest: int, has_roots: bool = True) -> Iterator[Request]:
    """Traces of up to `longest` spans. Each two requests share their traces, whose spans are interleaved."""
    rng, messages = random.Random(0), shapes.messages(shape, count)
    for pair in zip(messages, messages, strict=False):
        spans = [span for message in pair for span in message.resource_spans[0].scope_spans[0].spans]
        places, dropped = rng.sample(range(len(spans)), len(spans)), [0, 0]
        while places:
            size, trace_id, has_error = (
                rng.randint(1, longest),
                rng.randbytes(16),
                rng.random() < _ERROR_SHARE,
            )
            own, places = sorted(places[:size]), places[size:]
            for place in own:
                spans[place].trace_id = trace_id
                dropped[2 * place // len(spans)] += not (has_error or _is_sampled(trace_id))
            spans[rng.choice(own)].status.code = 2 * has_error
            if has_roots:
                spans[own[-1]].parent_span_id = b""
        for message, lost in zip(pair, dropped, strict=True):
            yield Request(message.SerializeToString(), len(spans) // 2, dropped=lost)


def _cost(plan: Plan) -> Table:
    ours = subjects.ours(f"--sample={_PERCENT}")
    # It waits no longer than we do. At its best, it rewrites only what it keeps.
    sampler = {"tail_sampling": {"decision_wait": "2s", "num_traces": 200_000, "policies": _POLICIES}}
    rewrite = {"transform": ottl.parsing()}
    peers = [
        subjects.collector("Collector, sampling first", processors=sampler | rewrite | {"batch": {}}),
        subjects.collector("Collector, rewriting first", processors=rewrite | sampler | {"batch": {}}),
    ]
    rows: list[Row] = []
    for longest in (19, 3):
        workload = functools.cache(lambda count, longest=longest: list(_in_traces("mixed", count, longest)))
        outcomes = run_interleaved(
            {each.name: Trial(each, workload, 100, settle=3.5) for each in (ours, *peers)}, plan
        )
        for peer in peers:
            with new_row(rows, {"Spans a trace": str((longest + 1) // 2), "Peer": peer.name}) as row:
                mine, theirs = outcomes[ours.name], outcomes[peer.name]
                row["Theirs"], row["Ours"] = (each.figure(items_per_cpu_second) for each in (theirs, mine))
                row["Ratio"] = ratio = mine.ratio(theirs, items_per_cpu_second)
                row["Must"], row["Aim"] = at_least(ratio, 1), at_least(ratio, 2)
    return Table("Mixed traffic in whole traces, sampled: spans received per CPU-second", rows)


def _memory(plan: Plan) -> Table:
    rows: list[Row] = []
    count = plan.scaled(_HELD_SPANS // shapes.SHAPES["plain"].spans_per_request + 1)
    with (
        new_row(rows, {}) as row,
        Sink().running() as sink,
        running(subjects.ours("--sample=0"), sink) as service,
        service.sender() as sender,
    ):
        held = 0
        for request in _in_traces("plain", count + count % 2, 19, has_roots=False):
            sender.send(request)
            held += request.items
        row["Spans sent"] = f"{held:,}"
        row["On disk"] = Figure.of(
            [sum(each.stat().st_size for each in service.wiring.data_dir.glob("held/**/*")) / 1e6], " MB"
        )
        row["Peak memory"] = peak = Figure.of([service.process.peak_memory() / 1e6], " MB")
        row["At most"] = at_most(peak, 200)
    return Table("Holding traces that have not ended", rows)


def run(plan: Plan) -> Iterator[Table]:
    yield _cost(plan)
    yield _memory(plan)

"""What the other paths cost, against protobuf chat spans over HTTP."""

import time
from collections.abc import Iterator

from bench import subjects, workloads
from bench.destinations import Sink
from bench.report import FAILURES, Row, Table, at_most, new_row
from bench.service import running
from bench.trials import (
    Outcome,
    Plan,
    Sample,
    Trial,
    await_delivery,
    cpu_per_byte,
    cpu_per_item,
    items_per_cpu_second,
    run_interleaved,
)
from bench.workloads import converted

_CHAT = workloads.shape("chat")
_REFERENCE = "chat, protobuf"
_PLAIN = "plain spans"
_WORST_COST = 5


def _same_content() -> dict[str, Trial]:
    ours = subjects.ours()
    return {
        _REFERENCE: Trial(ours, _CHAT),
        "already canonical": Trial(ours, workloads.shape("clean")),
        "gzip in": Trial(ours, converted(_CHAT, workloads.gzipped)),
        "zstd in": Trial(ours, converted(_CHAT, workloads.zstd_compressed)),
        "zstd out": Trial(ours, _CHAT, compression="zstd"),
        "OTLP/JSON out": Trial(ours, _CHAT, export_protocol="http/json"),
        "file exporter": Trial(subjects.OURS_TO_FILE, _CHAT),
        "log records": Trial(ours, converted(_CHAT, workloads.as_logs)),
        "OTLP/JSON in": Trial(ours, converted(_CHAT, workloads.as_json), 12),
        "structured attributes": Trial(ours, converted(_CHAT, workloads.structured), 12),
        "structured log records": Trial(ours, converted(_CHAT, workloads.structured, workloads.as_logs), 12),
    }


def _ten_times_the_size() -> dict[str, Trial]:
    ours, large = subjects.ours(), workloads.shape("chat", times_the_spans=10)
    return {
        "640 spans a request": Trial(ours, large, 4),
        "640 spans a request, OTLP/JSON in": Trial(ours, converted(large, workloads.as_json), 2),
        "1 MB spans": Trial(ours, workloads.shape("long"), 12),
    }


def _plain_spans() -> dict[str, Trial]:
    ours, plain = subjects.ours(), workloads.shape("plain")
    return {
        _PLAIN: Trial(ours, plain, 100),
        f"{_PLAIN}, OTLP/JSON in": Trial(ours, converted(plain, workloads.as_json), 12),
        f"{_PLAIN}, OTLP/JSON out": Trial(ours, plain, 20, export_protocol="http/json"),
    }


def _outage(plan: Plan) -> tuple[Sample, Sample]:
    """Accepting spans while the backend is down, then delivering them when it is back."""
    warm_up, requests, *_ = plan.batches(_CHAT, 40)
    items, early = (sum(request.items for request in requests), sum(request.items for request in warm_up))
    sink = Sink()
    with running(subjects.ours(), sink) as service, service.sender() as sender:
        sender.send_all(warm_up)
        marks = [(service.process.cpu_seconds(), time.perf_counter())]
        sender.send_all(requests)
        marks.append((service.process.cpu_seconds(), time.perf_counter()))
        with sink.running():
            await_delivery(service, sink, early + items)
            marks.append((service.process.cpu_seconds(), time.perf_counter()))
    (cpu_0, wall_0), (cpu_1, wall_1), (cpu_2, wall_2) = marks
    return Sample(items, cpu_1 - cpu_0, wall_1 - wall_0), Sample(
        early + items, cpu_2 - cpu_1, wall_2 - wall_1
    )


def _outage_outcomes(plan: Plan) -> dict[str, Outcome]:
    storing, draining = Outcome(), Outcome()
    try:
        for _ in range(plan.rounds):
            stored, drained = _outage(plan)
            storing.samples.append(stored)
            draining.samples.append(drained)
    except FAILURES as error:
        storing.error = draining.error = str(error)
    return {"backend down (spans accepted)": storing, "backlog draining": draining}


def run(plan: Plan) -> Iterator[Table]:
    outcomes = run_interleaved(_same_content() | _ten_times_the_size(), plan) | _outage_outcomes(plan)
    outcomes |= run_interleaved(_plain_spans(), plan)
    rows: list[Row] = []
    for path, outcome in outcomes.items():
        by_size = path == "1 MB spans"
        reference = outcomes[_PLAIN if path.startswith(_PLAIN) else _REFERENCE]
        with new_row(rows, {"Path": f"{path} (cost per byte)" if by_size else path}) as row:
            row["Spans per CPU-second"] = outcome.figure(items_per_cpu_second)
            cost = outcome.ratio(reference, cpu_per_byte if by_size else cpu_per_item)
            row["Cost"], row["At most"] = cost, at_most(cost, _WORST_COST)
    yield Table("Other paths, against the same spans as protobuf over HTTP with gzip out", rows)

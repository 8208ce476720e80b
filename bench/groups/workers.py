"""Wall-clock throughput with one worker and with two. The sender and the sink share the same cores."""

from collections.abc import Iterator

from bench import subjects, workloads
from bench.report import Row, Table, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, items_per_second, run_interleaved

_SENDERS = {"http": "HTTP, 8 connections", "grpc": "gRPC, 1 connection"}


def run(plan: Plan) -> Iterator[Table]:
    chat = workloads.shape("chat")
    trials = {
        (transport, workers): Trial(subjects.ours(f"--workers={workers}"), chat, 100, transport, in_flight=8)
        for transport in _SENDERS
        for workers in (1, 2)
    }
    outcomes = run_interleaved(trials, plan)
    rows: list[Row] = []
    for (transport, workers), outcome in outcomes.items():
        with new_row(rows, {"Sender": _SENDERS[transport], "Workers": str(workers)}) as row:
            row["Spans a second"] = outcome.figure(items_per_second)
            row["Against one worker"] = outcome.ratio(outcomes[transport, 1], items_per_second)
            row["Cores used"] = outcome.figure(lambda sample: sample.cpu_seconds / sample.wall_seconds)
            row["Spans per CPU-second"] = outcome.figure(items_per_cpu_second)
    yield Table("Workers, on chat with gzip out", rows)

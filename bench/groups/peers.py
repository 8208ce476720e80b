"""Cost per span against the Go Collector at its best, and Rotel."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from bench import peers, subjects, workloads
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved


class Match(NamedTuple):
    shape: str
    peer: subjects.Subject
    compression: str
    least: float | None = None


_MATCHES = (
    Match("loop", subjects.COLLECTOR_OTTL, "gzip", 10),
    Match("loop", subjects.COLLECTOR_OTTL, "zstd", 10),
    Match("chat", subjects.COLLECTOR_OTTL, "gzip", 5),
    Match("chat", subjects.COLLECTOR_OTTL, "zstd", 5),
    Match("chat", subjects.COLLECTOR_REGEX, "gzip"),
    Match("chat", subjects.COLLECTOR_FORWARDING, "gzip"),
    Match("chat", subjects.COLLECTOR_FORWARDING, "zstd"),
    Match("chat", subjects.COLLECTOR_FORWARDING, "none"),
    Match("chat", subjects.ROTEL, "gzip"),
    Match("agent", subjects.COLLECTOR_OTTL, "gzip", 5),
    Match("mixed", subjects.COLLECTOR_OTTL, "gzip", 3),
    Match("plain", subjects.COLLECTOR_FORWARDING, "none", 1),
    Match("single", subjects.COLLECTOR_OTTL, "gzip", 1),
    Match("single", subjects.COLLECTOR_OTTL_BATCHING, "gzip"),
)


def _rows(shape: str, matches: list[Match], transport: str, plan: Plan) -> list[Row]:
    trials = {
        (subject.name, match.compression): Trial(
            subject, workloads.shape(shape), workloads.REQUESTS_PER_ROUND[shape], transport, match.compression
        )
        for match in matches
        for subject in (subjects.ours(), match.peer)
    }
    outcomes = run_interleaved(trials, plan)
    rows: list[Row] = []
    for match in matches:
        mine, theirs = (outcomes[name, match.compression] for name in (subjects.OURS, match.peer.name))
        labels: Row = {"Shape": shape, "Over": transport, "Out": match.compression, "Peer": match.peer.name}
        with new_row(rows, labels) as row:
            row["Theirs"] = theirs.figure(items_per_cpu_second)
            row["Ours"] = mine.figure(items_per_cpu_second)
            row["Ratio"] = ratio = mine.ratio(theirs, items_per_cpu_second)
            if match.least:
                row["At least"] = at_least(ratio, match.least)
            row["Bytes a span, theirs / ours"] = (
                f"{theirs.bytes_sent_per_item()} / {mine.bytes_sent_per_item()}"
            )
    return rows


def run(plan: Plan) -> Iterator[Table]:
    possible = [match for match in _MATCHES if match.peer.installed]
    if len(possible) < len(_MATCHES):
        print(f"Some peers are missing. {peers.HOW_TO_INSTALL}\n")
    rows: list[Row] = []
    for shape, group in itertools.groupby(possible, lambda match: match.shape):
        matches = list(group)
        rows += _rows(shape, matches, "http", plan)
        rows += _rows(shape, [match for match in matches if match.compression != "zstd"], "grpc", plan)
    yield Table("Spans delivered per CPU-second, against peers", rows)

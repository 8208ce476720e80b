"""Cost per span against the Go Collector, Rotel and the obvious Python service."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from bench import peers, subjects, workloads
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

TITLE = "Spans delivered per CPU-second, against peers"


class Match(NamedTuple):
    shape: str
    peer: subjects.Subject
    compression: str
    must_and_aim: tuple[float, float] | None = None


_MATCHES = (
    Match("chat", subjects.COLLECTOR_OTTL, "gzip", (5, 10)),
    Match("chat", subjects.COLLECTOR_OTTL, "none", (5, 10)),
    Match("chat", subjects.COLLECTOR_REGEX, "gzip"),
    Match("chat", subjects.COLLECTOR_FORWARDING, "gzip", (2, 3)),
    Match("chat", subjects.COLLECTOR_FORWARDING, "none"),
    Match("chat", subjects.ROTEL, "gzip", (2, 3)),
    Match("chat", subjects.BASELINE, "none", (3, 5)),
    Match("agent", subjects.COLLECTOR_OTTL, "gzip", (5, 10)),
    Match("agent", subjects.BASELINE, "none", (3, 5)),
    Match("mixed", subjects.COLLECTOR_OTTL, "gzip", (3, 5)),
    Match("mixed", subjects.BASELINE, "none", (3, 5)),
    Match("plain", subjects.COLLECTOR_FORWARDING, "none", (1, 2)),
    Match("single", subjects.COLLECTOR_OTTL, "gzip", (1, 2)),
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
            if match.must_and_aim:
                row["Must"], row["Aim"] = (at_least(ratio, bound) for bound in match.must_and_aim)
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
        for transport in ("http", "grpc"):
            rows += _rows(shape, matches, transport, plan)
    yield Table(TITLE, rows)

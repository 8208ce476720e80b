"""What the delivery guarantee costs while the destination is healthy."""

from collections.abc import Iterator

from bench import subjects, workloads
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

_SIDES = {"With": subjects.ours(), "Without": subjects.OURS_UNGUARDED}


def run(plan: Plan) -> Iterator[Table]:
    rows: list[Row] = []
    for shape, per_round in (("chat", 40), ("single", 400)):
        trials = {side: Trial(subject, workloads.shape(shape), per_round) for side, subject in _SIDES.items()}
        outcomes = run_interleaved(trials, plan)
        with new_row(rows, {"Shape": shape}) as row:
            row.update({side: outcome.figure(items_per_cpu_second) for side, outcome in outcomes.items()})
            row["Speed"] = speed = outcomes["With"].ratio(outcomes["Without"], items_per_cpu_second)
            row["At least"] = at_least(speed, 0.9)
    yield Table("The delivery guarantee on the healthy path, in spans per CPU-second", rows)

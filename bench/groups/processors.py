"""How much of the chat speed the optional processors keep."""

from collections.abc import Iterator

from bench import subjects, workloads
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

_EACH = ("--redact", "--max-attribute-bytes=4096", "--usage")
_LEAST_SPEED = dict.fromkeys(_EACH, 1 / 2) | {" ".join(_EACH): 1 / 3}


def run(plan: Plan) -> Iterator[Table]:
    chat = workloads.shape("chat")
    trials = {options: Trial(subjects.ours(*options.split()), chat) for options in ("", *_LEAST_SPEED)}
    outcomes = run_interleaved(trials, plan)
    rows: list[Row] = []
    for options, outcome in outcomes.items():
        with new_row(rows, {"Options": f"`{options}`" if options else "none"}) as row:
            row["Spans per CPU-second"] = outcome.figure(items_per_cpu_second)
            if options:
                row["Speed"] = speed = outcome.ratio(outcomes[""], items_per_cpu_second)
                row["At least"] = at_least(speed, _LEAST_SPEED[options])
    yield Table("Processors, on chat over HTTP with gzip out", rows)

"""The bytes that `--history new` leaves of a long trace, and what it costs."""

import json
import operator
import subprocess
from collections.abc import Iterator

from bench import shapes, subjects, workloads
from bench.report import Row, Table, at_most, new_row
from bench.trials import Plan, Sample, Trial, items_per_cpu_second, run_interleaved

_CALLS = 40


def _share_sent(sample: Sample) -> float:
    return sample.bytes_out / sample.bytes_in


def run(plan: Plan) -> Iterator[Table]:
    rows: list[Row] = []
    for shape in ("40 calls", "40 calls in OpenInference"):
        trials = {
            history: Trial(
                subjects.ours(f"--history={history}"),
                workloads.shape(shape),
                _CALLS,
                compression="none",
                in_flight=1,
            )
            for history in ("all", "new")
        }
        outcomes = run_interleaved(trials, Plan(plan.rounds))
        with new_row(rows, {"Trace": shape}) as row:
            for history, outcome in outcomes.items():
                row[f"Bytes out for each byte in, `{history}`"] = share = outcome.figure(_share_sent)
            row["At most"] = at_most(share, 0.1)
            row["Speed kept"] = outcomes["new"].ratio(outcomes["all"], items_per_cpu_second)
            row["Restored"] = _restored(shape)
    yield Table("Sending history once, with no compression", rows)


def _restored(shape: str) -> str:
    """How many spans have the same standard attributes after the round trip as without it."""

    def normalize(data: bytes, *options: str) -> bytes:
        command = [*subjects.OUR_COMMAND, "normalize", *options]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    def messages(lines: bytes) -> list[list[object]]:
        groups = [group for line in lines.splitlines() for group in json.loads(line)["resourceSpans"]]
        spans = [span for group in groups for span in group["scopeSpans"][0]["spans"]]
        return [
            [each for each in span["attributes"] if each["key"] in shapes.MESSAGE_ATTRIBUTES]
            for span in spans
        ]

    trace = b"".join(shapes.requests(shape, _CALLS))
    whole, restored = normalize(trace), normalize(normalize(trace, "--history=new"), "--restore-history")
    return f"{sum(map(operator.eq, messages(whole), messages(restored), strict=True))} of {_CALLS}"

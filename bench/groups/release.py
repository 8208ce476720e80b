"""This checkout against the last release, which is taken from the git history."""

import dataclasses
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import subjects, workloads
from bench.captures import captured
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

RELEASE = "8513f4a"
_ALL_PROCESSORS = ("--redact", "--max-attribute-bytes=4096", "--usage")
_SLOWEST_DIALECTS = {
    "OpenInference": "openinference-openai-0.*",
    "LiteLLM": "litellm-*",
    "OpenLLMetry": "openllmetry-*-0.40.*",
}
_LEAST_SPEED = {
    "loop in OpenInference": 2,
    "loop, `--redact --usage`": 2,
    **dict.fromkeys(_SLOWEST_DIALECTS, 1.5),
}


def _trials() -> dict[str, Trial]:
    ours, chat = subjects.ours(), workloads.shape("chat")
    shapes = {
        f"{shape}, {transport}": Trial(ours, workloads.shape(shape), per_round, transport)
        for shape, per_round in workloads.REQUESTS_PER_ROUND.items()
        for transport in ("http", "grpc")
    }
    return shapes | {
        "single, 32 senders": Trial(ours, workloads.shape("single"), 400, in_flight=32),
        "chat, structured": Trial(ours, workloads.converted(chat, workloads.structured), 15),
        "chat, as OTLP/JSON": Trial(ours, workloads.converted(chat, workloads.as_json), 20),
        "chat, as log records": Trial(ours, workloads.converted(chat, workloads.as_logs)),
        **{f"chat, `{option}`": Trial(subjects.ours(option), chat) for option in _ALL_PROCESSORS},
        "mixed, `--redact`": Trial(subjects.ours("--redact"), workloads.shape("mixed"), 30),
        "chat, all three": Trial(subjects.ours(*_ALL_PROCESSORS), chat),
        "loop in OpenInference": Trial(ours, workloads.shape("loop in OpenInference"), 20),
        "loop, `--redact --usage`": Trial(subjects.ours("--redact", "--usage"), workloads.shape("loop"), 200),
        **{
            name: Trial(ours, captured(pattern, "traces"), 10, check_rewritten=False)
            for name, pattern in _SLOWEST_DIALECTS.items()
        },
    }


def _from_source(subject: subjects.Subject, source: Path) -> subjects.Subject:
    return dataclasses.replace(
        subject, command=lambda wiring: ["env", f"PYTHONPATH={source}", *subject.command(wiring)]
    )


def run(plan: Plan) -> Iterator[Table]:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", RELEASE, "service"], capture_output=True, check=True)
        subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
        for name, trial in _trials().items():
            released = dataclasses.replace(
                trial, subject=_from_source(trial.subject, Path(folder, "service"))
            )
            outcomes = run_interleaved({"Released": released, "Now": trial}, plan)
            with new_row(rows, {"Traffic": name}) as row:
                row.update({side: each.figure(items_per_cpu_second) for side, each in outcomes.items()})
                row["Speed"] = speed = outcomes["Now"].ratio(outcomes["Released"], items_per_cpu_second)
                row["At least"] = at_least(speed, _LEAST_SPEED.get(name, 0.9))
    yield Table(f"Items delivered per CPU-second, against the release at {RELEASE}", rows)

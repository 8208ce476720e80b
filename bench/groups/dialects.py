"""What each emitter's dialect costs, and what spans in no dialect pay for the dialects."""

from collections.abc import Iterator

from bench import subjects, workloads
from bench.captures import captured
from bench.report import Row, Table, at_most, new_row
from bench.trials import Plan, Trial, cpu_per_byte, cpu_per_item, items_per_cpu_second, run_interleaved

_FAMILIES = {
    "OpenTelemetry, on spans": ("otel-*-span", "traces"),
    "OpenTelemetry, on log records": ("otel-*-event", "logs"),
    "OpenTelemetry legacy events": ("otel-*-legacy", "logs"),
    "Pydantic AI": ("pydantic-ai-*", "traces"),
    "Logfire": ("logfire-6.3.0", "traces"),
    "Logfire v1": ("logfire-*-v1", "traces"),
    "OpenInference": ("openinference-*", "traces"),
    "OpenLLMetry 0.40": ("openllmetry-*-0.40.*", "traces"),
    "OpenLLMetry 0.62": ("openllmetry-*-0.62.*", "traces"),
    "OpenLIT": ("openlit-*", "traces"),
    "Vercel AI 5 and 6": ("vercel-ai-[56].*", "traces"),
    "Vercel AI 7": ("vercel-ai-7.0.185", "traces"),
    "LiteLLM": ("litellm-*", "traces"),
    "Strands": ("strands-*", "traces"),
    "Google ADK": ("google-adk-*", "traces"),
    "Anthropic SDK": ("anthropic-sdk-*", "traces"),
}


def _families(plan: Plan) -> Table:
    # The captures repeat themselves more than chat does, so compression would flatter them.
    # Their tool arguments also hold the word "reasoning", which has to stay.
    trials = {"chat": Trial(subjects.ours(), workloads.shape("chat"), compression="none")} | {
        family: Trial(subjects.ours(), captured(*source), 10, compression="none", check_rewritten=False)
        for family, source in _FAMILIES.items()
    }
    outcomes = run_interleaved(trials, plan)
    rows: list[Row] = []
    for family, outcome in outcomes.items():
        with new_row(rows, {"Emitter": family}) as row:
            row["Spans or records per CPU-second"] = outcome.figure(items_per_cpu_second)
            row["MB per CPU-second"] = outcome.figure(lambda sample: 1e-6 / cpu_per_byte(sample))
            row["Cost per span"] = outcome.ratio(outcomes["chat"], cpu_per_item)
            row["Cost per byte"] = outcome.ratio(outcomes["chat"], cpu_per_byte)
    return Table("Dialects, against chat, with no compression", rows)


def _overhead(plan: Plan) -> Table:
    settings = {"on": {}, "off": {"dialects": []}}
    rows: list[Row] = []
    for shape, per_round in (("chat", 40), ("plain", 100)):
        trials = {
            state: Trial(
                subjects.ours_configured(processors={"normalize": setting}),
                workloads.shape(shape),
                per_round,
                compression="none",
            )
            for state, setting in settings.items()
        }
        outcomes = run_interleaved(trials, plan)
        with new_row(rows, {"Shape": shape}) as row:
            for state, outcome in outcomes.items():
                row[f"Dialects {state}"] = outcome.figure(items_per_cpu_second)
            row["Cost"] = cost = outcomes["on"].ratio(outcomes["off"], cpu_per_item)
            row["At most"] = at_most(cost, 1.1)
    return Table("Spans in no dialect, per CPU-second", rows)


def run(plan: Plan) -> Iterator[Table]:
    yield _families(plan)
    yield _overhead(plan)

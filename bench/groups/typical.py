"""A config as teams have it: a filter, two attribute edits, a resource edit, and the rewrite."""

from collections.abc import Iterator

from bench import subjects, workloads
from bench.peers import ottl
from bench.report import Row, Table, at_least, new_row
from bench.trials import Plan, Trial, items_per_cpu_second, run_interleaved

_PROCESSORS = {
    "filter": {"traces": {"span": ['attributes["http.route"] == "/healthz"']}},
    "attributes": {
        "actions": [
            {"key": "team", "value": "search", "action": "upsert"},
            {"key": "http.request.header.authorization", "action": "delete"},
        ]
    },
    "resource": {
        "attributes": [{"key": "deployment.environment.name", "value": "production", "action": "upsert"}]
    },
}
_LEAST_SPEED = {"mixed": 3, "plain": 1}


def run(plan: Plan) -> Iterator[Table]:
    ours = subjects.ours_configured(processors=_PROCESSORS | {"normalize": {}})
    theirs = subjects.collector("Collector", processors=_PROCESSORS | {"transform": ottl.parsing()})
    rows: list[Row] = []
    for shape, least in _LEAST_SPEED.items():
        workload = workloads.shape(shape)
        outcomes = run_interleaved({each.name: Trial(each, workload) for each in (ours, theirs)}, plan)
        with new_row(rows, {"Shape": shape}) as row:
            for name, outcome in outcomes.items():
                row[name] = outcome.figure(items_per_cpu_second)
            row["Ratio"] = ratio = outcomes[ours.name].ratio(outcomes[theirs.name], items_per_cpu_second)
            row["At least"] = at_least(ratio, least)
    yield Table("A typical config, in spans per CPU-second", rows)

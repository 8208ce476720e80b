"""The same generated policies and traces through the real Go Collector's tail sampler and through ours.

With RECORD=1, its answers are written where `make test` compares with them.
"""

import json
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import pytest

from bench import peers
from bench.process import Process, free_ports, listening
from tests.holding import cases
from tests.support import otlp
from tests.support.net import eventually

RECORDED = Path(__file__).parents[1] / "data/tail_sampling.json"
TOGETHER = 60
DECISIONS = "otelcol_processor_tail_sampling_global_count_traces_sampled_total"


def config_of(seeds, port, backend):
    """One receiver feeds a pipeline for each case, whose exporter names the case in a header."""
    config = {"receivers": {"otlp": {"protocols": {"http": {"endpoint": f"127.0.0.1:{port}"}}}}}
    config["processors"] = {
        f"tail_sampling/{seed}": {"decision_wait": "15s", "policies": cases.policies(seed)} for seed in seeds
    }
    config["exporters"] = {
        f"otlp_http/{seed}": {"endpoint": backend.http_url, "headers": {"seed": str(seed)}} for seed in seeds
    }
    pipelines = {
        f"traces/{seed}": {
            "receivers": ["otlp"],
            "processors": [f"tail_sampling/{seed}"],
            "exporters": [f"otlp_http/{seed}"],
        }
        for seed in seeds
    }
    return config | {"service": {"pipelines": pipelines, "telemetry": {"metrics": {"level": "none"}}}}


def kept_by_seed(backend):
    kept = defaultdict(set)
    for request in backend.accepted[:]:
        kept[int(request.headers["seed"])].update(
            int(span.name) for span in otlp.items_of("traces", request.data)
        )
    return kept


@pytest.mark.parametrize("first", range(0, 300, TOGETHER))
def test_the_same_spans_are_kept(first, start_backend, start_collector, tmp_path):
    seeds, go_backend, our_backend = range(first, first + TOGETHER), start_backend(), start_backend()
    go_port, our_port = free_ports(2)
    (tmp_path / "otelcol.yaml").write_text(json.dumps(config_of(seeds, go_port, go_backend)))
    process = Process([str(peers.COLLECTOR), f"--config={tmp_path}/otelcol.yaml"], tmp_path / "otelcol.log")
    try:
        ours = start_collector(config=config_of(seeds, our_port, our_backend))
        process.wait_until(lambda: listening(go_port), "the Collector to listen")
        for request in cases.requests():
            ours.send(request)
            assert otlp.post(f"http://127.0.0.1:{go_port}", request).status == 200
        eventually(
            lambda: ours.metric(DECISIONS) == 60 * TOGETHER and not ours.metric("genai_collector_held_items"),
            60,
        )
        ours.wait_until_drained()
        with suppress(AssertionError):  # The comparison below says more.
            eventually(lambda: kept_by_seed(go_backend) == kept_by_seed(our_backend), 15)
    finally:
        process.stop()
    theirs, kept = kept_by_seed(go_backend), kept_by_seed(our_backend)
    for seed in seeds:
        assert kept[seed] == theirs[seed], cases.policies(seed)
    assert len(set(map(frozenset, theirs.values()))) > TOGETHER / 2
    if os.environ.get("RECORD") and not first:
        bits = [f"{sum(1 << number for number in theirs[seed]):x}" for seed in seeds]
        RECORDED.write_text(json.dumps(bits, indent=0) + "\n")

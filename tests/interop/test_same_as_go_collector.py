"""The same generated configs and data through the real Go Collector and through us.

With RECORD=1, its answers are written where `make test` compares with them.
"""

import json
import os
from pathlib import Path

import pytest

from bench import peers
from bench.process import Process, free_ports, listening
from tests.collector_components import cases
from tests.support import otlp

RECORDED = Path(__file__).parents[1] / "data/go_collector_answers.json"
TOGETHER = 100


def config_of(generated, ports, backend):
    """A receiver, a processor and a pipeline for each case."""
    config = {
        "receivers": {},
        "processors": {},
        "service": {"pipelines": {}, "telemetry": {"metrics": {"level": "none"}}},
    }
    exporter = {"endpoint": backend.http_url, "compression": "none", "sending_queue": {"enabled": False}}
    config["exporters"] = {"otlp_http": exporter}
    for seed, (signal, kind, settings, _) in generated.items():
        config["receivers"][f"otlp/{seed}"] = {
            "protocols": {"http": {"endpoint": f"127.0.0.1:{ports[seed]}"}}
        }
        config["processors"][f"{kind}/{seed}"] = settings
        pipeline = {
            "receivers": [f"otlp/{seed}"],
            "processors": [f"{kind}/{seed}"],
            "exporters": ["otlp_http"],
        }
        config["service"]["pipelines"][f"{signal}/{seed}"] = pipeline
    return config


def outputs(generated, ports, backend, wait=lambda: None):
    found = {}
    for seed, (signal, _, _, data) in generated.items():
        before = len(backend.accepted)
        assert otlp.post(f"http://127.0.0.1:{ports[seed]}", data, signal).status == 200
        wait()
        found[seed] = b"".join(request.data for request in backend.accepted[before:])
    return found


@pytest.mark.parametrize("first", range(0, 1500, TOGETHER))
def test_outputs_are_equal(first, start_backend, start_collector, tmp_path):
    generated = {seed: cases.case(seed) for seed in range(first, first + TOGETHER)}
    go_backend, our_backend = start_backend(), start_backend()
    free = free_ports(2 * len(generated))
    go_ports, our_ports = (dict(zip(generated, free[start::2], strict=True)) for start in (0, 1))
    path = tmp_path / "otelcol.yaml"
    path.write_text(json.dumps(config_of(generated, go_ports, go_backend)))
    process = Process([str(peers.COLLECTOR), f"--config={path}"], tmp_path / "otelcol.log")
    try:
        process.wait_until(lambda: all(map(listening, go_ports.values())), "the Collector to listen")
        theirs = outputs(generated, go_ports, go_backend)
    finally:
        process.stop()
    ours = start_collector(config=config_of(generated, our_ports, our_backend))
    for seed, output in outputs(generated, our_ports, our_backend, ours.wait_until_drained).items():
        signal, _, settings, _ = generated[seed]
        assert cases.comparable(signal, output) == cases.comparable(signal, theirs[seed]), (seed, settings)
    if os.environ.get("RECORD") and first < 500:
        recorded = json.loads(RECORDED.read_text()) if first else {}
        recorded |= {str(seed): cases.digest(generated[seed][0], output) for seed, output in theirs.items()}
        RECORDED.write_text(json.dumps(recorded, indent=0) + "\n")

"""A real Prometheus scrapes a service that has every trouble at once, and answers every query with data."""

import json
import math
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import yaml

from genai_collector.otlp.signals import TRACES
from tests.deploy.tools import DEPLOY, PROMETHEUS, PROMTOOL, run
from tests.support import otlp
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.net import eventually, free_port

ALERTS = DEPLOY / "monitoring/alerts.yaml"
COMPOSE_CONFIG = DEPLOY / "compose/prometheus.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
DASHBOARD = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())
VARIABLES = {"$job": "genai-collector", "$instance": ".*", "$__rate_interval": "2m", "$__range": "30m"}


def test_promtool_accepts_the_rules():
    assert f"{len(RULES)} rules found" in run(PROMTOOL, "check", "rules", ALERTS)


def test_each_alert_fires_and_rests_when_it_should():
    cases = Path(__file__).with_name("alerts_test.yaml")
    run(PROMTOOL, "test", "rules", cases)
    checks = [
        check for case in yaml.safe_load(cases.read_text())["tests"] for check in case["alert_rule_test"]
    ]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == {
        rule["alert"] for rule in RULES
    }


def test_promtool_accepts_the_compose_config():
    assert f"{len(RULES)} rules found" in run(PROMTOOL, "check", "config", COMPOSE_CONFIG)


def test_promtool_accepts_the_kubernetes_relabelling(tmp_path):
    (job,) = yaml.safe_load((DEPLOY / "monitoring/prometheus-kubernetes.yaml").read_text())["scrape_configs"]
    del job["kubernetes_sd_configs"]  # Debian builds Prometheus without this discovery.
    (tmp_path / "prometheus.yaml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    run(PROMTOOL, "check", "config", tmp_path / "prometheus.yaml")


@contextmanager
def prometheus(folder, targets):
    """The Compose file's, with other targets. Yields a function that queries it."""
    config = yaml.safe_load(COMPOSE_CONFIG.read_text())
    config |= {"global": {"scrape_interval": "2s", "evaluation_interval": "2s"}, "rule_files": [str(ALERTS)]}
    config["scrape_configs"][0]["static_configs"] = [{"targets": targets}]
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def is_ready():
        assert process.poll() is None
        try:
            return otlp.fetch(f"http://{address}/-/ready").status == 200
        except OSError:
            return False

    def query(expression):
        for name, value in VARIABLES.items():
            expression = expression.replace(name, value)
        reply = otlp.fetch(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        assert reply.status == 200, (expression, reply.body)
        return [float(series["value"][1]) for series in json.loads(reply.body)["data"]["result"]]

    options = ["--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb", f"--web.listen-address={address}"]
    with subprocess.Popen([PROMETHEUS, *options], cwd=folder) as process:
        try:
            eventually(is_ready)
            yield query
        finally:
            process.kill()


def model_call(model, **fields):
    now = time.time_ns()
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.usage.input_tokens": 400,
        "gen_ai.usage.output_tokens": 20,
        otlp.MESSAGES: otlp.BEFORE,
    }
    return otlp.span(
        attributes=attributes, start_time_unix_nano=now - 10**9, end_time_unix_nano=now, **fields
    )


def troubled(start_collector, start_backend):
    """A collector, and a function that sends it a round of traffic."""
    picky, down = start_backend(), start_backend()
    partial = TRACES.response(partial_success={"rejected_spans": 1}).SerializeToString()
    picky.respond = lambda request: Answer(400) if b"poison" in request.data else Answer(body=partial)
    down.answer_with(503)
    config = pipeline(
        {"otlp_http": {"endpoint": picky.http_url}},
        processors={"normalize": None, "usage": {"prices": {"priced": {"input": 1, "output": 2}}}},
    )
    # A second receiver, so that its full queue refuses only its own senders.
    blocked_address = f"127.0.0.1:{free_port()}"
    config["receivers"]["otlp/blocked"] = {"protocols": {"http": {"endpoint": blocked_address}}}
    queue = {"sizer": "bytes", "queue_size": "256KiB"}
    config["exporters"]["otlp_http/down"] = {"endpoint": down.http_url, "sending_queue": queue}
    config["service"]["pipelines"]["traces/blocked"] = {
        "receivers": ["otlp/blocked"],
        "exporters": ["otlp_http/down"],
    }
    collector = start_collector(config=config)
    collector.send(otlp.traces(otlp.span("poison")))
    dialect = {"openinference.span.kind": "LLM", "llm.input_messages.0.message.content": "Hello"}

    def send():
        odd = [
            model_call("priced", status={"code": 2}),
            otlp.span(attributes=dialect),
            otlp.span(attributes={otlp.MESSAGES: '[{"parts": null, not JSON'}),
        ]
        collector.send(otlp.traces(model_call("priced"), model_call("a-model-with-no-price"), *odd))
        assert otlp.post(collector.http_url, b"\xff").status == 400
        otlp.post(f"http://{blocked_address}", otlp.numbered([0], padding=30_000))

    return collector, send


def test_every_query_returns_data(start_collector, start_backend, tmp_path):
    collector, send = troubled(start_collector, start_backend)
    drawn = [target["expr"] for panel in DASHBOARD["panels"] for target in panel.get("targets", [])]
    drawn += [
        variable["query"].removeprefix("label_values(").rpartition(",")[0]
        for variable in DASHBOARD["templating"]["list"]
        if variable["type"] == "query"
    ]
    alerting = [rule["expr"] for rule in RULES] + [f'ALERTS{{alertname="{rule["alert"]}"}}' for rule in RULES]
    absent_collector = f"127.0.0.1:{free_port()}"

    with prometheus(tmp_path, [urlsplit(collector.admin_url).netloc, absent_collector]) as query:
        deadline = time.monotonic() + 90
        while (drawn or alerting) and time.monotonic() < deadline:
            send()
            drawn = [each for each in drawn if not any(0 < value < math.inf for value in query(each))]
            alerting = [each for each in alerting if not query(each)]
            time.sleep(0.2)
    assert drawn + alerting == []
    run(PROMTOOL, "check", "metrics", input=otlp.fetch(f"{collector.admin_url}/metrics").body.decode())


def test_increase_sees_a_job_that_made_one_call(start_collector, start_backend, tmp_path):
    usage = {"prices": {"priced": {"input": 1000, "output": 0}}}
    exporters = {"otlp_http": {"endpoint": start_backend().http_url}}
    collector = start_collector(config=pipeline(exporters, processors={"usage": usage}))
    with prometheus(tmp_path, [urlsplit(collector.admin_url).netloc]) as query:
        eventually(lambda: query("up == 1"), timeout=30)
        collector.send(otlp.traces(model_call("priced")))
        eventually(lambda: query("count_over_time(genai_collector_cost_usd_total[5m]) > 3"), timeout=30)
        (cost,) = query("increase(genai_collector_cost_usd_total[5m])")
    # Prometheus extends the last step a little.
    assert 0.4 <= cost < 0.6

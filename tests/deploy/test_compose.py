"""The Compose file, and its application and collector as local processes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from genai_collector.config.service import Shutdown
from tests.deploy.tools import COMPOSE, ROOT, run
from tests.support import otlp
from tests.support.collector import environment


@pytest.fixture(scope="module")
def services():
    return json.loads(run(COMPOSE, "config", "--format=json", cwd=ROOT))["services"]


def test_ports_are_published_on_loopback_only(services):
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {"127.0.0.1"}


def test_every_mounted_file_exists(services):
    mounts = [mount for each in services.values() for mount in each.get("volumes", [])]
    assert {Path(mount["source"]).is_file() for mount in mounts if mount["type"] == "bind"} == {True}


def test_the_collector_has_time_to_drain(services):
    seconds = int(services["collector"]["stop_grace_period"].removesuffix("s"))
    assert seconds > Shutdown().grace_period + Shutdown().drain_timeout


def test_the_applications_calls_arrive_rewritten_and_priced(services, start_collector, backend):
    variables = {
        name: value.replace("http://jaeger:4318", backend.http_url)
        for name, value in services["collector"]["environment"].items()
    }
    collector = start_collector(env=variables)
    (script,) = services["app"]["volumes"]
    # With no site packages, since the image has no SDK.
    command = [sys.executable, "-I", "-S", script["source"]]
    with subprocess.Popen(
        command, env=environment({"OTEL_EXPORTER_OTLP_ENDPOINT": collector.http_url})
    ) as app:
        try:
            span = backend.wait_for(2)[0]
        finally:
            app.kill()
    (answer,) = json.loads(otlp.attributes_of(span)["gen_ai.output.messages"])
    assert answer["parts"][0]["type"] == "reasoning"  # The spelling that Jaeger draws.
    assert "null" not in otlp.attributes_of(span)["gen_ai.input.messages"]
    assert collector.metric("genai_collector_cost_usd_total") > 0
    assert collector.metric("genai_collector_unpriced_calls_total") == 0

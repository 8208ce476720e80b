import gzip
import json
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest

from tests.support.backend import Answer
from tests.support.collector import cli, pipeline
from tests.support.net import eventually, free_port
from tests.support.otlp import call, fetch, numbered, post

ANY_PORTS = ("--grpc=127.0.0.1:0", "--http=127.0.0.1:0", "--admin=127.0.0.1:0")


def refusal(*arguments, env=None):
    result = cli("run", *ANY_PORTS, *arguments, env=env)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("listener", ["grpc", "http", "admin"])
def test_a_port_in_use(tmp_path, listener, workers):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        message = refusal(f"--{listener}={address}", "--data-dir", tmp_path, "--workers", workers)
    assert f"cannot listen on {address}" in message
    assert "already in use" in message


def test_a_second_process_on_the_data_folder(start_collector):
    assert "in use by another genai-collector" in refusal("--data-dir", start_collector().data_dir)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_it_refuses_to_export_to_itself(tmp_path, host):
    port = free_port()
    variables = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{host}:{port}"}
    assert "own listener" in refusal(f"--http=127.0.0.1:{port}", "--data-dir", tmp_path, env=variables)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_missing_certificate(tmp_path, workers):
    receiver = {"protocols": {"grpc": {"tls": {"cert_file": "absent.pem", "key_file": "absent.key"}}}}
    (tmp_path / "config.yaml").write_text(json.dumps(pipeline({"debug": None}, receiver, workers=workers)))
    assert "cannot read absent.pem" in refusal(
        "--config", tmp_path / "config.yaml", "--data-dir", tmp_path / "data"
    )


def test_stored_data_with_no_owner_is_reported(backend, start_collector):
    backend.stop()
    first = start_collector("--export", backend.http_url)
    first.send(numbered(range(3)))
    assert first.stop() == 0
    assert "no configured exporter owns them" in start_collector(data_dir=first.data_dir).log


def test_json_logs_are_rate_limited(start_collector):
    collector = start_collector("--log-format", "json")
    for _ in range(30):
        post(collector.http_url, b"\x00")
    messages = [json.loads(line)["message"] for line in collector.log.splitlines()]
    assert 1 <= sum("invalid protobuf" in message for message in messages) <= 3
    assert f"listening for OTLP/HTTP on {collector.http_url[7:]}" in messages


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_fails_readiness_and_takes_data_until_the_drain_ends(backend, start_collector, workers):
    backend.answer_with(503)
    collector = start_collector(
        config=pipeline(
            {"otlp_http": {"endpoint": backend.http_url}}, workers=workers, shutdown={"grace_period": "1s"}
        )
    )
    for _ in range(10):  # So that every worker has something to wait for.
        collector.send(numbered([0]))
    collector.process.send_signal(signal.SIGTERM)
    eventually(lambda: fetch(f"{collector.admin_url}/readyz").status == 503)
    assert fetch(f"{collector.admin_url}/healthz").status == 200
    time.sleep(2)  # Past the grace period.
    collector.send(numbered([1]))
    assert call(collector.grpc_url, numbered([2])).code().name == "OK"
    backend.answer_with(200)
    assert collector.process.wait(60) == 0
    assert (sorted(backend.names()), collector.queue_files()) == (["0"] * 10 + ["1", "2"], [])


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_skips_the_grace_period(start_collector, workers):
    collector = start_collector(
        config=pipeline({"debug": None}, workers=workers, shutdown={"grace_period": "1h"})
    )
    assert collector.stop(signal.SIGINT) == 0
    assert "Traceback" not in collector.log


def test_workers_share_ports_and_metrics_and_a_dead_one_is_replaced(backend, start_collector):
    collector = start_collector("--export", backend.http_url, "--workers", 2)
    for number in range(20):
        collector.send(numbered([number]))
        assert call(collector.grpc_url, numbered([number])).code().name == "OK"
    assert collector.metric("otelcol_receiver_accepted_spans_total") == 40
    supervisor = psutil.Process(collector.process.pid)
    supervisor.children()[0].kill()
    collector.wait_for_metric("genai_collector_worker_restarts_total", 1)
    assert collector.metric("otelcol_receiver_accepted_spans_total") == 40
    workers = eventually(lambda: len(children := supervisor.children()) == 2 and children)
    collector.kill()
    eventually(
        lambda: not any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers)
    )


def test_stored_data_is_delivered_when_workers_shrink(backend, start_collector):
    backend.stop()
    many = start_collector("--export", backend.http_url, "--workers", 3)
    for number in range(30):
        many.send(numbered([number]))
    many.kill()
    backend.start()
    one = start_collector("--export", backend.http_url, data_dir=many.data_dir)
    eventually(lambda: not one.queue_files())
    assert set(map(int, backend.names())) == set(range(30))


def test_idle_senders_cannot_hold_the_memory_budget(backend, start_collector):
    collector = start_collector(
        config=pipeline({"otlp_http": {"endpoint": backend.http_url}}, memory_budget="4MiB")
    )
    with ExitStack() as stack:
        for _ in range(4):
            idler = stack.enter_context(
                socket.create_connection(("127.0.0.1", int(collector.http_url.rpartition(":")[2])))
            )
            head = b"POST /v1/traces HTTP/1.1\r\nHost: x\r\nContent-Length: 9000000\r\n"
            head += b"Content-Type: application/x-protobuf\r\n\r\n"
            idler.sendall(head + bytes(1 << 20))
        collector.wait_for_metric("genai_collector_in_flight_bytes", 4 << 20)
        assert post(collector.http_url, numbered([1], padding=2_000_000)).status == 200
        assert collector.metric("genai_collector_in_flight_bytes") < 4 << 20
    collector.wait_for_metric("genai_collector_in_flight_bytes", 0)


def test_compressed_requests_that_fill_the_budget_do_not_wait_for_each_other(start_collector):
    collector = start_collector(config=pipeline({"debug": None}, memory_budget="1MiB"))
    body = gzip.compress(numbered([1], padding=700_000))
    with ThreadPoolExecutor(6) as pool:
        replies = pool.map(
            lambda _: post(collector.http_url, body, headers={"Content-Encoding": "gzip"}), range(6)
        )
        assert [reply.status for reply in replies] == [200] * 6


def test_load_beyond_the_memory_budget_is_shed_with_a_retryable_status(backend, start_collector):
    release = threading.Event()
    backend.respond = lambda request: release.wait(60) and Answer()
    # With no room in the queue, a request holds its bytes until the destination answers.
    exporter = {"endpoint": backend.http_url, "sending_queue": {"sizer": "bytes", "queue_size": 1}}
    collector = start_collector(config=pipeline({"otlp_http": exporter}, memory_budget="100kB"))
    holder = threading.Thread(target=collector.send, args=(numbered([1], padding=200_000),))
    holder.start()
    eventually(lambda: backend.attempts)
    reply = post(collector.http_url, numbered([2], padding=200_000))
    release.set()
    holder.join()
    assert (reply.status, reply.headers["Retry-After"], b"in flight" in reply.body) == (503, "1", True)

"""SIGHUP, and files that are read again without it."""

import http.client
import itertools
import ssl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import grpc
import pytest
import trustme

from genai_collector.otlp.signals import TRACES
from tests.support.backend import Answer
from tests.support.collector import pipeline
from tests.support.net import eventually, free_port
from tests.support.otlp import PROTOBUF, attributes_of, call, logs, numbered, open_channel, post, span, traces

any_workers = pytest.mark.parametrize("workers", [1, 2])


def to(backend, name="otlp_http", **settings):
    return {name: {"endpoint": backend.http_url, **settings}}


def send_over_http(collector, numbers, done):
    with closing(http.client.HTTPConnection(collector.http_url.removeprefix("http://"))) as connection:
        connection.connect()
        connection.auto_open = False
        while not done.wait(0.005):
            connection.request("POST", "/v1/traces", numbered([next(numbers)]), {"Content-Type": PROTOBUF})
            response = connection.getresponse()
            assert (response.status, response.read()) == (200, b"")


def send_over_grpc(collector, numbers, done):
    with open_channel(collector.grpc_url) as channel:
        while not done.wait(0.005):
            channel.unary_unary(f"/{TRACES.grpc_service}/Export")(numbered([next(numbers)]), timeout=60)


@any_workers
def test_under_load_nothing_is_refused_lost_or_repeated(start_backend, start_collector, workers):
    backends = [start_backend(), start_backend()]
    backends[1].respond = lambda request: time.sleep(0.08) or Answer()
    collector = start_collector("--workers", workers, config=pipeline(to(backends[0])))
    numbers, done = itertools.count(), threading.Event()
    with ThreadPoolExecutor() as pool:
        senders = [
            pool.submit(send, collector, numbers, done) for send in (send_over_http, send_over_grpc) * 2
        ]
        try:
            for turn in range(1, 9):
                exporters = to(backends[turn // 2 % 2], "otlp_http/renamed" if turn > 6 else "otlp_http")
                collector.reload(
                    pipeline(exporters, processors={"redact" if turn % 2 else "normalize": None})
                )
                time.sleep(0.15)
        finally:
            done.set()
    for sender in senders:
        sender.result()
    sent = next(numbers)
    collector.wait_until_drained()
    eventually(lambda: sum(len(backend.items()) for backend in backends) >= sent)
    assert sorted(int(name) for backend in backends for name in backend.names()) == list(range(sent))
    assert all(backend.accepted for backend in backends)


@any_workers
def test_a_queue_follows_its_exporter_to_a_mended_endpoint(start_backend, start_collector, workers):
    wrong, right = start_backend(), start_backend()
    wrong.answer_with(404)
    collector = start_collector("--workers", workers, config=pipeline(to(wrong)))
    for number in range(20):
        collector.send(numbered([number]))
    collector.reload(pipeline(to(right)))
    assert sorted(int(each.name) for each in right.wait_for(20)) == list(range(20))
    collector.wait_for_metric("genai_collector_exporter_down", 0)


@any_workers
def test_a_bad_config_is_logged_and_the_old_one_goes_on(backend, start_collector, workers):
    collector = start_collector(
        "--workers", workers, config=pipeline(to(backend), processors={"redact": None})
    )
    for config, problem in [
        ("service: [", "invalid YAML"),
        (pipeline(to(backend), processors={"nromalize": None}), "did you mean 'normalize'"),
        (
            pipeline(to(backend, timeout=7), processors={"python": {"function": "missing:f"}}),
            "cannot import missing",
        ),
        (pipeline({"otlp_http": {"endpoint": collector.http_url}}), "own listener"),
    ]:
        collector.reload(config, "failed")
        assert problem in collector.log
    for _ in range(8):
        collector.send(traces(span("ann@shop.example")))
    assert {each.name for each in backend.wait_for(8)} == {"[REDACTED:email]"}
    assert collector.stop() == 0


@any_workers
def test_a_setting_that_needs_a_restart_says_so_and_the_rest_applies(backend, start_collector, workers):
    collector = start_collector(config=pipeline(to(backend), workers=workers))
    receiver = {"protocols": {"grpc": {"max_recv_msg_size_mib": 1}}}
    extensions = {"health_check": {"endpoint": f"127.0.0.1:{free_port()}"}}
    collector.reload(pipeline(to(backend), receiver, {"redact": None}, extensions=extensions, workers=3))
    for key in (
        "service.workers",
        "protocols.grpc.max_recv_msg_size_mib",
        "protocols.http",
        "extensions.health_check",
    ):
        assert f"{key} needs a restart" in collector.log
    collector.send(traces(span("ann@shop.example")))
    assert backend.wait_for(1)[0].name == "[REDACTED:email]"


@any_workers
def test_signals_tokens_and_receivers_come_and_go(backend, start_collector, workers):
    collector = start_collector("--workers", workers, config=pipeline(to(backend)))
    assert call(collector.grpc_url, logs({}), "logs").code().name == "UNIMPLEMENTED"
    receiver = {"protocols": {"grpc": None, "http": {"auth": {"authenticator": "bearertokenauth"}}}}
    config = pipeline(
        to(backend), receiver, signals=["traces", "logs"], extensions={"bearertokenauth": {"token": "t"}}
    )
    second = f"127.0.0.1:{free_port()}"
    config["receivers"]["otlp/second"] = {"protocols": {"http": {"endpoint": second}}}
    config["service"]["pipelines"]["traces"]["receivers"].append("otlp/second")
    collector.reload(config)
    assert call(collector.grpc_url, logs({}), "logs").code().name == "OK"
    assert [post(url, numbered([1])).status for url in (collector.http_url, f"http://{second}")] == [401, 200]
    collector.reload(pipeline(to(backend)))
    collector.send(numbered([2]))
    eventually(lambda: not works(lambda: post(f"http://{second}", numbered([3]))))


def test_an_edited_python_function_is_loaded_again(backend, start_collector, tmp_path):
    config = pipeline(to(backend), processors={"python": {"function": "mine:edit", "path": str(tmp_path)}})
    collector = None
    for version in (1, 22):
        (tmp_path / "mine.py").write_text(f"def edit(span):\n    span.attributes['version'] = {version}\n")
        collector.reload(config) if collector else (collector := start_collector(config=config))
        collector.send(traces(span(attributes={"gen_ai.system": "x"})))
    assert sorted(attributes_of(each)["version"] for each in backend.wait_for(2)) == [1, 22]


def works(attempt):
    with suppress(OSError):
        return attempt()
    return False


def write_identity(folder, authority):
    certificate = authority.issue_cert("127.0.0.1")
    blobs = {
        "ca": authority.cert_pem,
        "cert": certificate.cert_chain_pems[0],
        "key": certificate.private_key_pem,
    }
    folder.mkdir(exist_ok=True)
    for name, blob in blobs.items():
        blob.write_to_path(folder / name)
    return {f"{name}_file": str(folder / name) for name in blobs}, *(blob.bytes() for blob in blobs.values())


def mutual_context(purpose, files):
    context = ssl.create_default_context(purpose, cafile=files["ca_file"])
    context.verify_mode = ssl.CERT_REQUIRED
    context.load_cert_chain(files["cert_file"], files["key_file"])
    return context


def test_receivers_follow_their_certificates(start_collector, tmp_path):
    tls, *_ = write_identity(tmp_path / "server", old := trustme.CA())
    tls["client_ca_file"] = tls.pop("ca_file")
    collector = start_collector(
        config=pipeline({"debug": None}, {"protocols": {"grpc": {"tls": tls}, "http": {"tls": tls}}})
    )

    def admitted(authority):
        files, ca, cert, key = write_identity(tmp_path / "client", authority)
        context = mutual_context(ssl.Purpose.SERVER_AUTH, files)
        return (
            works(lambda: post(collector.http_url, numbered([1]), tls=context).status == 200),
            call(collector.grpc_url, numbered([1]), credentials=grpc.ssl_channel_credentials(ca, key, cert))
            .code()
            .name
            == "OK",
        )

    (tmp_path / "server/key").write_text("half written")
    eventually(lambda: admitted(old) == (True, True) and "stays in use" in collector.log)
    write_identity(tmp_path / "server", new := trustme.CA())
    eventually(lambda: admitted(new) == (True, True))
    assert admitted(old) == (False, False)


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_exporters_follow_their_certificates(start_backend, start_collector, tmp_path, protocol):
    files, ca, cert, key = write_identity(tmp_path / "server", new := trustme.CA())
    backend = start_backend(
        http_tls=mutual_context(ssl.Purpose.CLIENT_AUTH, files),
        grpc_tls=grpc.ssl_server_credentials([(key, cert)], ca, True),
    )
    tls, *_ = write_identity(tmp_path / "client", trustme.CA())
    exporter = {"endpoint": getattr(backend, f"{protocol}_url"), "tls": tls}
    collector = start_collector(config=pipeline({f"otlp_{protocol}": exporter}))
    collector.send(numbered([1]))
    collector.wait_for_metric("genai_collector_exporter_down", 1)
    write_identity(tmp_path / "client", new)
    assert len(backend.wait_for(1)) == 1

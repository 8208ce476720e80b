"""The example configs are valid, and the sidecar's and the gateway's work together."""

import json
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from itertools import count, cycle
from urllib.parse import urlsplit

import pytest

from tests.deploy.tools import DEPLOY
from tests.support import otlp
from tests.support.collector import cli
from tests.support.net import eventually

SIDECAR = DEPLOY / "kubernetes/sidecar/collector.yaml"
GATEWAY = DEPLOY / "kubernetes/gateway/collector.yaml"


@pytest.mark.parametrize(
    "path", [SIDECAR, GATEWAY, DEPLOY / "kafka/producer.yaml", DEPLOY / "kafka/consumer.yaml"]
)
def test_an_example_is_valid_with_nothing_to_remark(path):
    result = cli("validate", "--config", path, env={"BACKEND_URL": "https://backend.example"})
    assert (result.returncode, result.stderr) == (0, "")


def copy(source, destination):
    with suppress(OSError):
        while data := source.recv(65536):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_WR)


@contextmanager
def balancer(urls):
    """Gives each connection to the next replica, as a Kubernetes service does."""
    ports = cycle([urlsplit(url).port for url in urls])

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", next(ports))) as replica:
                threading.Thread(target=copy, args=(self.request, replica), daemon=True).start()
                copy(replica, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def test_a_sidecar_moves_between_gateway_replicas_and_loses_nothing(start_collector, backend):
    config = GATEWAY.read_text().replace("max_connection_age: 1m", "max_connection_age: 1s")
    replicas = [start_collector(config=config, env={"BACKEND_URL": backend.http_url}) for _ in range(2)]
    numbers = count()

    def send():
        sidecar.send(otlp.traces(otlp.span(str(next(numbers)), {otlp.MESSAGES: otlp.BEFORE})))

    with balancer([each.grpc_url for each in replicas]) as address:
        sidecar = start_collector("--config", SIDECAR, env={"GATEWAY": address})
        eventually(
            lambda: send() or all(each.metric("otelcol_receiver_accepted_spans_total") for each in replicas)
        )
        sent = set(map(str, range(next(numbers))))
        eventually(lambda: set(backend.names()) == sent)
    assert json.loads(otlp.attributes_of(backend.items()[0])[otlp.MESSAGES]) == otlp.AFTER

"""Starts a sink and a service on free loopback ports, and sends the samples through."""

import http.client
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from ...config.errors import UserError
from ...config.loading import load
from ...config.options import Options
from ...otlp.batch import Batch, Payload
from ...otlp.codec import json_encode
from ...otlp.record import Record
from ...otlp.signals import TRACES
from ...runtime.tuning import quiet_grpc
from . import agent
from .samples import SAMPLES, Sample

_ANY_PORT = "127.0.0.1:0"
_LISTENING = re.compile(r"(gRPC|HTTP|/tail) on (?:http://)?(\S+)")
_TIMEOUT = 20


class Trip(NamedTuple):
    # By emitter.
    arrived: dict[str, Record]
    metrics: str


def round_trip() -> Trip:
    arrived: dict[str, Record] = {}
    with _sink(arrived) as sink, _service(sink) as (addresses, _):
        for sample in SAMPLES:
            _send(sample, addresses)
        deadline = time.monotonic() + _TIMEOUT
        # On a busy machine a span may be stored and acknowledged before it is sent.
        while f"}} {len(SAMPLES)}.0" not in _sent_line(
            metrics := _http(addresses["/tail"], "GET", "/metrics")
        ):
            if time.monotonic() > deadline:
                raise UserError("the demo's spans did not arrive")
            time.sleep(0.05)
    return Trip(arrived, metrics)


def open_page(listen: str | None, opens_browser: bool) -> None:
    from ..viewer.service import Service
    from ..viewer.web.server import serve

    with _sink({}) as sink, _service(sink) as (addresses, data_dir):

        def send() -> None:
            for sample in SAMPLES:
                _send(sample, addresses)
            for request in agent.runs():
                _http(addresses["HTTP"], "POST", TRACES.http_path, request)

        serve(
            [],
            Service(load(Options(admin=addresses["/tail"], data_dir=data_dir))),
            listen,
            opens_browser,
            send,
        )


def _sent_line(metrics: str) -> str:
    return next(line for line in metrics.splitlines() if line.startswith("otelcol_exporter_sent_spans_total"))


@contextmanager
def _sink(arrived: dict[str, Record]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = self.rfile.read(int(self.headers["Content-Length"]))
            arrived.update({span.name: span for span in Batch(TRACES, Payload(request, 0)).records()})
            self.send_response_only(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@contextmanager
def _service(sink: str) -> Iterator[tuple[dict[str, str], str]]:
    """Its addresses and its data folder."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("OTEL_", "GENAI_COLLECTOR_"))
    }
    with tempfile.TemporaryDirectory() as data_dir:
        command = [
            sys.executable,
            "-P",
            "-m",
            "genai_collector",
            "run",
            "--export",
            sink,
            "--compression",
            "none",
        ]
        command += ["--grpc", _ANY_PORT, "--http", _ANY_PORT, "--admin", _ANY_PORT, "--data-dir", data_dir]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
            try:
                addresses: dict[str, str] = {}
                line = ""
                for line in process.stderr or ():
                    addresses.update(_LISTENING.findall(line))
                    if "/tail" in addresses:
                        break
                else:
                    raise UserError(f"the demo's service did not start: {line.strip()}")
                yield addresses, data_dir
            finally:
                process.send_signal(signal.SIGINT)
                process.communicate()


def _send(sample: Sample, addresses: dict[str, str]) -> None:
    request = sample.request()
    if sample.protocol == "gRPC":
        quiet_grpc()
        import grpc

        with grpc.insecure_channel(addresses["gRPC"], [("grpc.enable_http_proxy", 0)]) as channel:
            export: Any = channel.unary_unary(f"/{TRACES.grpc_service}/Export")
            export(request, timeout=_TIMEOUT)
    elif sample.protocol.endswith("JSON"):
        _http(
            addresses["HTTP"],
            "POST",
            TRACES.http_path,
            json_encode.encode(TRACES, request),
            "application/json",
        )
    else:
        _http(addresses["HTTP"], "POST", TRACES.http_path, request)


def _http(
    address: str, method: str, path: str, body: bytes = b"", content_type: str = "application/x-protobuf"
) -> str:
    with closing(http.client.HTTPConnection(address, timeout=_TIMEOUT)) as connection:
        connection.request(method, path, body, {"Content-Type": content_type})
        response = connection.getresponse()
        if response.status != 200:
            raise UserError(f"the demo's service answered HTTP {response.status}")
        return response.read().decode()

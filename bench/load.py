"""Sends requests to a loopback port, flat out or at a set rate."""

import contextlib
import http.client
import queue
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import grpc

from bench.process import BenchError

GRPC_METHODS = {
    "traces": "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
    "logs": "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
}
_TIMEOUT_SECONDS = 60
_RETRIES = 500


class Request(NamedTuple):
    body: bytes
    items: int
    signal: str = "traces"
    content_type: str = "application/x-protobuf"
    encoding: str | None = None
    # Of its items, those that a sampler does not deliver.
    dropped: int = 0


class BusyError(BenchError):
    """The subject refused a request with a status that asks for a retry."""


def get(port: int, path: str) -> bytes:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, _TIMEOUT_SECONDS)) as connection:
        connection.request("GET", path)
        return _body(connection.getresponse())


def _body(response: http.client.HTTPResponse) -> bytes:
    body = response.read()
    if response.status != 200:
        error = BusyError if response.status in (429, 503) else BenchError
        raise error(f"HTTP {response.status}: {body[:200]!r}")
    return body


def _exchange(connection: http.client.HTTPConnection, request: Request) -> None:
    headers = {"Content-Type": request.content_type}
    if request.encoding:
        headers["Content-Encoding"] = request.encoding
    connection.request("POST", f"/v1/{request.signal}", request.body, headers)
    _body(connection.getresponse())


class Sender:
    """Keeps a few requests in flight: on a connection each over HTTP, on one connection over gRPC."""

    def __init__(self, transport: str, port: int, in_flight: int = 4) -> None:
        self._threads = ThreadPoolExecutor(in_flight)
        self._channel = None
        self._connections: queue.SimpleQueue[http.client.HTTPConnection] = queue.SimpleQueue()
        if transport == "grpc":
            self._channel = grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])
        else:
            for _ in range(in_flight):
                self._connections.put(http.client.HTTPConnection("127.0.0.1", port, _TIMEOUT_SECONDS))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        if self._channel:
            self._channel.close()
        while not self._connections.empty():
            self._connections.get().close()

    def _call(self, channel: grpc.Channel, request: Request) -> None:
        try:
            channel.unary_unary(GRPC_METHODS[request.signal])(request.body, timeout=_TIMEOUT_SECONDS)
        except grpc.RpcError as refusal:
            error = BusyError if refusal.code() == grpc.StatusCode.UNAVAILABLE else BenchError
            raise error(f"gRPC {refusal.code().name}: {refusal.details()}") from None

    def _post(self, request: Request) -> None:
        connection = self._connections.get()
        try:
            _exchange(connection, request)
        except ConnectionError:
            # Servers drop a connection that sat idle while the other subjects had their turn.
            connection.close()
            _exchange(connection, request)
        finally:
            self._connections.put(connection)

    def _send_once(self, request: Request) -> None:
        if self._channel:
            self._call(self._channel, request)
        else:
            self._post(request)

    def send(self, request: Request) -> None:
        for _ in range(_RETRIES):
            with contextlib.suppress(BusyError):
                return self._send_once(request)
            time.sleep(0.02)
        return self._send_once(request)

    def send_all(self, requests: Iterable[Request]) -> None:
        list(self._threads.map(self.send, requests))

    def offer_all(self, requests: Iterable[Request]) -> int:
        """Sends each request once, and returns how many were accepted."""

        def accepted(request: Request) -> bool:
            try:
                self._send_once(request)
            except BusyError:
                return False
            return True

        return sum(self._threads.map(accepted, requests))

    def send_paced(self, requests: Iterable[Request], per_second: float) -> list[float]:
        """Seconds to each acknowledgement, from when the request was due, so that a stall counts in full."""

        def timed(request: Request, due: float) -> float:
            self.send(request)
            return time.perf_counter() - due

        start, pending = time.perf_counter(), []
        for index, request in enumerate(requests):
            due = start + index / per_second
            time.sleep(max(0.0, due - time.perf_counter()))
            pending.append(self._threads.submit(timed, request, due))
        return [future.result() for future in pending]

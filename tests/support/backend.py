"""An OTLP backend over HTTP and gRPC, whose answers a test can script."""

import gzip
import socket
import struct
import threading
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc

from genai_collector.otlp.codec import json_decode
from genai_collector.otlp.signals import SIGNALS

from .net import eventually, free_port
from .otlp import items_of

RESET = 0
GRPC_CODES = {
    RESET: grpc.StatusCode.UNAVAILABLE,
    400: grpc.StatusCode.INVALID_ARGUMENT,
    401: grpc.StatusCode.UNAUTHENTICATED,
    403: grpc.StatusCode.PERMISSION_DENIED,
    404: grpc.StatusCode.UNIMPLEMENTED,
    413: grpc.StatusCode.RESOURCE_EXHAUSTED,
    422: grpc.StatusCode.INVALID_ARGUMENT,
    429: grpc.StatusCode.RESOURCE_EXHAUSTED,
    500: grpc.StatusCode.INTERNAL,
    503: grpc.StatusCode.UNAVAILABLE,
}


@dataclass
class Received:
    signal: str
    path: str
    headers: dict
    # Protobuf, however it was sent.
    data: bytes


@dataclass
class Answer:
    """An HTTP status, or the matching code over gRPC. Headers are trailers there."""

    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    # Whether a 200 really means that the data was taken.
    stores: bool = True


class Backend:
    def __init__(self, http_tls=None, grpc_tls=None):
        self.respond = lambda request: Answer()
        self.attempts = []
        self.accepted = []
        self.http_port, self.grpc_port = free_port(), free_port()
        self.http_url = f"http{'s' * bool(http_tls)}://127.0.0.1:{self.http_port}"
        self.grpc_url = f"http{'s' * bool(grpc_tls)}://127.0.0.1:{self.grpc_port}"
        self._http_tls, self._grpc_tls = http_tls, grpc_tls
        self._connections = set()
        self._http = self._grpc = None

    def answer_with(self, status, **fields):
        self.respond = lambda request: Answer(status, **fields)

    def items(self, signal="traces"):
        return [
            item for each in self.accepted[:] if each.signal == signal for item in items_of(signal, each.data)
        ]

    def names(self):
        return [span.name for span in self.items()]

    def wait_for(self, count, signal="traces"):
        eventually(lambda: len(self.items(signal)) >= count)
        return self.items(signal)

    def start(self):
        self._http = _Server(("127.0.0.1", self.http_port), partial(_Handler, self))
        if self._http_tls:
            self._http.socket = self._http_tls.wrap_socket(self._http.socket, server_side=True)
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        self._grpc = grpc.server(ThreadPoolExecutor(32), options=[("grpc.so_reuseport", 0)])
        for name, signal in SIGNALS.items():
            export = grpc.unary_unary_rpc_method_handler(partial(self._export, name))
            self._grpc.add_generic_rpc_handlers(
                [grpc.method_handlers_generic_handler(signal.grpc_service, {"Export": export})]
            )
        if self._grpc_tls:
            self._grpc.add_secure_port(f"127.0.0.1:{self.grpc_port}", self._grpc_tls)
        else:
            self._grpc.add_insecure_port(f"127.0.0.1:{self.grpc_port}")
        self._grpc.start()
        return self

    def stop(self):
        if self._http:
            self._http.shutdown()
            self._http.server_close()
            for connection in list(self._connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
            self._grpc.stop(0).wait(5)
            self._http = None

    def _receive(self, request):
        self.attempts.append(request)
        answer = self.respond(request)
        if answer.status == 200 and answer.stores:
            self.accepted.append(request)
        return answer

    def _export(self, signal, data, context):
        answer = self._receive(Received(signal, "", dict(context.invocation_metadata()), data))
        context.set_trailing_metadata(tuple(answer.headers.items()))
        if answer.status != 200:
            context.abort(
                GRPC_CODES[answer.status],
                "message too large" if answer.status == 413 else answer.body.decode(),
            )
        return answer.body


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Tests break connections on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, backend, connection, *arguments):
        self.backend = backend
        backend._connections.add(connection)
        try:
            super().__init__(connection, *arguments)
        finally:
            backend._connections.discard(connection)

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        data = self.rfile.read(int(headers["content-length"]))
        if len(data) < int(headers["content-length"]):
            raise ConnectionError
        data = {"gzip": gzip.decompress, "zstd": zstd.decompress, None: bytes}[
            headers.get("content-encoding")
        ](data)
        signal = next((name for name in SIGNALS if name in self.path), "traces")
        if headers["content-type"] == "application/json":
            data = json_decode.decode(SIGNALS[signal], data)
        answer = self.backend._receive(Received(signal, self.path, headers, data))
        if answer.status == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        self.send_response_only(answer.status)
        for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

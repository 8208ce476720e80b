"""A subject that is running."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench import peers
from bench.destinations import Sink
from bench.load import BusyError, Sender, get
from bench.process import BenchError, Process, free_ports, listening
from bench.subjects import Subject, Wiring


@dataclass(frozen=True)
class Service:
    process: Process
    wiring: Wiring
    seconds_to_ready: float

    def sender(self, transport: str = "http", in_flight: int = 4) -> contextlib.closing[Sender]:
        port = self.wiring.grpc_port if transport == "grpc" else self.wiring.http_port
        return contextlib.closing(Sender(transport, port, in_flight))


def _ready(subject: Subject, wiring: Wiring) -> bool:
    if not subject.has_admin_port:
        return listening(wiring.http_port) and listening(wiring.grpc_port)
    try:
        get(wiring.admin_port, "/readyz")
    except ConnectionError, BusyError:
        return False
    return True


def protocol_for(transport: str) -> str:
    return "grpc" if transport == "grpc" else "http/protobuf"


@contextlib.contextmanager
def running(
    subject: Subject,
    sink: Sink,
    protocol: str = "http/protobuf",
    compression: str = "gzip",
    wait: bool = True,
) -> Iterator[Service]:
    if not subject.installed:
        raise BenchError(peers.HOW_TO_INSTALL)
    with tempfile.TemporaryDirectory(prefix="genai-bench-") as folder:
        http_port, grpc_port, admin_port = free_ports(3)
        wiring = Wiring(
            Path(folder), http_port, grpc_port, admin_port, sink.url(protocol), protocol, compression
        )
        process = Process(subject.command(wiring), wiring.folder / "log")
        try:
            if wait:
                process.wait_until(lambda: _ready(subject, wiring), f"{subject.name} to be ready", 30)
            yield Service(process, wiring, time.perf_counter() - process.started_at)
        finally:
            process.stop()

"""Where a subject delivers to, and how much has arrived there."""

import contextlib
import json
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from bench.counting import count_items
from bench.load import get
from bench.process import Process, free_ports, listening


@dataclass
class Tally:
    items: int = 0
    wire_bytes: int = 0


class Sink:
    """The counting backend. Its ports are known, and refuse connections, before it is started."""

    def __init__(self) -> None:
        self._http_port, self._grpc_port = free_ports(2)

    def url(self, protocol: str) -> str:
        return f"http://127.0.0.1:{self._grpc_port if protocol == 'grpc' else self._http_port}"

    @contextlib.contextmanager
    def running(self) -> Iterator[Self]:
        command = [sys.executable, "-m", "bench.sink", str(self._http_port), str(self._grpc_port)]
        with tempfile.TemporaryDirectory() as folder:
            process = Process(command, Path(folder, "log"))
            try:
                process.wait_until(lambda: listening(self._http_port), "the sink to listen")
                yield self
            finally:
                process.stop()

    def tally(self) -> Tally:
        return Tally(**json.loads(get(self._http_port, "/tally")))

    def latest_request(self) -> bytes:
        return get(self._http_port, "/latest")


class JsonLinesFile:
    """A file exporter's output, counted as it grows."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._tally = Tally()

    def tally(self) -> Tally:
        if self._path.exists():
            with self._path.open("rb") as file:
                file.seek(self._tally.wire_bytes)
                fresh = file.read()
            lines = fresh[: fresh.rfind(b"\n") + 1]
            self._tally = Tally(self._tally.items + count_items(lines), self._tally.wire_bytes + len(lines))
        return self._tally

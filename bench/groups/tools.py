"""What a live tail costs the service, and how fast the offline command is."""

import contextlib
import resource
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import subjects, workloads
from bench.counting import count_items
from bench.load import Request
from bench.process import BenchError, environment
from bench.report import Row, Table, new_row
from bench.service import Service
from bench.trials import Outcome, Plan, Sample, Trial, items_per_cpu_second, items_per_second, run_interleaved


def _saw_a_span(stream: socket.socket) -> bool:
    seen = False
    while data := stream.recv(2**20):
        seen = seen or b'"chunk"' in data
    return seen


@contextlib.contextmanager
def _tail_reader(service: Service) -> Iterator[None]:
    token = (service.wiring.data_dir / "admin.token").read_text().strip()
    with (
        socket.create_connection(("127.0.0.1", service.wiring.admin_port), timeout=120) as stream,
        ThreadPoolExecutor(1) as thread,
    ):
        stream.sendall(
            f"GET /tail HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
        )
        reading = thread.submit(_saw_a_span, stream)
        try:
            yield
        finally:
            stream.shutdown(socket.SHUT_RDWR)
        if not reading.result():
            raise BenchError("the tail streamed no span")


def _tail(plan: Plan) -> Table:
    chat = workloads.shape("chat")
    trials = {
        "none": Trial(subjects.ours(), chat),
        "one": Trial(subjects.ours(), chat, alongside=_tail_reader),
    }
    outcomes = run_interleaved(trials, plan)
    rows: list[Row] = []
    for readers, outcome in outcomes.items():
        with new_row(rows, {"Readers": readers}) as row:
            row["Spans per CPU-second"] = outcome.figure(items_per_cpu_second)
            row["Speed"] = outcome.ratio(outcomes["none"], items_per_cpu_second)
    return Table("Live tail, on chat over HTTP with gzip out", rows)


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _normalize_file(path: Path, items: int) -> Sample:
    command = [*subjects.OUR_COMMAND, "normalize", str(path)]
    cpu_before, started = _children_cpu_seconds(), time.perf_counter()
    result = subprocess.run(command, capture_output=True, env=environment(), check=False)
    sample = Sample(items, _children_cpu_seconds() - cpu_before, time.perf_counter() - started)
    if result.returncode:
        raise BenchError(" ".join(result.stderr.decode(errors="replace").split())[-300:])
    if (written := count_items(result.stdout)) != items:
        raise BenchError(f"wrote {written} of {items} spans")
    return sample


def _offline(plan: Plan) -> Table:
    requests: list[Request] = workloads.shape("chat")(plan.scaled(100))
    items = sum(request.items for request in requests)
    files = {
        "spans.jsonl": b"".join(workloads.as_json(request).body + b"\n" for request in requests),
        "spans.pb": b"".join(request.body for request in requests),
    }
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            with new_row(rows, {"File": f"{name}, {len(content) / 1e6:.0f} MB"}) as row:
                path = Path(folder, name)
                path.write_bytes(content)
                outcome = Outcome([_normalize_file(path, items) for _ in range(plan.rounds)])
                row["Spans per CPU-second"] = outcome.figure(items_per_cpu_second)
                row["Spans a second"] = outcome.figure(items_per_second)
    return Table("`normalize FILE` on chat, start-up included", rows)


def run(plan: Plan) -> Iterator[Table]:
    yield _tail(plan)
    yield _offline(plan)

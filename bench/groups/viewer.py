"""How soon `ui` shows the first traces of a large file, and how much memory it takes to read it all."""

import re
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from bench import subjects, workloads
from bench.process import Process
from bench.report import Figure, Row, Table, at_most, new_row
from bench.trials import Plan

_MB = 1_000_000
_TRACE_ID = re.compile(rb'("traceId":\s*")[0-9a-f]{4}')


def _write(path: Path, shape: str, size: int) -> None:
    """The same requests again and again, each time as other traces."""
    lines = b"".join(workloads.as_json(request).body + b"\n" for request in workloads.shape(shape)(50))
    with path.open("wb") as file:
        for copy in range(size // len(lines) + 1):
            file.write(_TRACE_ID.sub(rb"\g<1>%04x" % copy, lines))


def _measure(path: Path) -> Row:
    log = path.with_suffix(".log")
    process = Process([*subjects.OUR_COMMAND, "ui", "--no-browser", str(path)], log)
    try:
        process.wait_until(lambda: "Ctrl-C" in log.read_text(), "the page's URL")
        url = log.read_text().partition("Open ")[2].split()[0]

        def page_has(text: bytes) -> bool:
            time.sleep(0.2)
            with urllib.request.urlopen(url, timeout=30) as page:
                return text in page.read()

        process.wait_until(lambda: page_has(b"data-row"), "the first traces")
        first = Figure.of([time.perf_counter() - process.started_at], " s")
        process.wait_until(lambda: not page_has(b"<progress"), "the end of the file", seconds=600)
        return {
            "First traces": first,
            "At most": at_most(first, 2),
            "Whole file": Figure.of([time.perf_counter() - process.started_at], " s"),
            "Peak": Figure.of([process.peak_memory() / _MB], " MB"),
        }
    finally:
        process.stop()


def run(plan: Plan) -> Iterator[Table]:
    rows: list[Row] = []
    for shape in ("chat", "mixed"):
        with tempfile.TemporaryDirectory() as folder, new_row(rows, {"Shape": shape}) as row:
            path = Path(folder, "telemetry.jsonl")
            _write(path, shape, plan.scaled(1000) * _MB)
            row["File"] = f"{path.stat().st_size / _MB:,.0f} MB"
            row.update(_measure(path))
    yield Table("`ui FILE`, start-up included", rows)

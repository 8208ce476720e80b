"""Whether the time that `redact` takes grows in step with the text, on texts made to be hard for it."""

import itertools
import time
from collections.abc import Iterator

from bench.report import Figure, Row, Table, at_most
from bench.trials import Plan
from genai_collector.component.host import Host
from genai_collector.otlp.batch import Batch, Payload
from genai_collector.otlp.signals import TRACES
from genai_collector.processors.redact import RedactSettings
from genai_collector.processors.redact.processor import Redact

# Each starts or continues something that a detector looks for.
_PIECES = (
    "a", "1", " ", "\\", '"', "-", ".", "@", "a@b.cc ", "eyJaaaaaaaa", "_AKIA" + "A" * 16, "sk-a", "SG.a", "key=",
    "password=", 'password="', "password: a ", "://a:", "curl ", "mysql -", "Cookie: a=b;", "Bearer ", "+1", "01 ",
    "phone 1", "4111 ", "DE89 ", "-----BEGIN PRIVATE KEY-----", "[REDACTED:secret]", '{"a":', "abcd:", ")",
)  # fmt: skip
_SMALL, _GROWTH = 10_000, 8


def _seconds(redact: Redact, text: str) -> float:
    request = TRACES.request()
    span = request.resource_spans.add().scope_spans.add().spans.add()
    span.attributes.add(key="text").value.string_value = text
    batch, started = Batch(TRACES, Payload(request.SerializeToString(), 1)), time.process_time()
    redact.apply(batch)
    return time.process_time() - started


def run(plan: Plan) -> Iterator[Table]:
    redact = Redact(RedactSettings(detectors=[*RedactSettings().detectors, "ip"]), Host("redact"))
    results = []
    pairs = list(itertools.combinations_with_replacement(_PIECES, 2))
    for first, second in pairs[:: round(1 / plan.scale)]:
        unit = first + second
        small, large = (unit * (size // len(unit)) for size in (_SMALL, _SMALL * _GROWTH))
        seconds = _seconds(redact, large)
        # Below a few milliseconds the ratio is noise.
        results.append(
            (seconds / _GROWTH / max(_seconds(redact, small), 0.002), seconds / len(large) * 1e6, unit)
        )
    rows: list[Row] = []
    for ratio, per_megabyte, unit in (max(results), max(results, key=lambda result: result[1])):
        growth = Figure.of([ratio], "x")
        rows.append(
            {
                "Repeated text": f"`{unit}`",
                "Seconds per MB": Figure.of([per_megabyte]),
                "Time per byte, large over small": growth,
                "At most": at_most(growth, 2.5),
            }
        )
    yield Table(
        f"`redact` on {len(results)} hard texts of 10 and 80 kB: the worst growth, and the slowest", rows
    )

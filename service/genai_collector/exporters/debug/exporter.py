"""Says on standard output what passes. Content is printed only with `verbosity: detailed`."""

import asyncio
import sys

from ...component.authentication import NONE_PASSED, PassedHeaders
from ...component.host import Host
from ...otlp.batch import Batch, Payload
from ...otlp.codec import json_encode
from ...otlp.signals import METRICS, Signal
from ...util.terminal import printable
from ..base import Exporter, Outcome, Verdict
from . import DebugExporterSettings


class DebugExporter(Exporter):
    def __init__(self, settings: DebugExporterSettings, host: Host) -> None:
        self._verbosity = settings.verbosity

    def describe(self, signal: Signal) -> str:
        return f"standard output ({self._verbosity})"

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        lines = [f"{signal.name}: {payload.items} {signal.noun}, {len(payload.data)} bytes"]
        if self._verbosity == "detailed":
            lines.append(json_encode.encode(signal, payload.data).decode())
        elif self._verbosity == "normal" and signal is not METRICS:
            # Not even names, which some emitters fill with the prompt.
            for record in Batch(signal, payload).records():
                ids = f"trace {record.message.trace_id.hex()} span {record.message.span_id.hex()}"
                lines.append(f"  {ids}, {len(record.keys)} attributes")
        text = "".join(f"{printable(line)}\n" for line in lines).encode()
        await asyncio.to_thread(_print, text)
        return Outcome(Verdict.ACCEPTED, bytes_sent=len(text))


def _print(text: bytes) -> None:
    sys.stdout.buffer.write(text)
    sys.stdout.buffer.flush()

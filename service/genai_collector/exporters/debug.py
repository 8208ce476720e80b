"""Says on standard output what passes. Content is printed only with `verbosity: detailed`."""

import asyncio
import sys

from ..config.exporters import DebugExporterSettings
from ..otlp import json_encode
from ..otlp.batch import Batch, Payload
from ..otlp.signals import METRICS, Signal
from ..terminal import printable
from .base import Exporter, Outcome, Verdict


class DebugExporter(Exporter):
    def __init__(self, settings: DebugExporterSettings) -> None:
        self._verbosity = settings.verbosity

    def destination(self, signal: Signal) -> str:
        return f"standard output ({self._verbosity})"

    async def send(self, signal: Signal, payload: Payload, timeout: float) -> Outcome:
        lines = [f"{signal.name}: {payload.items} {signal.noun}, {len(payload.data)} bytes"]
        if self._verbosity == "detailed":
            lines.append(json_encode.encode(signal, payload.data).decode())
        elif self._verbosity == "normal" and signal is not METRICS:
            # Not even names, which some emitters fill with the prompt.
            for group in Batch(signal, payload).groups:
                for item in map(group.open, range(len(group.encoded))):
                    ids = f"trace {item.message.trace_id.hex()} span {item.message.span_id.hex()}"
                    lines.append(f"  {ids}, {len(item.keys)} attributes")
        text = "".join(f"{printable(line)}\n" for line in lines).encode()
        await asyncio.to_thread(_print, text)
        return Outcome(Verdict.ACCEPTED, bytes_sent=len(text))


def _print(text: bytes) -> None:
    sys.stdout.buffer.write(text)
    sys.stdout.buffer.flush()

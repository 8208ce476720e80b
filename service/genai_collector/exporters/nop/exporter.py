"""Counts what it discards."""

from ...component.authentication import NONE_PASSED, PassedHeaders
from ...component.host import Host
from ...otlp.batch import Payload
from ...otlp.signals import Signal
from ...telemetry.metrics import counter
from ..base import Exporter, Outcome, Verdict
from . import NopSettings

DISCARDED = counter(
    "genai_collector_discarded_items_total",
    "Items that a `nop` exporter discarded, such as those of a signal that the backend has no route for.",
    "exporter",
    "data_type",
)


class NopExporter(Exporter):
    def __init__(self, settings: NopSettings, host: Host) -> None:
        self._name = host.name

    def describe(self, signal: Signal) -> str:
        return "discarded"

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        DISCARDED.labels(self._name, signal.name).inc(payload.items)
        return Outcome(Verdict.ACCEPTED)

"""The wait, at shutdown, for the queues to empty."""

import asyncio
import time

from ..delivery.durable_exporter import DurableExporter
from ..delivery.failures import RULES
from ..exporters.base import Verdict
from .stop import Stop


class Drain:
    def __init__(self, exporters: list[DurableExporter], stop: Stop, timeout: float) -> None:
        self._stop = stop
        self._deadline = time.monotonic() + timeout
        self._failures_before = {exporter: exporter.destination.total_failures for exporter in exporters}
        for exporter in exporters:
            exporter.destination.policy.skip_backoff()
            exporter.queue.changed.set()

    async def wait(self) -> None:
        while time.monotonic() < self._deadline and not self._stop.forced:
            if all(exporter.is_idle or self._is_hopeless(exporter) for exporter in self._failures_before):
                return
            await asyncio.sleep(0.02)

    def _is_hopeless(self, exporter: DurableExporter) -> bool:
        destination, policy = exporter.destination, exporter.destination.policy
        if not policy.consecutive_failures or destination.total_failures == self._failures_before[exporter]:
            return False
        if RULES[policy.last_failure].blames_data:
            return policy.is_down or not policy.backlog.has_ready
        return self._stop.hurried.is_set() or policy.last_failure is Verdict.BLOCKED

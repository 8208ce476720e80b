"""Sends offline results to a backend, with the service's retries and halving but no queue."""

import asyncio
import time

from ..config.model import Config
from ..delivery.attempt import Attempt, History
from ..delivery.link import Link
from ..errors import UserError
from ..exporters.base import Exporter, Verdict
from ..exporters.build import build_exporter
from ..otlp.batch import Payload
from ..otlp.signals import SIGNALS, Signal

_REQUEST_BYTES = 2 << 20
# Seconds with no progress after which the backend counts as gone.
_GIVE_UP_AFTER = 30


class Backfill:
    def __init__(self, config: Config) -> None:
        self.sent = self.refused = 0
        self._runner = asyncio.Runner()
        self._exporters: list[Exporter] = []
        self._links = self._runner.run(self._connect(config))
        self._pending: dict[Signal, list[Payload]] = {signal: [] for signal in self._links}
        self._pending_bytes = 0

    def add(self, signal: Signal, payload: Payload) -> None:
        self._pending[signal].append(payload)
        self._pending_bytes += len(payload.data)
        if self._pending_bytes > _REQUEST_BYTES:
            self.flush()

    def flush(self) -> None:
        for signal, payloads in self._pending.items():
            if payloads:
                self._runner.run(self._send(self._links[signal], payloads))
                payloads.clear()
        self._pending_bytes = 0

    def close(self) -> None:
        for exporter in self._exporters:
            self._runner.run(exporter.close())
        self._runner.close()

    async def _connect(self, config: Config) -> dict[Signal, Link]:
        exporters = {name: build_exporter(config, name) for name in config.exporters}
        self._exporters += exporters.values()
        return {
            SIGNALS[signal]: Link(pipeline.exporters[0], exporters[pipeline.exporters[0]], SIGNALS[signal])
            for signal, pipeline in config.service.pipelines.items()
        }

    async def _send(self, link: Link, payloads: list[Payload]) -> None:
        history, progressed_at = History(), time.monotonic()
        while payloads:
            attempt, sent = Attempt(link, history), link.sent_items.value
            offered = sum(payload.items for payload in payloads)
            await attempt.run(payloads)
            payloads = attempt.kept
            delivered = int(link.sent_items.value - sent)
            self.sent += delivered
            self.refused += offered - delivered - sum(payload.items for payload in payloads)
            progressed_at = time.monotonic() if attempt.delivered_any else progressed_at
            if payloads:
                wait = max(link.resume_at - time.monotonic(), 0.2)
                if link.last_failure is Verdict.BLOCKED or time.monotonic() - progressed_at > _GIVE_UP_AFTER:
                    raise UserError(
                        f"cannot export {link.signal.name}: {link.last_reason}; {self.sent} items were sent"
                    )
                await asyncio.sleep(wait)

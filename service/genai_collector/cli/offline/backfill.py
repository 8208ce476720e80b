"""Sends offline results to a backend, with the service's retries and halving but no queue."""

import asyncio
import time
from pathlib import Path

from ...component.host import Host
from ...config.errors import UserError
from ...config.model import Config
from ...delivery.destination import Destination
from ...delivery.failures import RULES
from ...exporters.base import Exporter, Verdict
from ...otlp.batch import Payload
from ...otlp.signals import SIGNALS, Signal
from ...runtime.build import build

_REQUEST_BYTES = 2 << 20
# Seconds with no progress after which the backend counts as gone, or as refusing the data that is left.
_GIVE_UP_AFTER = 30
_REFUSED_AFTER = 5


class Backfill:
    def __init__(self, config: Config) -> None:
        self.sent = self.refused = 0
        self._runner = asyncio.Runner()
        self._exporters: list[Exporter] = []
        self._destinations = self._runner.run(self._connect(config))
        self._pending: dict[Signal, list[Payload]] = {signal: [] for signal in self._destinations}
        self._pending_bytes = 0

    def add(self, signal: Signal, payload: Payload) -> None:
        self._pending[signal].append(payload)
        self._pending_bytes += len(payload.data)
        if self._pending_bytes > _REQUEST_BYTES:
            self.flush()

    def flush(self) -> None:
        for signal, payloads in self._pending.items():
            if payloads:
                self._runner.run(self._send(self._destinations[signal], payloads))
                payloads.clear()
        self._pending_bytes = 0

    def close(self) -> None:
        for exporter in self._exporters:
            self._runner.run(exporter.shutdown())
        self._runner.close()

    async def _connect(self, config: Config) -> dict[Signal, Destination]:
        exporters = {name: build(config, "exporters", Host(name)) for name in config.exporters}
        self._exporters += exporters.values()
        names = {
            SIGNALS[signal]: pipeline.exporters[0] for signal, pipeline in config.service.pipelines.items()
        }
        return {signal: Destination(name, exporters[name], signal, 1) for signal, name in names.items()}

    async def _send(self, destination: Destination, payloads: list[Payload]) -> None:
        policy, name = destination.policy, Path()
        file, sent_before, progressed_at = policy.bisector(payloads), self.sent, time.monotonic()
        policy.backlog.claim(name, file)
        while not file.is_done:
            asked_at = time.monotonic()
            if not (request := policy.next_request()):
                await asyncio.sleep(min(max(policy.wake_at(asked_at) - time.monotonic(), 0), 1))
                continue
            outcome = await destination.send(request)
            if outcome.verdict is Verdict.ACCEPTED:
                self.sent += max(0, request.piece.items - outcome.rejected)
                progressed_at = time.monotonic()
            waited = time.monotonic() - progressed_at
            rule = RULES.get(outcome.verdict)
            if rule and rule.blames_data and not file.ready and waited > _REFUSED_AFTER:
                break
            if outcome.verdict is Verdict.BLOCKED or waited > _GIVE_UP_AFTER:
                raise UserError(
                    f"cannot export {destination.signal.name}: {outcome.reason}; {self.sent} items were sent"
                )
        policy.forget(name)
        self.refused += sum(payload.items for payload in payloads) - (self.sent - sent_before)

"""One configured exporter, with a queue for each signal that it is given."""

import asyncio
from functools import partial
from pathlib import Path

from ..component.authentication import PassedHeaders
from ..component.interfaces import Component, Consumer
from ..config.errors import UserError
from ..exporters.base import Exporter
from ..exporters.settings import SendingQueue
from ..otlp.signals import Signal
from ..storage import segments
from ..storage.queue import Queue
from .destination import Destination
from .durable_exporter import DurableExporter
from .tenants import Tenants


class QueuedExporter(Component):
    def __init__(
        self, name: str, exporter: Exporter, settings: SendingQueue, data_dir: Path, workers: int
    ) -> None:
        self.exporter = exporter
        self._by_signal: dict[Signal, Tenants] = {}
        self._name, self._settings, self._data_dir, self._workers = name, settings, data_dir, workers
        self._running: list[asyncio.Task[None]] = []

    @property
    def queues(self) -> list[DurableExporter]:
        return [each for tenants in self._by_signal.values() for each in tenants.exporters]

    def for_signal(self, signal: Signal) -> Consumer:
        if signal not in self._by_signal:
            own = self._durable(signal, segments.folder_of(self._data_dir, self._name, signal), {})
            self._by_signal[signal] = Tenants(
                own, self.exporter.authenticator, partial(self._durable, signal)
            )
        tenants = self._by_signal[signal]
        return tenants if self.exporter.authenticator else tenants.own

    def _durable(self, signal: Signal, folder: Path, passed: PassedHeaders) -> DurableExporter:
        settings = self._settings
        destination = Destination(self._name, self.exporter, signal, settings.num_consumers, passed)
        try:
            queue = Queue(destination.name, folder, settings.capacity, self._workers)
        except OSError as error:
            raise UserError(f"cannot use the queue folder {folder}: {error.strerror}") from None
        return DurableExporter(destination, queue, settings.when_full == "drop")

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        await self.exporter.start(tasks)
        self._running = [tasks.create_task(each.run()) for each in self._by_signal.values()]
        for _ in range(2):
            await asyncio.sleep(0)  # They must be running before they are given data.

    async def shutdown(self, grace: float = 0) -> None:
        for each in self._by_signal.values():
            each.stop(grace)
        if self._running:
            await asyncio.wait(self._running)
        await self.exporter.shutdown()

"""One configured exporter, with a queue for each signal that it is given."""

import asyncio
from pathlib import Path

from ..component.interfaces import Component
from ..config.errors import UserError
from ..exporters.base import Exporter
from ..exporters.settings import SendingQueue
from ..otlp.signals import Signal
from ..storage import segments
from ..storage.queue import Queue
from .destination import Destination
from .durable_exporter import DurableExporter


class QueuedExporter(Component):
    def __init__(
        self, name: str, exporter: Exporter, settings: SendingQueue, data_dir: Path, workers: int
    ) -> None:
        self.exporter = exporter
        self.by_signal: dict[Signal, DurableExporter] = {}
        self._name, self._settings, self._data_dir, self._workers = name, settings, data_dir, workers
        self._running: list[asyncio.Task[None]] = []

    def for_signal(self, signal: Signal) -> DurableExporter:
        if signal not in self.by_signal:
            settings, folder = self._settings, segments.folder_of(self._data_dir, self._name, signal)
            destination = Destination(self._name, self.exporter, signal, settings.num_consumers)
            try:
                queue = Queue(destination.name, folder, settings.capacity, self._workers)
            except OSError as error:
                raise UserError(f"cannot use the queue folder {folder}: {error.strerror}") from None
            self.by_signal[signal] = DurableExporter(destination, queue, settings.when_full == "drop")
        return self.by_signal[signal]

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        await self.exporter.start(tasks)
        self._running = [tasks.create_task(each.run()) for each in self.by_signal.values()]
        await asyncio.sleep(0)  # They must be running before they are given data.

    async def shutdown(self, grace: float = 0) -> None:
        for each in self.by_signal.values():
            each.stop(grace)
        if self._running:
            await asyncio.wait(self._running)
        await self.exporter.shutdown()

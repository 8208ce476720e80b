"""Gives each set of passed headers a sender and a queue, so that no tenant's data meets or waits for another's."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..component.authentication import Authenticator, PassedHeaders
from ..component.errors import RetryableError
from ..config.errors import UserError
from ..otlp.batch import Batch
from ..storage import segments, tenants
from .durable_exporter import DurableExporter

_SWEEP_INTERVAL = 2
_IDLE_FOR = 30
# Each holds a file open.
_MOST_ACTIVE = 256


@dataclass
class _Tenant:
    exporter: DurableExporter
    last_used: float = 0
    requests: int = 0


class Tenants:
    """One exporter's, for one signal. Data with no passed headers goes to `own`."""

    def __init__(
        self,
        own: DurableExporter,
        authenticator: Authenticator | None,
        build: Callable[[Path, PassedHeaders], DurableExporter],
    ) -> None:
        self.own, self._authenticator, self._build = own, authenticator, build
        self._active: dict[Path, _Tenant] = {}
        self._tasks = asyncio.TaskGroup()
        self._stopping, self._grace = asyncio.Event(), 0.0

    @property
    def exporters(self) -> list[DurableExporter]:
        return [self.own, *(tenant.exporter for tenant in self._active.values())]

    async def consume(self, batches: list[Batch]) -> None:
        if not (headers := self._authenticator and self._authenticator.headers_to_pass(batches[0].metadata)):
            return await self.own.consume(batches)
        tenant = self._tenant(headers)
        tenant.requests += 1
        try:
            if not tenant.last_used:
                await asyncio.sleep(0)  # It must be running before it is given data.
            await tenant.exporter.consume(batches)
        finally:
            tenant.requests -= 1
            tenant.last_used = time.monotonic()

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self.own.run())
            is_first = True
            while not self._stopping.is_set():
                await self._sweep(is_first)
                is_first = False
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._stopping.wait(), _SWEEP_INTERVAL)
            for exporter in self.exporters:
                exporter.stop(self._grace)

    def stop(self, grace: float) -> None:
        self._grace = grace
        self._stopping.set()

    async def _sweep(self, is_first: bool) -> None:
        """Finds what an earlier run, another worker or `queue retry` has left."""
        folder = self.own.queue.folder
        if not (folder.parent / segments.TENANTS).is_dir():
            return
        self._retire_idle()
        for headers, has_data in await asyncio.to_thread(tenants.stored_beside, folder):
            # After a crash, one with no data is opened too, since closing it removes its headers.
            if has_data or (is_first and len(self._active) < _MOST_ACTIVE):
                with suppress(RetryableError):
                    self._tenant(headers)

    def _tenant(self, headers: PassedHeaders) -> _Tenant:
        folder = tenants.folder_of(self.own.queue.folder, headers)
        if folder not in self._active:
            name = self.own.destination.name
            if self._stopping.is_set():
                raise RetryableError(f"{name} is stopping")
            if len(self._active) >= _MOST_ACTIVE:
                self._make_room()
            try:
                file = tenants.HeadersFile(folder, headers)
            except OSError as error:
                raise RetryableError(f"the queue of {name} cannot be written: {error.strerror}") from None
            try:
                exporter = self._build(folder, headers)
            except UserError:
                file.close()
                raise RetryableError(f"the queue of {name} cannot be written") from None
            running = self._tasks.create_task(exporter.run())
            running.add_done_callback(lambda _: file.close())
            self._active[folder] = _Tenant(exporter)
        return self._active[folder]

    def _retire_idle(self) -> None:
        for folder, tenant in list(self._active.items()):
            if (
                tenant.exporter.is_idle
                and not tenant.requests
                and time.monotonic() - tenant.last_used >= _IDLE_FOR
            ):
                self._active.pop(folder).exporter.stop(0)

    def _make_room(self) -> None:
        """A tenant that is put to rest keeps its data on disk, and a sweep gives it another turn."""
        resting = [folder for folder, tenant in self._active.items() if not tenant.requests]
        if not resting:
            raise RetryableError(f"{self.own.destination.name} is busy with too many tenants")
        folder = min(resting, key=lambda each: not self._active[each].exporter.is_idle)
        self._active.pop(folder).exporter.stop(_SWEEP_INTERVAL)

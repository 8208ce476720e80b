"""One process's receivers, pipelines and exporters, from start through reloads to shutdown."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace

from ..component.errors import RetryableError
from ..component.host import Host
from ..component.registry import factory_of, type_of
from ..config.model import Config
from ..delivery.durable_exporter import DurableExporter
from ..delivery.queued_exporter import QueuedExporter
from ..otlp.batch import Batch
from ..otlp.signals import SIGNALS
from ..receivers.base import Receiver, ReceiverHost
from ..receivers.budget import Budget
from ..telemetry import metrics
from .admin.tap import Filter, Tap
from .build import build, build_extensions, processors_for
from .drain import Drain
from .graph import Graph
from .startup import Listeners
from .stop import Stop

log = logging.getLogger(__name__)

# How long an exporter that a reload has replaced waits for the answers to its last requests.
_HANDOVER = 10
# How long a stage may take at shutdown to send on what it can. The rest stays on disk.
_FLUSH = 3


@dataclass(frozen=True)
class _Generation:
    """What one config is running as. Receivers and exporters may go on into the next."""

    config: Config
    receivers: dict[str, Receiver]
    graph: Graph
    exporters: dict[str, QueuedExporter]


@dataclass(frozen=True)
class _Entry:
    """A receiver's way into whichever graph is current."""

    collector: Collector
    receiver: str

    async def consume(self, batches: list[Batch]) -> None:
        current = self.collector.current
        if not current or not (pipelines := current.graph.inputs.get((self.receiver, batches[0].signal))):
            raise RetryableError("the pipelines are changing")
        current.graph.in_flight += 1
        try:
            await pipelines.consume(batches)
        finally:
            current.graph.in_flight -= 1


class Collector:
    def __init__(self, config: Config, listeners: Listeners, logs_startup: bool = True) -> None:
        """Of several workers, only one says where data goes."""
        self.is_ready = False
        self.config, self.listeners = config, listeners
        self.current: _Generation | None = None
        self._logs_startup = logs_startup
        self._tap = Tap()
        self._budget = Budget(config.service.memory_budget)
        self._tasks = asyncio.TaskGroup()
        self._changing = asyncio.Lock()
        self._retiring: asyncio.Task[None] | None = None

    async def snapshot(self) -> metrics.Snapshot:
        return metrics.snapshot()

    def follow(self, wanted: Filter) -> AsyncGenerator[bytes]:
        return self._tap.follow(wanted)

    async def run(self, stop: Stop, on_ready: Callable[[], None]) -> None:
        self._stop = stop
        async with self._tasks:
            await self.reload(self.config, self.listeners)
            self.is_ready = True
            on_ready()
            await stop.requested.wait()
            self.is_ready = False
            async with self._changing:
                await self._shut_down()

    async def reload(self, config: Config, listeners: Listeners) -> None:
        """Build and start what is new, then swap it in. After an exception, what was running still is."""
        async with self._changing, AsyncExitStack() as undo:
            old = self.current
            if old and not self.is_ready:
                return
            host = Host("", config.data_dir, build_extensions(config))
            exporters = {
                name: self._exporter(config, replace(host, name=name), undo) for name in config.exporters
            }
            graph = Graph(config, host, lambda name, signal: exporters[name].for_signal(signal), self._tap)
            hosts = {name: self._receiver_host(config, listeners, host, name) for name in config.receivers}
            receivers: dict[str, Receiver] = {name: build(config, "receivers", hosts[name]) for name in hosts}
            for name, exporter in exporters.items():
                if not old or exporter is not old.exporters.get(name):
                    await exporter.start(self._tasks)
            for stage in graph.stages:
                undo.push_async_callback(stage.shutdown)
                await stage.start(self._tasks)
            new = _Generation(config, receivers, graph, exporters)
            self.current = old or new
            # Those that may fail to start go first, while the running ones are still as they were.
            for name in sorted(receivers, key=lambda name: bool(old and name in old.receivers)):
                running = old and old.receivers.get(name)
                if running and await running.reconfigure(config.receivers[name], hosts[name]):
                    receivers[name] = running
                else:
                    undo.push_async_callback(receivers[name].shutdown)
                    await receivers[name].start(self._tasks)
            undo.pop_all()
            self.current, self.config, self.listeners = new, config, listeners
            self._budget.limit = config.service.memory_budget
            self._report(new)
            if old:
                self._retiring = self._tasks.create_task(self._retire(old, new, self._retiring))

    def _exporter(self, config: Config, host: Host, undo: AsyncExitStack) -> QueuedExporter:
        """The running one, with its connections and what it has learned, unless its settings have changed."""
        name, old = host.name, self.current
        if (
            old
            and name in old.exporters
            and _exporter_facts(old.config, name) == _exporter_facts(config, name)
        ):
            return old.exporters[name]
        exporter = build(config, "exporters", host)
        if self._logs_startup and (advice := exporter.advice()):
            log.info("%s: %s", name, advice)
        queued = QueuedExporter(
            name, exporter, config.exporters[name].sending_queue, config.data_dir, config.service.workers
        )
        undo.push_async_callback(queued.shutdown)
        return queued

    def _receiver_host(self, config: Config, listeners: Listeners, host: Host, name: str) -> ReceiverHost:
        return ReceiverHost(
            name,
            host.data_dir,
            host.extensions,
            outputs={SIGNALS[signal]: _Entry(self, name) for signal in config.signals_of("receivers", name)},
            budget=self._budget,
            addresses={
                protocol: address for (owner, protocol), address in listeners.items() if owner == name
            },
            shares_ports=config.service.workers > 1,
            fails_closed=any(factory_of("processors", each).fails_closed for each in config.processors),
        )

    def _report(self, running: _Generation) -> None:
        config, exporters = running.config, running.exporters
        for name, pipeline in config.service.pipelines.items() if self._logs_startup else ():
            signal = SIGNALS[type_of(name)]
            ends = [
                exporters[end].exporter.describe(signal) if end in exporters else end
                for end in pipeline.exporters
            ]
            steps = [
                ", ".join(pipeline.receivers),
                *processors_for(config, name, signal.name),
                ", ".join(ends),
            ]
            log.info("%s: %s", name, " -> ".join(steps))

    async def _retire(self, old: _Generation, new: _Generation, earlier: asyncio.Task[None] | None) -> None:
        """A replaced exporter leaves its queue to its successor. One that is gone is drained, as at shutdown."""
        if earlier:
            await earlier  # An older graph may still be sending to these exporters.
        await asyncio.gather(
            *(each.shutdown() for each in old.receivers.values() if each not in new.receivers.values())
        )
        await _finish(old.graph)
        replaced = [each for name, each in old.exporters.items() if new.exporters.get(name, each) is not each]
        removed = [each for name, each in old.exporters.items() if name not in new.exporters]
        await asyncio.gather(*(each.shutdown(_HANDOVER) for each in replaced))
        await Drain(_queues(removed), self._stop, new.config.service.shutdown.drain_timeout).wait()
        await _close(removed)

    async def _shut_down(self) -> None:
        assert self.current
        current, shutdown = self.current, self.config.service.shutdown
        for receiver in current.receivers.values():
            await receiver.announce_shutdown()
        # The application flushes last, after it has been told to stop too.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.hurried.wait(), shutdown.grace_period)
        drain = Drain(_queues(current.exporters.values()), self._stop, shutdown.drain_timeout)
        await drain.wait()
        await asyncio.gather(*(receiver.shutdown() for receiver in current.receivers.values()))
        if self._retiring:
            await self._retiring
        for stage in reversed(current.graph.stages):
            with suppress(TimeoutError, RetryableError, OSError):
                await asyncio.wait_for(stage.flush(), _FLUSH)
        for stage in reversed(current.graph.stages):
            await stage.shutdown()
        await drain.wait()  # For what came in as the ports closed.
        await _close(list(current.exporters.values()))


def _exporter_facts(config: Config, name: str) -> object:
    return config.exporters[name], config.signals_of("exporters", name), config.extensions


def _queues(exporters: Iterable[QueuedExporter]) -> list[DurableExporter]:
    return [each for exporter in exporters for each in exporter.queues]


async def _finish(graph: Graph) -> None:
    while graph.in_flight:
        await asyncio.sleep(0.01)
    for stage in reversed(graph.stages):
        await stage.shutdown()


async def _close(exporters: list[QueuedExporter]) -> None:
    for each in _queues(exporters):
        if not each.is_idle:
            log.info("%s: what is not delivered stays in the queue for the next start", each.destination.name)
    await asyncio.gather(*(exporter.shutdown() for exporter in exporters))

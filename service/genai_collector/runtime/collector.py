"""One process's receivers, pipelines and exporters, from start to shutdown."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from contextlib import AsyncExitStack, suppress
from functools import cache, partial

from .. import metrics
from ..access import Tokens
from ..admin.tap import Filter, Tap
from ..config.access import Auth
from ..config.addresses import Address
from ..config.model import Config, type_of
from ..config.receivers import OtlpReceiverSettings
from ..delivery import store
from ..delivery.destination import Destination
from ..delivery.durable_exporter import DurableExporter
from ..delivery.queue import Queue
from ..delivery.receipts import Receipts
from ..errors import UserError
from ..exporters.base import Exporter
from ..exporters.build import build_exporter
from ..otlp.signals import SIGNALS, Signal
from ..pipeline import Fanout, Pipeline
from ..processors.chain import Chain, build_processors
from ..receivers.base import Receiver
from ..receivers.budget import Budget
from ..receivers.intake import Intake
from .drain import Drain
from .startup import Listeners
from .stop import Stop

log = logging.getLogger(__name__)


class Collector:
    def __init__(self, config: Config, listeners: Listeners, speaks: bool = True) -> None:
        """Of several workers, only the one that `speaks` says where data goes."""
        self.is_ready = False
        self._config = config
        self._listeners = listeners
        self._speaks = speaks
        self._tap = Tap()
        self._budget = Budget(config.service.memory_budget)
        self._exporters: dict[str, Exporter] = {}
        self._durable: dict[tuple[str, Signal], DurableExporter] = {}
        self._receipts = Receipts(config.data_dir / "receipts")
        self._pipelines: dict[str, Pipeline] = {}

    async def snapshot(self) -> metrics.Snapshot:
        return metrics.snapshot()

    def follow(self, wanted: Filter) -> AsyncGenerator[bytes]:
        return self._tap.follow(wanted)

    async def run(self, stop: Stop, on_ready: Callable[[], None]) -> None:
        async with AsyncExitStack() as exporters:
            for name in self._config.exporters:
                self._exporters[name] = build_exporter(self._config, name)
                exporters.push_async_callback(self._exporters[name].close)
                if self._speaks and (advice := self._exporters[name].advice()):
                    log.info("%s: %s", name, advice)
            self._build_pipelines()
            async with asyncio.TaskGroup() as tasks:
                for exporter in self._durable.values():
                    tasks.create_task(exporter.run())
                await asyncio.sleep(0)  # Exporters run before receivers, and stop after them.
                await self._receive(stop, on_ready, tasks)
                for exporter in self._durable.values():
                    if not exporter.is_idle:
                        name = exporter.destination.name
                        log.info("%s: what is not delivered stays in the queue for the next start", name)
                    exporter.stop()

    async def _receive(self, stop: Stop, on_ready: Callable[[], None], tasks: asyncio.TaskGroup) -> None:
        shutdown = self._config.service.shutdown
        receivers = [
            server for name in self._config.receivers for server in self._build_receivers(name, tasks)
        ]
        try:
            for receiver in receivers:
                await receiver.start(self._config.service.workers > 1)
            self.is_ready = True
            on_ready()
            await stop.requested.wait()
            self.is_ready = False
            for receiver in receivers:
                await receiver.announce_shutdown()
            # The application flushes last, after it has been told to stop too.
            with suppress(TimeoutError):
                await asyncio.wait_for(stop.hurried.wait(), shutdown.grace_period)
            drain = Drain(list(self._durable.values()), stop, shutdown.drain_timeout)
            await drain.wait()
        finally:
            await asyncio.gather(*(receiver.stop() for receiver in receivers))
        await drain.wait()  # For what came in as the ports closed.

    def _build_pipelines(self) -> None:
        config = self._config
        processors = build_processors(config, config.data_dir)
        spares = cache(partial(build_processors, config, config.data_dir))

        def spare_chain(name: str, signal: Signal) -> Chain:
            return Chain(name, signal, config.service.pipelines[name].processors, spares())

        for name, settings in config.service.pipelines.items():
            signal = SIGNALS[type_of(name)]
            chain = Chain(name, signal, settings.processors, processors)
            self._pipelines[name] = Pipeline(
                chain,
                partial(spare_chain, name, signal),
                [self._durable_exporter(exporter, signal) for exporter in settings.exporters],
            )
            if self._speaks:
                destinations = ", ".join(
                    self._exporters[exporter].destination(signal) for exporter in settings.exporters
                )
                log.info(
                    "%s: %s", name, " -> ".join([", ".join(settings.receivers), *chain.names, destinations])
                )

    def _durable_exporter(self, name: str, signal: Signal) -> DurableExporter:
        if (name, signal) not in self._durable:
            config, settings = self._config, self._config.exporters[name].sending_queue
            destination = Destination(name, self._exporters[name], signal, settings.num_consumers)
            folder = store.folder_of(config.data_dir, name, signal)
            try:
                queue = Queue(destination.name, folder, settings.capacity, config.service.workers)
            except OSError as error:
                raise UserError(f"cannot use the queue folder {folder}: {error.strerror}") from None
            self._durable[name, signal] = DurableExporter(destination, queue, settings.when_full == "drop")
        return self._durable[name, signal]

    def _build_receivers(self, name: str, tasks: asyncio.TaskGroup) -> list[Receiver]:
        """Each kind is imported only when it is used."""
        settings = self._config.receivers[name]
        if not isinstance(settings, OtlpReceiverSettings):
            from ..receivers.kafka import KafkaReceiver

            return [KafkaReceiver(self._config, intake, tasks) for intake in self._intakes(name, "kafka")]
        receivers: list[Receiver] = []
        if listener := settings.protocols.grpc:
            from ..receivers.grpc import GrpcReceiver

            receivers.append(GrpcReceiver(listener, *self._listening(name, "grpc", listener.auth)))
        if http_listener := settings.protocols.http:
            from ..receivers.http import HttpReceiver

            receivers.append(HttpReceiver(http_listener, *self._listening(name, "http", http_listener.auth)))
        return receivers

    def _listening(
        self, name: str, protocol: str, auth: Auth | None
    ) -> tuple[Address, list[Intake], Tokens | None]:
        token = self._config.bearer_token(auth)
        return (
            self._listeners[name, protocol],
            self._intakes(name, protocol),
            Tokens(token) if token else None,
        )

    def _intakes(self, receiver: str, transport: str) -> list[Intake]:
        by_signal: dict[Signal, list[Pipeline]] = {}
        for name, pipeline in self._pipelines.items():
            if receiver in self._config.service.pipelines[name].receivers:
                by_signal.setdefault(pipeline.chain.signal, []).append(pipeline)
        return [
            Intake(receiver, transport, signal, Fanout(pipelines, self._tap, self._receipts), self._budget)
            for signal, pipelines in by_signal.items()
        ]

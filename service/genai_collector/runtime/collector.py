"""One process's receivers, pipelines and lanes, from start to shutdown."""

import asyncio
import logging
import time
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
from ..delivery.lane import Lane
from ..delivery.link import Link
from ..delivery.queue import Queue
from ..errors import UserError
from ..exporters.base import Exporter, Verdict
from ..exporters.build import build_exporter
from ..otlp.signals import SIGNALS, Signal
from ..pipeline import Pipeline, Route
from ..processors.chain import Chain, build_processors
from ..receivers.base import Receiver
from ..receivers.budget import Budget
from ..receivers.intake import Intake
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
        self._lanes: dict[tuple[str, Signal], Lane] = {}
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
            self._build_pipelines()
            async with asyncio.TaskGroup() as tasks:
                lanes = [tasks.create_task(lane.run()) for lane in self._lanes.values()]
                await asyncio.sleep(0)  # Lanes run before receivers, and stop after them.
                await self._receive(stop, on_ready, tasks)
                await self._drain(stop)
                for lane in lanes:
                    lane.cancel()

    async def _receive(self, stop: Stop, on_ready: Callable[[], None], tasks: asyncio.TaskGroup) -> None:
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
                await asyncio.wait_for(stop.hurried.wait(), self._config.service.shutdown.grace_period)
        finally:
            await asyncio.gather(*(receiver.stop() for receiver in receivers))

    async def _drain(self, stop: Stop) -> None:
        deadline = time.monotonic() + self._config.service.shutdown.drain_timeout
        failures = {lane: lane.link.failures for lane in self._lanes.values()}
        for lane in failures:
            lane.link.skip_pause()
            lane.queue.changed.set()

        def is_hopeless(lane: Lane) -> bool:
            failed_again = lane.link.failures > failures[lane]
            return failed_again and (stop.hurried.is_set() or lane.link.last_failure is Verdict.BLOCKED)

        while time.monotonic() < deadline and not stop.forced:
            if all(lane.is_idle or is_hopeless(lane) for lane in failures):
                break
            await asyncio.sleep(0.02)
        for lane in failures:
            if not lane.is_idle:
                log.info("%s: what is not delivered stays in the queue for the next start", lane.link.name)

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
                [self._lane(exporter, signal) for exporter in settings.exporters],
            )
            if self._speaks:
                destinations = ", ".join(
                    self._exporters[exporter].destination(signal) for exporter in settings.exporters
                )
                log.info(
                    "%s: %s", name, " -> ".join([", ".join(settings.receivers), *chain.names, destinations])
                )

    def _lane(self, exporter: str, signal: Signal) -> Lane:
        if (exporter, signal) not in self._lanes:
            config, link = self._config, Link(exporter, self._exporters[exporter], signal)
            settings, folder = (
                config.exporters[exporter].sending_queue,
                store.folder_of(config.data_dir, exporter, signal),
            )
            try:
                queue = Queue(link.name, folder, settings.capacity, config.service.workers)
            except OSError as error:
                raise UserError(f"cannot use the queue folder {folder}: {error.strerror}") from None
            self._lanes[exporter, signal] = Lane(link, queue, settings.num_consumers)
        return self._lanes[exporter, signal]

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
            Intake(receiver, transport, signal, Route(pipelines, self._tap), self._budget)
            for signal, pipelines in by_signal.items()
        ]

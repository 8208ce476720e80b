"""Builds a config's pipelines, from their exporters back to their receivers."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial

from ..component.host import Host
from ..component.interfaces import Consumer, Stage
from ..component.registry import type_of
from ..config.model import Config
from ..config.pipelines import listing
from ..delivery.receipts import Receipts
from ..otlp.signals import SIGNALS, Signal
from .admin.tap import Tap
from .build import build, processors_for
from .consumers import Fanout
from .processing import Processing


class Graph:
    def __init__(
        self, config: Config, host: Host, exporter: Callable[[str, Signal], Consumer], tap: Tap
    ) -> None:
        # Each comes after those that it sends to.
        self.stages: list[Stage] = []
        # Requests that have entered and are not answered yet.
        self.in_flight = 0
        self._config, self._host, self._exporter = config, host, exporter
        self._receipts = Receipts(config.data_dir / "receipts")
        self._processing = Processing(config, host, config.data_dir, self.stages, tap)
        self._pipeline, self._connector = cache(self._build_pipeline), cache(self._build_connector)
        # By receiver and signal.
        self.inputs = {
            (name, SIGNALS[signal]): self._pipelines_of(name, SIGNALS[signal])
            for name in config.receivers
            for signal in config.signals_of("receivers", name)
        }
        self._processing.adopt_spools()

    def _pipelines_of(self, source: str, signal: Signal) -> Consumer:
        names = listing(self._config.service.pipelines, "receivers", source, signal.name)
        return self._fanout(source, {name: self._pipeline(name) for name in names})

    def _fanout(self, source: str, outputs: Mapping[str, Consumer]) -> Consumer:
        if len(outputs) == 1:
            return next(iter(outputs.values()))
        return Fanout({f"{source} {name}": output for name, output in outputs.items()}, self._receipts)

    def _build_pipeline(self, pipeline: str) -> Consumer:
        config, signal = self._config, SIGNALS[type_of(pipeline)]
        outputs = {
            name: (self._connector if name in config.connectors else self._exporter)(name, signal)
            for name in config.service.pipelines[pipeline].exporters
        }
        processors = processors_for(config, pipeline, signal.name)
        return self._processing.add(pipeline, processors, tuple(outputs), self._fanout(pipeline, outputs))

    def _build_connector(self, name: str, signal: Signal) -> Consumer:
        fed = listing(self._config.service.pipelines, "receivers", name, signal.name)
        host = replace(
            self._host,
            name=name,
            downstream=self._pipelines_of(name, signal),
            pipelines={each: self._pipeline(each) for each in fed},
            fanout=partial(self._fanout, name),
        )
        self.stages.append(build(self._config, "connectors", host))
        return self.stages[-1]

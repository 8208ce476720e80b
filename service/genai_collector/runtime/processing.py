"""Joins each pipeline's processors, and finds the way on for data that one of them has held."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..component.factory import SPANS_AND_LOGS
from ..component.host import Host, Place
from ..component.interfaces import Consumer, Stage
from ..component.registry import factory_of, type_of
from ..config.model import Config
from ..otlp.batch import Batch
from ..otlp.signals import SIGNALS, TRACES
from ..storage.inventory import spool_path, spools
from .admin.tap import Tap
from .build import build, build_transforms
from .chain import INCOMING, OUTGOING, Chain
from .consumers import Counted, Tapped, Transforms


class _Pipeline(NamedTuple):
    processors: list[str]
    ends: tuple[str, ...]
    output: Consumer
    # By name, those of the processors that are stages.
    stages: dict[str, Consumer]


class Processing:
    def __init__(self, config: Config, host: Host, spool_dir: Path, stages: list[Stage], tap: Tap) -> None:
        """Each stage that is built is added to `stages`, after those that it sends to."""
        self._config, self._host, self._spool_dir, self._stages, self._tap = (
            config,
            host,
            spool_dir,
            stages,
            tap,
        )
        self._transforms = build_transforms(config, host.data_dir)
        self._spares = cache(partial(build_transforms, config, host.data_dir))
        self._pipelines: dict[str, _Pipeline] = {}
        self._spools: set[Path] = set()
        self._resume: Callable[[Place], Consumer | None] = cache(self._way_on)
        self._bounds = cache(self._bounds_before)

    def add(self, pipeline: str, processors: list[str], ends: tuple[str, ...], output: Consumer) -> Consumer:
        """Returns the pipeline's input."""
        stages: dict[str, Consumer] = {}
        if type_of(pipeline) in SPANS_AND_LOGS:
            output = Tapped(pipeline, output, self._tap, self._conceal)
        self._pipelines[pipeline] = _Pipeline(processors, ends, output, stages)
        for position, name in reversed(list(enumerate(processors))):
            if name not in self._transforms:
                stage = self._stage(name, Place(pipeline, tuple(processors[: position + 1]), ends))
                stages[name] = Counted(stage, INCOMING.labels(name, type_of(pipeline)))
        return self._rest_of(pipeline, ())

    def adopt_spools(self) -> None:
        """Release what was held by processors that no pipeline has any more."""
        for owner, path in spools(self._spool_dir):
            if path not in self._spools:
                from ..processors.holding import HoldingSettings
                from ..processors.holding.leftovers import Leftovers

                host = replace(self._host, name=owner, spool=path, resume=self._resume)
                self._stages.append(Leftovers(HoldingSettings(), host))

    def _stage(self, name: str, place: Place) -> Stage:
        spool = spool_path(self._spool_dir, name, self._spool_owner(name, place.pipeline))
        self._spools.add(spool)
        host = replace(
            self._host,
            name=name,
            downstream=self._resume(place),
            place=place,
            spool=spool,
            earlier=[self._config.processors[each] for each in place.passed[:-1]],
            resume=self._resume,
            bound_content=lambda held_at, payload: self._bounds(held_at).run(payload),
        )
        self._stages.append(build(self._config, "processors", host))
        return self._stages[-1]

    def _conceal(self, batch: Batch) -> None:
        """Those of every pipeline, since a connector may lead to any."""
        for transform in self._transforms.values():
            transform.conceal(batch)

    def _bounds_before(self, place: Place) -> Chain:
        still_there = filter(self._transforms.__contains__, place.passed)
        names = [name for name in still_there if factory_of("processors", name).bounds_content]
        return Chain(place.pipeline, SIGNALS[type_of(place.pipeline)], names, self._transforms)

    def _spool_owner(self, processor: str, pipeline: str) -> str:
        """`logs/x` shares the spool of `traces/x`, or else of the first traces pipeline with the processor."""
        if self._host.data_dir is None:
            return TRACES.name
        sharing = [
            name
            for name, each in self._config.service.pipelines.items()
            if type_of(name) == TRACES.name and processor in each.processors
        ]
        twin = TRACES.name + pipeline.removeprefix(type_of(pipeline))
        return twin if twin in sharing else next(iter(sharing), pipeline)

    def _way_on(self, place: Place) -> Consumer | None:
        signal = type_of(place.pipeline)
        renamed = (
            name
            for name, each in self._pipelines.items()
            if type_of(name) == signal and each.ends == place.ends
        )
        pipeline = place.pipeline if place.pipeline in self._pipelines else next(renamed, None)
        if pipeline is None:
            return None
        return Counted(self._rest_of(pipeline, place.passed), OUTGOING.labels(place.passed[-1], signal))

    def _rest_of(self, pipeline: str, passed: tuple[str, ...]) -> Consumer:
        """The transforms that data has not passed, and then the next stage or the output.

        The pipeline may have changed since the data was held, so `passed` need not be how it starts.
        """
        processors, _, output, stages = self._pipelines[pipeline]
        signal, names = SIGNALS[type_of(pipeline)], []
        for position, name in enumerate(processors):
            if name in self._transforms and name not in passed:
                names.append(name)
            elif name in stages and set(passed).isdisjoint(processors[position:]):
                output = stages[name]
                break
        chain, spares = partial(Chain, pipeline, signal, names), self._spares
        return Transforms(pipeline, chain(self._transforms), lambda: chain(spares()), output, self._tap)

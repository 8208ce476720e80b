"""Divides each request among the routes, and answers when every pipeline has its part."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

from ...component.host import Host
from ...component.interfaces import Consumer, Stage
from ...otlp import points, splitting
from ...otlp.batch import Batch, Payload, assemble
from ...otlp.record import Header, Record
from ...ottl.program import Program, drop
from ...telemetry.metrics import counter
from ...util.threads import offload_if_large
from . import RoutingSettings

UNROUTED = counter(
    "genai_collector_routing_unmatched_items_total",
    "Items that were dropped because no route matched and there are no default pipelines.",
    "connector",
)


class _Part(NamedTuple):
    """Takes the pieces of a request, and gives a pipeline what was routed to it from those."""

    pipeline: Consumer
    routed: dict[Batch, list[Payload]]

    async def consume(self, batches: list[Batch]) -> None:
        own = [
            Batch(each.signal, payload, each.metadata)
            for each in batches
            for payload in self.routed.get(each, ())
        ]
        if own:
            await self.pipeline.consume(own)


class Routing(Stage):
    def __init__(self, settings: RoutingSettings, host: Host) -> None:
        assert host.fanout
        self._routes = list(zip(settings.table, settings.programs(f"{host.name}: "), strict=True))
        self._defaults = settings.default_pipelines
        self._pipelines, self._fanout = host.pipelines, host.fanout
        self._unrouted = UNROUTED.labels(host.name)

    async def consume(self, batches: list[Batch]) -> None:
        parts: dict[str, _Part] = {}
        for batch in batches:
            for pipelines, payload in await offload_if_large(
                batch.payload.size, partial(self._divide, batch)
            ):
                for name in dict.fromkeys(pipelines) if payload.items else ():
                    part = parts.setdefault(name, _Part(self._pipelines[name], {}))
                    part.routed.setdefault(batch, []).append(payload)
        if parts:
            await self._fanout(parts).consume(batches)

    def _divide(self, arrived: Batch) -> list[tuple[list[str], Payload]]:
        rest = Batch(arrived.signal, arrived.payload, arrived.metadata)
        divided = [
            (route.pipelines, _take(rest, program, route.action == "move")) for route, program in self._routes
        ]
        unmatched = rest.close()
        if not self._defaults:
            self._unrouted.inc(unmatched.items)
        return [*divided, (self._defaults, unmatched)]


def _take(batch: Batch, program: Program, moves: bool) -> Payload:
    """A request of what matches."""
    taken: dict[Header, list[bytes]] = defaultdict(list)
    taken_points: dict[Record, list[bytes]] = defaultdict(list)
    for item, found in program.items(batch):
        if not program.run(item):
            continue
        if not isinstance(found, Record):
            for scope in found:
                taken[scope.header] += scope.remaining()
        elif found is item.part:
            taken_points[item.record].append(found.encode())
        else:
            taken[found.header].append(found.encode())
        if moves:
            drop(batch, found)
    for metric, encoded in taken_points.items():
        taken[metric.header].append(points.with_points(metric, encoded))
    return splitting.counted(batch.signal, assemble(taken.items()))

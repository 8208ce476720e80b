"""Joins processors to lanes, and gives receivers one function to call."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from .admin.tap import Tap
from .delivery.lane import Lane, deliver
from .otlp.batch import Batch, Payload
from .otlp.signals import TRACES
from .processors.chain import Chain
from .threads import LARGE, run_sized


@dataclass(frozen=True)
class Pipeline:
    chain: Chain
    # Builds the same chain of other instances, for the thread that takes a large span. Processors keep state.
    spare_chain: Callable[[], Chain]
    lanes: list[Lane]

    async def process(self, payload: Payload) -> tuple[Payload, Batch]:
        if len(payload.data) <= LARGE:
            return self.chain.run(payload)
        return await run_sized(len(payload.data), lambda: self.spare_chain().run(payload))


class Route:
    """The pipelines that one receiver feeds with one signal."""

    def __init__(self, pipelines: list[Pipeline], tap: Tap) -> None:
        self._pipelines = pipelines
        self._tap = tap

    async def consume(self, payloads: list[Payload]) -> None:
        """Return once the data is delivered or stored, or raise `Refused`. Empties `payloads` to free them."""
        results: list[list[Payload]] = [[] for _ in self._pipelines]
        sightings = []
        while payloads:
            payload = payloads.pop(0)
            for pipeline, kept in zip(self._pipelines, results, strict=True):
                result, batch = await pipeline.process(payload)
                if result.items:
                    kept.append(result)
                    if self._tap.readers and batch.signal is TRACES:
                        sightings.append(self._tap.sight(pipeline.chain.pipeline, result, batch))
            del payload, batch
            if payloads:
                await asyncio.sleep(0)  # Other requests pass between the pieces of a large one.
        pairs = zip(self._pipelines, results, strict=True)
        await deliver([(lane, kept) for pipeline, kept in pairs if kept for lane in pipeline.lanes])
        for sighting in sightings:
            self._tap.publish(sighting)

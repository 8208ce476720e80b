"""Joins processors to exporters, and gives receivers one function to call."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from .admin.tap import Tap
from .delivery.durable_exporter import DurableExporter
from .delivery.receipts import Receipts
from .otlp.batch import Batch, Payload
from .otlp.signals import TRACES
from .processors.chain import Chain
from .threads import LARGE, run_sized


@dataclass(frozen=True)
class Pipeline:
    chain: Chain
    # Builds the same chain of other instances, for the thread that takes a large span. Processors keep state.
    spare_chain: Callable[[], Chain]
    exporters: list[DurableExporter]

    async def process(self, payload: Payload) -> tuple[Payload, Batch]:
        if len(payload.data) <= LARGE:
            return self.chain.run(payload)
        return await run_sized(len(payload.data), lambda: self.spare_chain().run(payload))


class Fanout:
    """The pipelines that one receiver feeds with one signal."""

    def __init__(self, pipelines: list[Pipeline], tap: Tap, receipts: Receipts) -> None:
        self._pipelines = pipelines
        self._tap = tap
        self._receipts = receipts
        self._outputs = [
            (index, f"{pipeline.chain.pipeline} {exporter.destination.name}", exporter)
            for index, pipeline in enumerate(pipelines)
            for exporter in pipeline.exporters
        ]

    async def consume(self, payloads: list[Payload]) -> None:
        """Return once the data is delivered or stored, or raise `Refused`. Empties `payloads` to free them."""
        received = payloads.copy() if len(self._outputs) > 1 else []
        results: list[list[Payload]] = [[] for _ in self._pipelines]
        sightings = []
        while payloads:
            payload = payloads.pop(0)
            for pipeline, processed in zip(self._pipelines, results, strict=True):
                result, batch = await pipeline.process(payload)
                processed.append(result)
                if result.items and self._tap.readers and batch.signal is TRACES:
                    sightings.append(self._tap.sight(pipeline.chain.pipeline, result, batch))
            del payload, batch
            if payloads:
                await asyncio.sleep(0)  # Other requests pass between the pieces of a large one.
        if received:
            outputs = {name: (exporter.consume, results[index]) for index, name, exporter in self._outputs}
            await self._receipts.deliver_once(received, outputs)
        elif kept := [result for result in results[0] if result.items]:
            await self._outputs[0][2].consume(kept)
        for sighting in sightings:
            self._tap.publish(sighting)

"""The consumers that join components: a run of transforms, a fan-out, and a count of what passes."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

import prometheus_client

from ..component.interfaces import Consumer
from ..delivery.receipts import Receipts
from ..otlp.batch import Batch, Metadata, Payload
from ..util.threads import LARGE, offload_if_large
from .admin.tap import Tap, TapEvent, collect_rules
from .chain import Chain, Observer


class Transforms:
    """Neighbouring transforms. Those at the end of a traces pipeline, even if there are none, have the tap."""

    def __init__(
        self, pipeline: str, chain: Chain, spare: Callable[[], Chain], downstream: Consumer, tap: Tap | None
    ) -> None:
        """`spare` builds the same chain of other instances, for the thread that takes a large record."""
        self._pipeline = pipeline
        self._chain = chain
        self._spare = spare
        self._downstream = downstream
        self._tap = tap

    async def consume(self, batches: list[Batch]) -> None:
        signal, tap = batches[0].signal, self._tap if self._tap and self._tap.readers else None
        metadata = batches[0].metadata
        results: list[Batch] = []
        events: list[TapEvent] = []
        while batches:
            rules: list[list[str]] = []
            observe = partial(collect_rules, rules) if tap and tap.has_room else None
            if batches[0].payload.size <= LARGE:
                result = self._chain.run(batches.pop(0).payload, observe, metadata)
            else:
                result = await self._run_in_thread(batches.pop(0).payload, observe, metadata)
            if result.items:
                results.append(Batch(signal, result, metadata))
                events += [TapEvent(self._pipeline, result, rules)] if tap else []
            if batches:
                await asyncio.sleep(0)  # Other requests pass between the pieces of a large one.
        if results:
            await self._downstream.consume(results)
        if tap:
            tap.publish(events)

    async def _run_in_thread(self, payload: Payload, observe: Observer | None, metadata: Metadata) -> Payload:
        return await offload_if_large(payload.size, lambda: self._spare().run(payload, observe, metadata))


class Fanout:
    """Gives each output every request, and gives it once although another makes the sender repeat it."""

    def __init__(self, outputs: Mapping[str, Consumer], receipts: Receipts) -> None:
        self._outputs = outputs
        self._receipts = receipts

    async def consume(self, batches: list[Batch]) -> None:
        await self._receipts.deliver_once(batches, self._outputs)


class Counted:
    def __init__(self, consumer: Consumer, items: prometheus_client.Counter) -> None:
        self._consumer = consumer
        self._items = items

    async def consume(self, batches: list[Batch]) -> None:
        self._items.inc(sum(batch.payload.items for batch in batches))
        await self._consumer.consume(batches)

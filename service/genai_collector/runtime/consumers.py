"""The consumers that join components: a run of transforms, the tap, a fan-out, and a count of what passes."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any

import prometheus_client

from ..component.interfaces import Consumer
from ..delivery.receipts import Receipts
from ..otlp.batch import Batch, Metadata, Payload
from ..otlp.record import Record
from ..otlp.signals import TRACES
from ..util.threads import LARGE, offload_if_large
from .admin.tap import Tap, TapEvent
from .chain import Chain, Observer


class Transforms:
    """Neighbouring transforms, even if there are none."""

    def __init__(
        self, pipeline: str, chain: Chain, spare: Callable[[], Chain], downstream: Consumer, tap: Tap
    ) -> None:
        """`spare` builds the same chain of other instances, for the thread that takes a large record."""
        self._pipeline = pipeline
        self._chain = chain
        self._spare = spare
        self._downstream = downstream
        self._tap = tap

    async def consume(self, batches: list[Batch]) -> None:
        signal, metadata, tap = batches[0].signal, batches[0].metadata, self._tap
        results: list[Batch] = []
        while batches:
            spans: list[Record] = []
            observe = partial(_collect, spans) if tap.readers and signal is TRACES and tap.has_room else None
            if batches[0].payload.size <= LARGE:
                result = self._chain.run(batches.pop(0).payload, observe, metadata)
            else:
                result = await self._run_in_thread(batches.pop(0).payload, observe, metadata)
            if spans:
                tap.note_changes(self._pipeline, spans)
            if result.items:
                results.append(Batch(signal, result, metadata))
            if batches:
                await asyncio.sleep(0)  # Other requests pass between the pieces of a large one.
        if results:
            await self._downstream.consume(results)

    async def _run_in_thread(self, payload: Payload, observe: Observer | None, metadata: Metadata) -> Payload:
        return await offload_if_large(payload.size, lambda: self._spare().run(payload, observe, metadata))


def _collect(spans: list[Record], batch: Batch) -> None:
    spans += batch.opened()


class Tapped:
    """The end of a pipeline, where live readers see what has been acknowledged."""

    def __init__(self, pipeline: str, output: Consumer, tap: Tap, conceal: Callable[[Batch], None]) -> None:
        self._pipeline, self._output, self._tap, self._conceal = pipeline, output, tap, conceal

    def consume(self, batches: list[Batch]) -> Coroutine[Any, Any, None]:
        return self._consume_and_publish(batches) if self._tap.readers else self._output.consume(batches)

    async def _consume_and_publish(self, batches: list[Batch]) -> None:
        events = [TapEvent(self._pipeline, batch.signal, batch.payload, self._conceal) for batch in batches]
        await self._output.consume(batches)
        for event in events:
            self._tap.publish(event)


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

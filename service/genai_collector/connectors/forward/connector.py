"""Hands each request to every pipeline that lists the connector as a receiver."""

from ...component.host import Host
from ...component.interfaces import Stage
from ...otlp.batch import Batch
from . import ForwardSettings


class Forward(Stage):
    def __init__(self, settings: ForwardSettings, host: Host) -> None:
        assert host.downstream
        self._downstream = host.downstream

    async def consume(self, batches: list[Batch]) -> None:
        await self._downstream.consume(batches)

import asyncio

from genai_collector.component.interfaces import Stage


class Slow(Stage):
    def __init__(self, settings, host):
        self.downstream = host.downstream

    async def start(self, tasks):
        print("started", flush=True)

    async def consume(self, batches):
        await asyncio.sleep(0.05)
        await self.downstream.consume(batches)

    async def shutdown(self):
        print("shut down", flush=True)

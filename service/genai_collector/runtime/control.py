"""What a supervisor and a worker say to each other, over a socket pair that only they have."""

import asyncio
import pickle
from typing import Any, NamedTuple

from ..config.model import Config
from .startup import Listeners


class WorkerSpec(NamedTuple):
    """Sent at the start, and for each reload."""

    config: Config
    listeners: Listeners
    token: str
    logs_startup: bool


class WorkerReply(NamedTuple):
    """The port of the worker's own admin server, or why it cannot run the spec."""

    port: int = 0
    error: str = ""


class Channel(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def send(self, message: WorkerSpec | WorkerReply) -> None:
        data = pickle.dumps(message)
        self.writer.write(len(data).to_bytes(4) + data)

    async def receive(self) -> Any:
        """None once the other process has ended."""
        try:
            return pickle.loads(
                await self.reader.readexactly(int.from_bytes(await self.reader.readexactly(4)))
            )
        except EOFError, ConnectionError:
            return None

"""Runs a server for each protocol. Each is imported only when it is used."""

import asyncio
from pkgutil import resolve_name

from ..base import Receiver, ReceiverHost
from . import GRPC, HTTP, OtlpReceiverSettings

_SERVERS = {GRPC: f"{__package__}.grpc:GrpcReceiver", HTTP: f"{__package__}.http:HttpReceiver"}


class OtlpReceiver(Receiver):
    def __init__(self, settings: OtlpReceiverSettings, host: ReceiverHost) -> None:
        self._servers: dict[str, Receiver] = {
            protocol: resolve_name(_SERVERS[protocol])(each, host)
            for protocol, each in settings.by_protocol().items()
        }

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        for server in self._servers.values():
            await server.start(tasks)

    async def reconfigure(self, settings: OtlpReceiverSettings, host: ReceiverHost) -> bool:
        for protocol, each in settings.by_protocol().items():
            await self._servers[protocol].reconfigure(each, host)
        return True

    async def announce_shutdown(self) -> None:
        for server in self._servers.values():
            await server.announce_shutdown()

    async def shutdown(self) -> None:
        await asyncio.gather(*(server.shutdown() for server in self._servers.values()))

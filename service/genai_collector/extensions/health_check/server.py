"""Answers whether the service is ready."""

from asyncio import TaskGroup

from aiohttp import web

from ...component.host import Host
from ...component.interfaces import Component
from ...config.addresses import listen_address
from ...net.http_server import readiness, serve_pages
from ...net.listening import bind
from . import HealthCheckSettings


class HealthCheck(Component):
    def __init__(self, settings: HealthCheckSettings, host: Host) -> None:
        self._settings = settings
        self._host = host
        self._runner: web.ServerRunner | None = None

    async def start(self, tasks: TaskGroup) -> None:
        sockets = bind(listen_address(self._settings.endpoint), self._host.name)
        path = "/" + self._settings.path.lstrip("/")
        self._runner = await serve_pages({path: readiness(self._host.is_ready)}, sockets)

    async def shutdown(self) -> None:
        if self._runner:
            await self._runner.cleanup()

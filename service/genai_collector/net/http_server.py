"""aiohttp's low-level server, made to keep quiet about what it is sent."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Awaitable, Callable
from typing import ClassVar
from weakref import WeakSet

from aiohttp import web

from . import connections

type Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

log = logging.getLogger(__name__)
# What a connection buffers is outside the memory budget.
_READ_BUFFER = 16 << 10
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class _Connection(web.RequestHandler):
    @property
    def is_busy(self) -> bool:
        return self._current_request is not None

    def handle_error(
        self,
        request: web.BaseRequest,
        status: int = 500,
        exc: BaseException | None = None,
        message: str | None = None,
    ) -> web.StreamResponse:
        """aiohttp would log and echo a malformed request's bytes, which may hold a credential."""
        if status == 500:
            log.error("cannot handle an HTTP request", exc_info=exc)
        return super().handle_error(
            request, status, exc, "not valid HTTP/1.1; gRPC and TLS need their own port\n"
        )


class _Server(web.Server):
    # All HTTP ports of the process share one allowance of connections.
    everyone: ClassVar[WeakSet[_Server]] = WeakSet()
    _arrivals: ClassVar[int] = 0
    ports: tuple[int, ...] = ()

    @classmethod
    def _make_room(cls) -> None:
        cls._arrivals += 1
        capacity = connections.capacity()
        if cls._arrivals > capacity // 8:
            cls._arrivals = 0
            busy = {
                connections.peer_of(each.peername)
                for server in cls.everyone
                for each in server.connections
                if isinstance(each, _Connection) and each.is_busy and each.peername
            }
            connections.shed({port for server in cls.everyone for port in server.ports}, capacity, busy)

    def __call__(self) -> _Connection:
        self._make_room()
        return _Connection(
            self,
            loop=asyncio.get_running_loop(),
            auto_decompress=False,
            read_bufsize=_READ_BUFFER,
            access_log=_SILENT,
            logger=_SILENT,
        )


async def serve_http(
    handler: Handler,
    sockets: list[socket.socket],
    tls: ssl.SSLContext | None = None,
    cancel_on_disconnect: bool = False,
) -> web.ServerRunner:
    """Bodies arrive undecoded. Stop it with the result's `cleanup`."""
    server = _Server(handler, handler_cancellation=cancel_on_disconnect)
    server.ports = tuple(listener.getsockname()[1] for listener in sockets)
    server.everyone.add(server)
    runner = web.ServerRunner(server, shutdown_timeout=2)
    await runner.setup()
    for listener in sockets:
        await web.SockSite(runner, listener, ssl_context=tls, backlog=1024).start()
    return runner


async def serve_pages(routes: dict[str, Handler], sockets: list[socket.socket]) -> web.ServerRunner:
    async def dispatch(request: web.BaseRequest) -> web.StreamResponse:
        if request.path not in routes:
            return web.Response(status=404, text=f"try {', '.join(routes)}\n")
        if request.method not in ("GET", "HEAD"):
            return web.Response(status=405, text="only GET is allowed\n", headers={"Allow": "GET, HEAD"})
        return await routes[request.path](request)

    return await serve_http(dispatch, sockets, cancel_on_disconnect=True)


def readiness(is_ready: Callable[[], bool]) -> Handler:
    async def answer(_: web.BaseRequest) -> web.StreamResponse:
        return web.Response(text="ready\n") if is_ready() else web.Response(status=503, text="not ready\n")

    return answer

"""aiohttp's low-level server, made to keep quiet about what it is sent."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Awaitable, Callable

from aiohttp import web

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]

log = logging.getLogger(__name__)
# What a connection buffers is outside the memory budget.
_READ_BUFFER = 16 << 10
_SILENT = logging.Logger("silent", logging.CRITICAL + 1)


class _Connection(web.RequestHandler):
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
    def __call__(self) -> _Connection:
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
    runner = web.ServerRunner(_Server(handler, handler_cancellation=cancel_on_disconnect), shutdown_timeout=2)
    await runner.setup()
    for listener in sockets:
        await web.SockSite(runner, listener, ssl_context=tls, backlog=1024).start()
    return runner

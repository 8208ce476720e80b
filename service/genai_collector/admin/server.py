"""`/metrics`, `/healthz`, `/readyz` and `/tail`."""

import asyncio
import re
import socket
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Protocol

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ..access import Tokens
from ..config.access import BearerToken
from ..config.model import Config
from ..http_server import Handler, serve_http
from ..metrics import Snapshot
from .exposition import render
from .readings import take_readings
from .tap import Filter

NDJSON = "application/x-ndjson; charset=utf-8"
_MAX_READERS = 8


class Source(Protocol):
    """What the admin port reports on: one running collector, or a supervisor's workers."""

    @property
    def is_ready(self) -> bool: ...

    async def snapshot(self) -> Snapshot: ...

    def follow(self, wanted: Filter) -> AsyncGenerator[bytes]: ...


class AdminServer:
    def __init__(self, source: Source, config: Config, token: str) -> None:
        self._source = source
        self._config = config
        self._tokens = Tokens(BearerToken(token=token))
        self._readers: set[asyncio.Task[object] | None] = set()
        self._runners: list[web.ServerRunner] = []

    async def serve(self, sockets: list[socket.socket]) -> None:
        routes: dict[str, Handler] = {
            "/metrics": self._metrics,
            "/healthz": self._alive,
            "/readyz": self._ready,
            "/tail": self._tail,
        }
        await self._serve(sockets, routes)

    async def serve_health_check(self, sockets: list[socket.socket], path: str) -> None:
        """Readiness, where the Go Collector's `health_check` extension has it."""
        await self._serve(sockets, {"/" + path.lstrip("/"): self._ready})

    async def serve_supervisor(self, sockets: list[socket.socket]) -> None:
        await self._serve(sockets, {"/snapshot": self._snapshot, "/tail": self._tail})

    async def stop(self) -> None:
        for reader in filter(None, self._readers):
            reader.cancel()
        for runner in self._runners:
            await runner.cleanup()

    async def _serve(self, sockets: list[socket.socket], routes: dict[str, Handler]) -> None:
        async def dispatch(request: web.BaseRequest) -> web.StreamResponse:
            if request.path not in routes:
                return web.Response(status=404, text=f"try {', '.join(routes)}\n")
            if request.method not in ("GET", "HEAD"):
                return web.Response(status=405, text="only GET is allowed\n", headers={"Allow": "GET, HEAD"})
            return await routes[request.path](request)

        self._runners.append(await serve_http(dispatch, sockets, cancel_on_disconnect=True))

    async def _metrics(self, _: web.BaseRequest) -> web.StreamResponse:
        snapshot = await self._source.snapshot()
        text = await asyncio.to_thread(lambda: render(snapshot | take_readings(self._config)))
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _snapshot(self, _: web.BaseRequest) -> web.StreamResponse:
        return web.Response(body=msgspec.msgpack.encode(await self._source.snapshot()))

    async def _alive(self, _: web.BaseRequest) -> web.StreamResponse:
        return web.Response(text="ok\n")

    async def _ready(self, _: web.BaseRequest) -> web.StreamResponse:
        return (
            web.Response(text="ready\n")
            if self._source.is_ready
            else web.Response(status=503, text="not ready\n")
        )

    async def _tail(self, request: web.BaseRequest) -> web.StreamResponse:
        if not self._tokens.admits(request.headers.get("Authorization", "")):
            text = "send `Authorization: Bearer` with the token in admin.token in the data folder\n"
            return web.Response(status=401, text=text, headers={"WWW-Authenticate": "Bearer"})
        if not set(request.query) <= set(Filter._fields):
            return web.Response(status=400, text=f"the filters are {', '.join(Filter._fields)}\n")
        wanted = Filter(**dict(request.query))
        if wanted.trace_id and not re.fullmatch(r"[0-9a-fA-F]{32}", wanted.trace_id):
            return web.Response(status=400, text="trace_id must be 32 hex digits\n")
        if len(self._readers) >= _MAX_READERS:
            return web.Response(status=429, text=f"at most {_MAX_READERS} readers can be attached\n")
        response = web.StreamResponse(headers={"Content-Type": NDJSON, "Cache-Control": "no-store"})
        self._readers.add(asyncio.current_task())
        try:
            async with aclosing(self._source.follow(wanted)) as chunks:
                await anext(chunks)
                await response.prepare(request)
                with suppress(ConnectionError):
                    async for chunk in chunks:
                        await response.write(chunk)
        finally:
            self._readers.discard(asyncio.current_task())
        return response

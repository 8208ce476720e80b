"""`/metrics`, `/healthz`, `/readyz`, `/tail` and `/pipelines`."""

import asyncio
import re
import socket
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Protocol

import msgspec
from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from ...component.host import Host
from ...component.registry import type_of
from ...config.model import Config
from ...extensions.bearertokenauth import BearerToken
from ...extensions.bearertokenauth.tokens import Tokens
from ...net.http_server import Handler, readiness, serve_pages
from ...telemetry.metrics import Snapshot, render
from ..build import processors_for
from .first_samples import FirstSamples
from .readings import take_readings
from .tap import Filter

NDJSON = "application/x-ndjson; charset=utf-8"
_MAX_READERS = 8
_FROM_PROMETHEUS = "X-Prometheus-Scrape-Timeout-Seconds"


class Service(Protocol):
    """What the admin port reports on: one running collector, or a supervisor's workers."""

    config: Config

    @property
    def is_ready(self) -> bool: ...

    async def snapshot(self) -> Snapshot: ...

    def follow(self, wanted: Filter) -> AsyncGenerator[bytes]: ...


class AdminServer:
    def __init__(self, service: Service, token: str) -> None:
        self._service = service
        self._tokens = Tokens(BearerToken(token=token), Host("admin"))
        self._readers: set[asyncio.Task[object] | None] = set()
        self._first_samples = FirstSamples()
        self._runners: list[web.ServerRunner] = []

    async def serve(self, sockets: list[socket.socket]) -> None:
        routes: dict[str, Handler] = {
            "/metrics": self._metrics,
            "/healthz": self._alive,
            "/readyz": readiness(lambda: self._service.is_ready),
            "/tail": self._with_token(self._tail),
            "/pipelines": self._with_token(self._pipelines),
        }
        self._runners.append(await serve_pages(routes, sockets))

    async def serve_supervisor(self, sockets: list[socket.socket]) -> None:
        self._runners.append(
            await serve_pages({"/snapshot": self._snapshot, "/tail": self._with_token(self._tail)}, sockets)
        )

    async def stop(self) -> None:
        for reader in filter(None, self._readers):
            reader.cancel()
        for runner in self._runners:
            await runner.cleanup()

    async def _metrics(self, request: web.BaseRequest) -> web.StreamResponse:
        started_at = time.time()
        snapshot = await self._service.snapshot() | await asyncio.to_thread(
            take_readings, self._service.config
        )
        if _FROM_PROMETHEUS in request.headers:
            scraper = f"{request.remote} {request.headers.get('User-Agent')}"
            text = await asyncio.to_thread(self._first_samples.render, snapshot, scraper, started_at)
        else:
            text = await asyncio.to_thread(render, snapshot, {})
        return web.Response(body=text, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def _snapshot(self, _: web.BaseRequest) -> web.StreamResponse:
        return web.Response(body=msgspec.msgpack.encode(await self._service.snapshot()))

    async def _alive(self, _: web.BaseRequest) -> web.StreamResponse:
        return web.Response(text="ok\n")

    def _with_token(self, handler: Handler) -> Handler:
        async def checked(request: web.BaseRequest) -> web.StreamResponse:
            if await self._tokens.admits(request.headers.get("Authorization", "")):
                return await handler(request)
            text = "send `Authorization: Bearer` with the token in admin.token in the data folder\n"
            return web.Response(status=401, text=text, headers={"WWW-Authenticate": "Bearer"})

        return checked

    async def _pipelines(self, _: web.BaseRequest) -> web.StreamResponse:
        config = self._service.config
        return web.json_response(
            {
                name: {
                    "receivers": each.receivers,
                    "processors": processors_for(config, name, type_of(name)),
                    "exporters": each.exporters,
                }
                for name, each in config.service.pipelines.items()
            }
        )

    async def _tail(self, request: web.BaseRequest) -> web.StreamResponse:
        if not set(request.query) <= set(Filter._fields):
            return web.Response(status=400, text=f"the parameters are {', '.join(Filter._fields)}\n")
        wanted = Filter(**dict(request.query))
        if wanted.trace_id and not re.fullmatch(r"[0-9a-fA-F]{32}", wanted.trace_id):
            return web.Response(status=400, text="trace_id must be 32 hex digits\n")
        if not {wanted.logs, wanted.before} <= {"", "true"}:
            return web.Response(status=400, text="logs and before can only be true\n")
        if len(self._readers) >= _MAX_READERS:
            return web.Response(status=429, text=f"at most {_MAX_READERS} readers can be attached\n")
        response = web.StreamResponse(headers={"Content-Type": NDJSON, "Cache-Control": "no-store"})
        self._readers.add(asyncio.current_task())
        try:
            async with aclosing(self._service.follow(wanted)) as chunks:
                await anext(chunks)
                await response.prepare(request)
                with suppress(ConnectionError):
                    async for chunk in chunks:
                        await response.write(chunk)
        finally:
            self._readers.discard(asyncio.current_task())
        return response

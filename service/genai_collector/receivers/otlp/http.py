"""OTLP over HTTP, as protobuf or JSON."""

import asyncio
import io
import ssl
from collections.abc import Awaitable

from aiohttp import web
from aiohttp.http_exceptions import HttpProcessingError
from google.protobuf import json_format
from google.rpc import code_pb2

from ...net.http_server import serve_http
from ...net.listening import bind
from ...net.tls import DelegatingContext, server_context
from ...otlp import status
from ...otlp.codec.compression import TooLarge
from ...otlp.codec.wire import BadData
from ...otlp.signals import SIGNALS
from ..base import Receiver, ReceiverHost
from ..budget import Lease
from ..intake import UPLOAD_TIMEOUT, Body, Failure, Unauthenticated, metadata_of
from . import HTTP, HttpListener
from .cors import cors_headers

_PROTOBUF, _JSON = "application/x-protobuf", "application/json"
_HTTP_STATUS = {
    code_pb2.INVALID_ARGUMENT: 400,
    code_pb2.UNAUTHENTICATED: 401,
    code_pb2.NOT_FOUND: 404,
    code_pb2.RESOURCE_EXHAUSTED: 413,
    code_pb2.UNAVAILABLE: 503,
}
_ERROR_HEADERS = {
    405: {"Allow": "POST"},
    503: {"Retry-After": str(status.RETRY_SECONDS)},
}


class HttpReceiver(Receiver):
    def __init__(self, settings: HttpListener, host: ReceiverHost) -> None:
        self._host = host
        self._runner: web.ServerRunner | None = None
        self._configure(settings, host)

    def _configure(self, settings: HttpListener, host: ReceiverHost) -> None:
        self._settings = settings
        self._tls = settings.tls and server_context(settings.tls)
        self._authenticator = settings.auth and host.extensions[settings.auth.authenticator]
        self._intakes = {
            "/" + getattr(settings, f"{signal.name}_url_path").lstrip("/"): intake
            for signal, intake in host.intakes("http").items()
        }

    async def reconfigure(self, settings: HttpListener, host: ReceiverHost) -> bool:
        self._configure(settings, host)
        return True

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        context = None
        if first := self._tls:
            context = DelegatingContext(ssl.PROTOCOL_TLS_SERVER)
            context.current = lambda: (self._tls or first).current()
        sockets = bind(self._host.addresses[HTTP], HTTP, self._host.shares_ports)
        self._runner = await serve_http(self._dispatch, sockets, context)

    def _dispatch(self, request: web.BaseRequest) -> Awaitable[web.Response]:
        return (self._handle_cross_origin if self._settings.cors.allowed_origins else self._handle)(request)

    async def shutdown(self) -> None:
        if self._runner:
            await self._runner.cleanup()

    async def _handle_cross_origin(self, request: web.BaseRequest) -> web.Response:
        is_preflight = request.method == "OPTIONS"
        headers = cors_headers(self._settings.cors, request.headers, is_preflight)
        response = web.Response(status=204) if is_preflight and headers else await self._handle(request)
        response.headers.update(headers)
        return response

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        headers = request.headers
        content_type = headers.get("Content-Type", "").partition(";")[0].strip().lower()
        is_json = content_type == _JSON
        intake = self._intakes.get(request.path) or self._intakes.get(_usual_ending(request.path))
        if intake is None:
            message = f"no pipeline takes this path; use {', '.join(self._intakes)}"
            return _error(Failure(code_pb2.NOT_FOUND, message), is_json)
        if request.method != "POST":
            return _error(Failure(code_pb2.UNIMPLEMENTED, "only POST is allowed"), is_json, 405)
        if not is_json and content_type != _PROTOBUF:
            return _error(
                Failure(code_pb2.INVALID_ARGUMENT, f"Content-Type must be {_PROTOBUF} or {_JSON}"), False, 415
            )
        try:
            if self._authenticator and not await self._authenticator.admits(
                headers.get(self._authenticator.header, "")
            ):
                raise Unauthenticated
            encoding = headers.get("Content-Encoding", "").strip().lower().removeprefix("identity")
            with intake.budget.lease() as lease:
                body = Body(
                    await self._read(request, lease), self._settings.max_request_body_size, encoding, is_json
                )
                await intake.accept(
                    body, lease, metadata_of(headers.items() if self._settings.include_metadata else ())
                )
        except Exception as error:
            response = _error(intake.failure(error), is_json)
            if self._authenticator and isinstance(error, Unauthenticated):
                response.headers["WWW-Authenticate"] = self._authenticator.challenge
            return response
        return web.Response(body=b"{}" if is_json else b"", headers={"Content-Type": content_type})

    async def _read(self, request: web.BaseRequest, lease: Lease) -> list[bytes]:
        content, limit = request.content, self._settings.max_request_body_size
        if (request.content_length or 0) > limit:
            raise TooLarge(limit)
        if content.is_eof() and content.total_bytes <= limit:
            return [content.read_nowait()]
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = io.BytesIO()
        async with asyncio.timeout(UPLOAD_TIMEOUT) as deadline:
            lease.begin_upload(deadline)
            try:
                # Room is taken as bytes arrive, so a declared length holds none.
                while not content.at_eof() and content.total_bytes <= limit:
                    await lease.resize(content.total_bytes)
                    body.write(await content.readany())
            except web.RequestPayloadError, HttpProcessingError:
                raise BadData("the body's HTTP framing is invalid") from None
            lease.end_upload()
        if content.total_bytes > limit:
            raise TooLarge(limit)
        return [body.getvalue()]


def _usual_ending(path: str) -> str:
    """Some SDKs put their own prefix before it."""
    return next((signal.http_path for signal in SIGNALS.values() if path.endswith(signal.http_path)), "")


def _error(failure: Failure, is_json: bool, http_status: int | None = None) -> web.Response:
    http_status = http_status or _HTTP_STATUS[failure.code]
    message = status.build(*failure)
    return web.Response(
        status=http_status,
        body=json_format.MessageToJson(message, indent=None).encode()
        if is_json
        else message.SerializeToString(),
        headers={"Content-Type": _JSON if is_json else _PROTOBUF, **_ERROR_HEADERS.get(http_status, {})},
    )

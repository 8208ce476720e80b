"""The obvious Python service: parse everything, walk the JSON, forward, then acknowledge."""

import argparse
import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import aiohttp
import grpc
import orjson
from aiohttp import web
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from bench.shapes import MESSAGE_ATTRIBUTES

_PROTOBUF = "application/x-protobuf"
_MAX_BYTES = 64 * 2**20

Forward = Callable[[ExportTraceServiceRequest], Awaitable[Any]]


def _walk(value: Any) -> Any:
    if isinstance(value, list):
        return [_walk(item) for item in value]
    if not isinstance(value, dict):
        return value
    result = {key: _walk(item) for key, item in value.items() if item is not None}
    if result.get("type") == "reasoning":
        result["type"] = "thinking"
    elif result.get("type") == "uri" and "uri" in result:
        result["url"] = result.pop("uri")
        if "modality" in result:
            result["type"] = f"{result.pop('modality')}-url"
    return result


def normalize(request: ExportTraceServiceRequest) -> ExportTraceServiceRequest:
    for resource_spans in request.resource_spans:
        for scope_spans in resource_spans.scope_spans:
            for span in scope_spans.spans:
                for attribute in span.attributes:
                    if attribute.key in MESSAGE_ATTRIBUTES:
                        try:
                            messages = _walk(orjson.loads(attribute.value.string_value))
                            attribute.value.string_value = orjson.dumps(messages).decode()
                        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
                            continue
    return request


def _http_forwarder(url: str) -> Forward:
    session = aiohttp.ClientSession(headers={"Content-Type": _PROTOBUF}, raise_for_status=True)

    async def forward(request: ExportTraceServiceRequest) -> bytes:
        async with session.post(f"{url}/v1/traces", data=request.SerializeToString()) as response:
            return await response.read()

    return forward


def _grpc_forwarder(url: str) -> Forward:
    channel = grpc.aio.insecure_channel(url.removeprefix("http://"), [("grpc.enable_http_proxy", 0)])
    return trace_service_pb2_grpc.TraceServiceStub(channel).Export


class _Receiver(trace_service_pb2_grpc.TraceServiceServicer):
    def __init__(self, forward: Forward) -> None:
        self._forward = forward

    async def Export(self, request: ExportTraceServiceRequest, _: Any) -> Any:
        await self._forward(normalize(request))
        return ExportTraceServiceResponse()

    async def post(self, request: web.Request) -> web.Response:
        await self._forward(normalize(ExportTraceServiceRequest.FromString(await request.read())))
        return web.Response(body=b"", content_type=_PROTOBUF)


async def _serve(options: argparse.Namespace) -> None:
    forwarder = _grpc_forwarder if options.protocol == "grpc" else _http_forwarder
    receiver = _Receiver(forwarder(options.export))

    server = grpc.aio.server(options=[("grpc.max_receive_message_length", _MAX_BYTES)])
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(receiver, server)
    server.add_insecure_port(f"127.0.0.1:{options.grpc_port}")
    await server.start()

    app = web.Application(client_max_size=_MAX_BYTES)
    app.router.add_post("/v1/traces", receiver.post)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", options.http_port).start()
    await server.wait_for_termination()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--export", "--protocol", "--grpc-port", "--http-port"):
        parser.add_argument(name, required=True)
    asyncio.run(_serve(parser.parse_args()))

"""A backend that counts what it gets. Usage: python -m bench.sink HTTP_PORT GRPC_PORT."""

import dataclasses
import sys

import grpc
import uvloop
from aiohttp import web

from bench.counting import count_items, decompressed
from bench.destinations import Tally
from bench.load import GRPC_METHODS

_MAX_BYTES = 2**30


class _Sink(grpc.GenericRpcHandler):
    def __init__(self) -> None:
        self._tally = Tally()
        self._latest = b""

    def _take(self, wire: bytes) -> None:
        self._latest = decompressed(wire)
        self._tally.items += count_items(self._latest)
        self._tally.wire_bytes += len(wire)

    def service(self, details: grpc.HandlerCallDetails) -> grpc.RpcMethodHandler | None:
        known = details.method in GRPC_METHODS.values()
        return grpc.unary_unary_rpc_method_handler(self._export) if known else None

    async def _export(self, wire: bytes, _: grpc.aio.ServicerContext) -> bytes:
        self._take(wire)
        return b""

    async def post(self, request: web.Request) -> web.Response:
        self._take(await request.read())
        body = b"{}" if request.content_type == "application/json" else b""
        return web.Response(body=body, content_type=request.content_type)

    async def tally(self, _: web.Request) -> web.Response:
        return web.json_response(dataclasses.asdict(self._tally))

    async def latest(self, _: web.Request) -> web.Response:
        return web.Response(body=self._latest)


async def _serve(http_port: int, grpc_port: int) -> None:
    sink = _Sink()
    # Both servers hand over compressed bodies, so that bytes are counted as they were sent.
    options = [("grpc.max_receive_message_length", _MAX_BYTES), ("grpc.per_message_decompression", 0)]
    server = grpc.aio.server(handlers=[sink], options=options)
    server.add_insecure_port(f"127.0.0.1:{grpc_port}")
    await server.start()

    app = web.Application(client_max_size=_MAX_BYTES)
    app.router.add_post("/v1/{signal:traces|logs}", sink.post)
    app.router.add_get("/tally", sink.tally)
    app.router.add_get("/latest", sink.latest)
    runner = web.AppRunner(app, access_log=None, auto_decompress=False)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", http_port).start()
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1]), int(sys.argv[2])))

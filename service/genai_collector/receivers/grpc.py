"""OTLP over gRPC, with the standard health service."""

import asyncio
from typing import Any, ClassVar
from weakref import WeakSet

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from .. import connections
from ..access import Tokens, read_secret, server_context
from ..config.addresses import Address
from ..config.receivers import GrpcListener
from ..errors import UserError
from ..otlp import status
from .base import Receiver
from .grpc_reader import MessageReader
from .intake import Body, Intake, Unauthenticated

_CODES = {code.value[0]: code for code in grpc.StatusCode}
_SWEEP_TIME_PER_CONNECTION = 0.0001
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")


class GrpcReceiver(Receiver):
    # They share the descriptors.
    _all: ClassVar[WeakSet["GrpcReceiver"]] = WeakSet()

    def __init__(
        self, settings: GrpcListener, address: Address, intakes: list[Intake], tokens: Tokens | None
    ) -> None:
        self._settings = settings
        self._address = address
        self._intakes = intakes
        self._tokens = tokens
        self._limit = min(settings.max_recv_msg_size_mib << 20, (1 << 31) - 1)
        self._health = health.aio.HealthServicer()
        self._reader = MessageReader(address.port, intakes[0].budget)
        self._sweeper: asyncio.Task[None] | None = None
        self._server: grpc.aio.Server | None = None
        self._all.add(self)

    @property
    def _capacity(self) -> int:
        return connections.capacity() // len(self._all)

    async def start(self, shared: bool) -> None:
        server = self._server = grpc.aio.server(
            options=[*self._options(), ("grpc.so_reuseport", int(shared))]
        )
        for intake in self._intakes:
            # On the wire this equals a unary method, but the message is read only when we ask for it.
            handler: Any = grpc.stream_unary_rpc_method_handler(self._exporting_to(intake))
            service = grpc.method_handlers_generic_handler(intake.signal.grpc_service, {"Export": handler})
            server.add_generic_rpc_handlers([service])
            await self._health.set(intake.signal.grpc_service, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        try:
            if tls := self._settings.tls:
                server_context(tls)  # grpcio does not say what is wrong with a file.
                client_ca = read_secret(tls.client_ca_file) if tls.client_ca_file else None
                pair = (read_secret(tls.key_file), read_secret(tls.cert_file))
                server.add_secure_port(
                    str(self._address), grpc.ssl_server_credentials([pair], client_ca, bool(client_ca))
                )
            else:
                server.add_insecure_port(str(self._address))
        except RuntimeError:
            raise UserError(
                f"cannot listen on {self._address} for OTLP/gRPC: the port is already in use"
            ) from None
        await server.start()
        self._sweeper = asyncio.create_task(self._shed_connections())

    async def announce_shutdown(self) -> None:
        await self._health.enter_graceful_shutdown()

    async def stop(self) -> None:
        if self._sweeper:
            self._sweeper.cancel()
        if self._server:
            await self._server.stop(2)

    def _options(self) -> list[tuple[str, int]]:
        keepalive = self._settings.keepalive.server_parameters
        durations = {
            "grpc.max_connection_age_ms": keepalive.max_connection_age,
            "grpc.max_connection_age_grace_ms": keepalive.max_connection_age_grace,
            "grpc.max_connection_idle_ms": keepalive.max_connection_idle,
            "grpc.keepalive_time_ms": keepalive.time,
            "grpc.keepalive_timeout_ms": keepalive.timeout,
        }
        return [
            ("grpc.max_receive_message_length", self._limit),
            ("grpc.max_allowed_incoming_connections", self._capacity * 5 // 4),
            # We inflate messages ourselves: several times faster, and no further than the limit.
            ("grpc.per_message_decompression", 0),
            ("grpc.http2.max_ping_strikes", 0),
            # Probing widens the windows, and the library would then buffer messages that we have no room for.
            ("grpc.http2.bdp_probe", 0),
            *(
                (name, min(int(seconds * 1000), (1 << 31) - 1))
                for name, seconds in durations.items()
                if seconds
            ),
        ]

    def _exporting_to(self, intake: Intake) -> Any:
        """A plain function, because grpcio inspects the handler on every call and that is the quickest kind."""

        async def export(_: object, context: Any) -> bytes:
            return await self._export(intake, context)

        return export

    async def _export(self, intake: Intake, context: Any) -> bytes:
        try:
            if self._tokens:
                presented = dict(context.invocation_metadata()).get(self._tokens.header, "")
                if not self._tokens.admits(presented):
                    raise Unauthenticated
            with intake.budget.lease() as lease:
                chunks = [await self._reader.read(context, lease)]
                await intake.accept(Body(chunks, self._limit, _encoding_of(chunks[0])), lease)
        except Exception as error:
            failure = intake.failure(error)
        else:
            return b""
        await context.abort(_CODES[failure.code], failure.message, status.trailers(*failure))
        raise AssertionError("abort returned")

    async def _shed_connections(self) -> None:
        """grpcio does not say when a connection comes, so we look."""
        seen: list[str] = []
        while True:
            await asyncio.sleep(min(self._capacity * _SWEEP_TIME_PER_CONNECTION, 1))
            before, seen = seen, connections.descriptors()
            if len(seen) > self._capacity and seen != before:
                connections.shed((self._address.port,), self._capacity, self._reader.busy_peers())


def _encoding_of(message: bytes) -> str:
    """grpcio does not say whether a message was compressed, but no request starts as these streams do."""
    return (
        "gzip" if message.startswith(b"\x1f\x8b") else "deflate" if message.startswith(_ZLIB_HEADERS) else ""
    )

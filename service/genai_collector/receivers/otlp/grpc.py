"""OTLP over gRPC, with the standard health service."""

import asyncio
from functools import partial
from typing import Any, ClassVar
from weakref import WeakSet

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from ...config.errors import UserError
from ...config.security import ServerTls
from ...net import connections
from ...net.tls import server_context
from ...net.watched import Watched, read_secret
from ...otlp import status
from ...otlp.signals import SIGNALS, Signal
from ..base import Receiver, ReceiverHost
from ..intake import Body, Intake, Unauthenticated, metadata_of
from . import GRPC, GrpcListener
from .grpc_reader import MessageReader

_Health = health_pb2.HealthCheckResponse
_CODES = {code.value[0]: code for code in grpc.StatusCode}
_SWEEP_TIME_PER_CONNECTION = 0.0001
_ZLIB_HEADERS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")


class GrpcReceiver(Receiver):
    # They share the descriptors.
    _all: ClassVar[WeakSet[GrpcReceiver]] = WeakSet()

    def __init__(self, settings: GrpcListener, host: ReceiverHost) -> None:
        self._host = host
        self._address = host.addresses[GRPC]
        self._configure(settings, host)
        self._limit = min(settings.max_recv_msg_size_mib << 20, (1 << 31) - 1)
        self._health = health.aio.HealthServicer()
        self._reader = MessageReader(self._address.port, host.budget)
        self._sweeper: asyncio.Task[None] | None = None
        self._server: grpc.aio.Server | None = None

    def _configure(self, settings: GrpcListener, host: ReceiverHost) -> None:
        self._settings = settings
        if tls := settings.tls:
            self._certificates = Watched(
                [tls.client_ca_file, tls.cert_file, tls.key_file], partial(_certificates, tls)
            )
        self._authenticator = settings.auth and host.extensions[settings.auth.authenticator]
        self._intakes = host.intakes("grpc")

    async def reconfigure(self, settings: GrpcListener, host: ReceiverHost) -> bool:
        self._configure(settings, host)
        await self._report_health()
        return True

    async def _report_health(self) -> None:
        for signal in SIGNALS.values():
            await self._health.set(
                signal.grpc_service, _Health.SERVING if signal in self._intakes else _Health.NOT_SERVING
            )

    @property
    def _capacity(self) -> int:
        return connections.capacity() // max(len(self._all), 1)

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        self._all.add(self)
        server = self._server = grpc.aio.server(
            options=[*self._options(), ("grpc.so_reuseport", int(self._host.shares_ports))]
        )
        for signal in SIGNALS.values():
            # On the wire this equals a unary method, but the message is read only when we ask for it.
            handler: Any = grpc.stream_unary_rpc_method_handler(self._exporting(signal))
            service = grpc.method_handlers_generic_handler(signal.grpc_service, {"Export": handler})
            server.add_generic_rpc_handlers([service])
        await self._report_health()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        try:
            if tls := self._settings.tls:
                credentials = grpc.dynamic_ssl_server_credentials(
                    self._certificates.current(),
                    lambda: self._certificates.current(),
                    bool(tls.client_ca_file),
                )
                server.add_secure_port(str(self._address), credentials)
            else:
                server.add_insecure_port(str(self._address))
        except RuntimeError:
            raise UserError(
                f"cannot listen on {self._address} for OTLP/gRPC: the port is already in use"
            ) from None
        await server.start()
        self._sweeper = tasks.create_task(self._shed_connections())

    async def announce_shutdown(self) -> None:
        await self._health.enter_graceful_shutdown()

    async def shutdown(self) -> None:
        self._all.discard(self)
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

    def _exporting(self, signal: Signal) -> Any:
        """A plain function, because grpcio inspects the handler on every call and that is the quickest kind."""

        async def export(_: object, context: Any) -> bytes:
            if signal not in self._intakes:
                await context.abort(grpc.StatusCode.UNIMPLEMENTED, f"no pipeline takes {signal.name}")
            return await self._export(self._intakes[signal], context)

        return export

    async def _export(self, intake: Intake, context: Any) -> bytes:
        try:
            if self._authenticator:
                presented = dict(context.invocation_metadata()).get(self._authenticator.header, "")
                if not await self._authenticator.admits(presented):
                    raise Unauthenticated
            with intake.budget.lease() as lease:
                chunks = [await self._reader.read(context, lease)]
                metadata = metadata_of(
                    context.invocation_metadata() if self._settings.include_metadata else ()
                )
                await intake.accept(Body(chunks, self._limit, _encoding_of(chunks[0])), lease, metadata)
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


def _certificates(tls: ServerTls) -> grpc.ServerCertificateConfiguration:
    server_context(tls)  # grpcio does not say what is wrong with a file.
    client_ca = read_secret(tls.client_ca_file) if tls.client_ca_file else None
    return grpc.ssl_server_certificate_configuration(
        [(read_secret(tls.key_file), read_secret(tls.cert_file))], client_ca
    )


def _encoding_of(message: bytes) -> str:
    """grpcio does not say whether a message was compressed, but no request starts as these streams do."""
    return (
        "gzip" if message.startswith(b"\x1f\x8b") else "deflate" if message.startswith(_ZLIB_HEADERS) else ""
    )

"""OTLP over gRPC."""

import re
from collections import Counter
from functools import partial
from typing import Any

import grpc

from ...component.authentication import NONE_PASSED, Outgoing, PassedHeaders
from ...component.host import Host
from ...config.addresses import grpc_address
from ...net.proxy import proxy_for
from ...net.tls import client_context
from ...net.watched import read_secret
from ...otlp import status
from ...otlp.batch import Payload
from ...otlp.signals import SIGNALS, Signal
from ...util.threads import offload_if_large
from ..base import USER_AGENT, Exporter, Outcome, Verdict, rejected_items
from ..repeated import gzipped
from . import GrpcExporterSettings, precompressed

_Code = grpc.StatusCode
_VERDICTS = {
    _Code.INVALID_ARGUMENT: Verdict.BAD_DATA,
    _Code.INTERNAL: Verdict.ERROR,
    _Code.UNKNOWN: Verdict.ERROR,
    _Code.CANCELLED: Verdict.RETRY,
    _Code.DEADLINE_EXCEEDED: Verdict.TIMEOUT,
    _Code.ABORTED: Verdict.RETRY,
    _Code.OUT_OF_RANGE: Verdict.RETRY,
    _Code.UNAVAILABLE: Verdict.RETRY,
    _Code.DATA_LOSS: Verdict.RETRY,
}
# RESOURCE_EXHAUSTED also stands for a used-up quota, which is not the data's fault.
_ABOUT_SIZE = re.compile(r"larg|size|too big|length", re.IGNORECASE)
_ABOUT_RATE = re.compile(r"\brate|quota|throttl|burst", re.IGNORECASE)
_NOT_CONNECTED = re.compile(r"failed to connect|connections to all backends failing|errors resolving")
_CONNECTION_PROBLEM = re.compile(r"connection refused|handshake failed|errors resolving", re.IGNORECASE)


class GrpcExporter(Exporter):
    def __init__(self, settings: GrpcExporterSettings, host: Host) -> None:
        self.max_bytes = settings.max_request_size
        self.timeout = settings.timeout
        self._settings = settings
        self.authenticator = host.extensions[settings.auth.authenticator] if settings.auth else None
        self._address = grpc_address(settings.endpoint)
        self._headers = {name.lower(): value.strip() for name, value in settings.headers.items()}
        self._metadata = _as_metadata(self._headers)
        self._compresses = settings.compression == "gzip" and precompressed.IS_AVAILABLE
        # Calls in flight on each channel. All but the current one are closed after their last call.
        self._channel_calls: Counter[grpc.aio.Channel] = Counter()
        self._tls = client_context(settings.tls) if settings.uses_tls else None
        self._connect()

    def _connect(self) -> None:
        self._tls_in_use = self._tls and self._tls.current()
        self._channel = self._open_channel()
        self._channel_calls[self._channel] = 0
        self._calls = {signal: self._call(f"/{signal.grpc_service}/Export") for signal in SIGNALS.values()}

    def _call(self, method: str) -> Any:
        if self._compresses:
            return partial(precompressed.call_gzipped, self._channel, method)
        return self._channel.unary_unary(method)

    def _open_channel(self) -> grpc.aio.Channel:
        settings, tls = self._settings, self._settings.tls
        proxy = proxy_for(self._address, settings.uses_tls)
        options: list[tuple[str, Any]] = [
            ("grpc.primary_user_agent", USER_AGENT),
            # Answers are tiny, so sizing the window for them only costs pings.
            ("grpc.http2.bdp_probe", 0),
            # Otherwise a new channel would share the connections of the one that it replaces.
            ("grpc.use_local_subchannel_pool", 1),
            ("grpc.lb_policy_name", settings.balancer_name),
            ("grpc.http_proxy", proxy) if proxy else ("grpc.enable_http_proxy", 0),
            # The default grows to two minutes, during which calls fail although the server is back.
            ("grpc.initial_reconnect_backoff_ms", 200),
            ("grpc.max_reconnect_backoff_ms", 2000),
            ("grpc.dns_min_time_between_resolutions_ms", 5000),
        ]
        if keepalive := settings.keepalive:
            options += [
                ("grpc.keepalive_time_ms", int(keepalive.time * 1000)),
                ("grpc.keepalive_timeout_ms", int(keepalive.timeout * 1000)),
                ("grpc.keepalive_permit_without_calls", int(keepalive.permit_without_stream)),
            ]
        target = f"dns:///{self._address}"
        compression = grpc.Compression.Gzip if settings.compression == "gzip" else None
        if not settings.uses_tls:
            return grpc.aio.insecure_channel(target, options, compression)
        if tls.server_name_override:
            options.append(("grpc.ssl_target_name_override", tls.server_name_override))
        files = [read_secret(path) if path else None for path in (tls.ca_file, tls.key_file, tls.cert_file)]
        return grpc.aio.secure_channel(target, grpc.ssl_channel_credentials(*files), options, compression)

    def describe(self, signal: Signal) -> str:
        return f"{self._address} (gRPC, {'TLS' if self._settings.uses_tls else 'no TLS'})"

    def advice(self) -> str | None:
        if self._settings.compression != "gzip" or self._compresses:
            return None
        return (
            f"gzip is slower with grpcio {grpc.__version__}; use grpcio {precompressed.TESTED}x or OTLP/HTTP"
        )

    def address_labels(self, signal: Signal) -> tuple[str, str, str]:
        return self._address.host, str(self._address.port), ""

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        metadata = self._metadata
        if self.authenticator:
            request = Outgoing(self._headers.copy(), passed)
            await self.authenticator.authorize(request)
            metadata = _as_metadata(request.headers)
        message = payload.data
        if self._compresses:
            message = await offload_if_large(len(message), partial(gzipped, payload))
        if self._tls and self._tls.current() is not self._tls_in_use:
            self._connect()
        channel = self._channel
        self._channel_calls[channel] += 1
        try:
            response = await self._calls[signal](message, timeout=timeout, metadata=metadata)
        except grpc.RpcError as error:
            outcome = _classify(error)
            if self.authenticator and error.code() == _Code.UNAUTHENTICATED:
                self.authenticator.on_refused()
            # A NAT or a load balancer may have forgotten the connection, which grpcio would use for ever.
            if outcome.verdict is Verdict.TIMEOUT and channel is self._channel:
                self._connect()
            return outcome
        finally:
            self._channel_calls[channel] -= 1
            if len(self._channel_calls) > 1:
                await self._close_replaced_channels()
        rejected = rejected_items(signal, response) if response else 0
        return Outcome(Verdict.ACCEPTED, rejected=rejected, bytes_sent=len(message))

    async def _close_replaced_channels(self) -> None:
        while idle := [
            each for each, calls in self._channel_calls.items() if not calls and each is not self._channel
        ]:
            del self._channel_calls[idle[0]]
            await idle[0].close()

    async def shutdown(self) -> None:
        await self._channel.close()


def _as_metadata(headers: dict[str, str]) -> tuple[tuple[str, str | bytes], ...]:
    return tuple(
        (name, value.encode() if name.endswith("-bin") else value) for name, value in headers.items()
    )


def _classify(error: Any) -> Outcome:
    code, details = error.code(), error.details() or ""
    delay = status.requested_delay(dict(tuple(error.trailing_metadata() or ())))
    verdict = _VERDICTS.get(code, Verdict.BLOCKED)
    if code == _Code.RESOURCE_EXHAUSTED:
        is_about_size = delay is None and _ABOUT_SIZE.search(details) and not _ABOUT_RATE.search(details)
        verdict = Verdict.TOO_LARGE if is_about_size else Verdict.RETRY
    if code == _Code.UNAVAILABLE and _NOT_CONNECTED.match(details):
        verdict = Verdict.UNREACHABLE
    problem = _CONNECTION_PROBLEM.search(details)
    return Outcome(verdict, f"gRPC {code.name}{f', {problem[0].lower()}' if problem else ''}", delay or 0)

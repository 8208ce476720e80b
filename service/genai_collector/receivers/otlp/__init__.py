"""`otlp`: OTLP over gRPC and HTTP."""

from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.addresses import ListenAddress
from ...config.security import Auth, ServerTls, unenforced_version
from ...config.settings import (
    GO_TUNING,
    NEEDS_RESTART,
    ComponentSettings,
    Count,
    Ignored,
    Listener,
    PositiveBytes,
    PositiveSeconds,
    Seconds,
    Settings,
)

GRPC, HTTP = "OTLP/gRPC", "OTLP/HTTP"
_UPLOAD_TIME = Ignored("a request has two minutes to arrive, and less when memory is short")


class Cors(Settings, frozen=True):
    allowed_origins: list[str] = []
    allowed_headers: list[str] = []
    exposed_headers: list[str] = []
    max_age: int = 0


class HttpListener(Settings, frozen=True):
    endpoint: Annotated[ListenAddress, NEEDS_RESTART] = "127.0.0.1:4318"
    max_request_body_size: PositiveBytes = 64 << 20
    tls: ServerTls | None = None
    auth: Auth | None = None
    cors: Cors = Cors()
    traces_url_path: str = "/v1/traces"
    logs_url_path: str = "/v1/logs"
    metrics_url_path: str = "/v1/metrics"
    transport: Literal["tcp"] = "tcp"
    read_timeout: Annotated[Any, _UPLOAD_TIME] = None
    write_timeout: Annotated[Any, GO_TUNING] = None
    idle_timeout: Annotated[Any, GO_TUNING] = None
    keepalive: Annotated[Any, GO_TUNING] = None
    include_metadata: bool = False


class ServerParameters(Settings, frozen=True):
    max_connection_age: Seconds = 0
    max_connection_age_grace: Seconds = 0
    max_connection_idle: Seconds = 0
    time: PositiveSeconds = 7200
    timeout: PositiveSeconds = 20


class ServerKeepalive(Settings, frozen=True):
    server_parameters: ServerParameters = ServerParameters()
    enforcement_policy: Annotated[Any, Ignored("clients may ping as often as they like")] = None


class GrpcListener(Settings, frozen=True):
    endpoint: Annotated[ListenAddress, NEEDS_RESTART] = "127.0.0.1:4317"
    max_recv_msg_size_mib: Annotated[Count, NEEDS_RESTART] = 64
    tls: ServerTls | None = None
    auth: Auth | None = None
    keepalive: Annotated[ServerKeepalive, NEEDS_RESTART] = ServerKeepalive()
    transport: Literal["tcp"] = "tcp"
    read_buffer_size: Annotated[Any, GO_TUNING] = None
    write_buffer_size: Annotated[Any, GO_TUNING] = None
    max_concurrent_streams: Annotated[Any, Ignored("the memory budget bounds what is in flight")] = None
    include_metadata: bool = False

    def notes(self) -> list[str]:
        return unenforced_version(self.tls)


class Protocols(Settings, frozen=True):
    grpc: GrpcListener | None = None
    http: HttpListener | None = None

    def __post_init__(self) -> None:
        if not self.grpc and not self.http:
            raise ValueError("name grpc, http or both")


class OtlpReceiverSettings(ComponentSettings, frozen=True):
    protocols: Protocols = Protocols(GrpcListener(), HttpListener())

    def by_protocol(self) -> dict[str, Any]:
        return {
            name: each for name, each in ((GRPC, self.protocols.grpc), (HTTP, self.protocols.http)) if each
        }

    def listeners(self) -> dict[str, Listener]:
        return {name: Listener(each.endpoint, bool(each.tls)) for name, each in self.by_protocol().items()}


FACTORY = Factory(OtlpReceiverSettings, "receiver:OtlpReceiver")

"""Settings of the exporters."""

import re
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from .access import Auth, ClientTls, Headers
from .addresses import GrpcEndpoint, HttpUrl
from .base import GO_TUNING, Count, Needless, PositiveBytes, PositiveSeconds, Settings

_ALWAYS_QUEUED = Needless("data is always delivered or stored on disk before it is acknowledged")
DEFAULT_QUEUE_BYTES = 1 << 30


class SendingQueue(Settings, frozen=True):
    sizer: Literal["bytes", "requests", "items"] = "requests"
    # Counts only with `sizer: bytes`.
    queue_size: PositiveBytes | None = None
    num_consumers: Count = 8
    # `drop` marks the exporter as best effort.
    when_full: Literal["retry", "drop"] = "retry"
    enabled: Annotated[Any, _ALWAYS_QUEUED] = None
    storage: Annotated[Any, _ALWAYS_QUEUED] = None
    wait_for_result: Annotated[Any, _ALWAYS_QUEUED] = None
    block_on_overflow: Annotated[Any, Needless("a full queue gives senders a retryable refusal")] = None
    batch: Annotated[Any, Needless("requests that wait are merged, with no timer")] = None

    @property
    def capacity(self) -> int:
        return self.queue_size if self.queue_size and self.sizer == "bytes" else DEFAULT_QUEUE_BYTES


class ExporterSettings(Settings, frozen=True):
    sending_queue: SendingQueue = SendingQueue()
    retry_on_failure: Annotated[Any, Needless("stored data is retried for as long as it takes")] = None


class OtlpExporterSettings(ExporterSettings, frozen=True):
    headers: Headers = {}
    tls: ClientTls = ClientTls()
    auth: Auth | None = None
    timeout: PositiveSeconds = 30
    # Before compression, and a little under the 4 MiB that a gRPC server takes by default.
    max_request_size: PositiveBytes = 4_190_000
    read_buffer_size: Annotated[Any, GO_TUNING] = None
    write_buffer_size: Annotated[Any, GO_TUNING] = None


class HttpExporterSettings(OtlpExporterSettings, frozen=True):
    endpoint: HttpUrl | None = None
    traces_endpoint: HttpUrl | None = None
    logs_endpoint: HttpUrl | None = None
    metrics_endpoint: HttpUrl | None = None
    encoding: Literal["proto", "json"] = "proto"
    compression: Literal["gzip", "zstd", "none"] = "gzip"
    proxy_url: HttpUrl | None = None
    compression_params: Annotated[Any, Needless("a fast level is always used")] = None
    keepalive: Annotated[Any, GO_TUNING] = None
    idle_conn_timeout: Annotated[Any, GO_TUNING] = None
    max_idle_conns: Annotated[Any, GO_TUNING] = None
    max_idle_conns_per_host: Annotated[Any, GO_TUNING] = None
    max_conns_per_host: Annotated[Any, GO_TUNING] = None
    force_attempt_http2: Annotated[Any, GO_TUNING] = None
    http2_read_idle_timeout: Annotated[Any, GO_TUNING] = None
    http2_ping_timeout: Annotated[Any, GO_TUNING] = None

    def __post_init__(self) -> None:
        urls = (self.endpoint, self.traces_endpoint, self.logs_endpoint, self.metrics_endpoint)
        is_authorized = self.auth or "authorization" in map(str.lower, self.headers)
        if is_authorized and any("@" in urlsplit(url).netloc for url in urls if url):
            raise ValueError("credentials are given both in the URL and as a header; keep one")

    def url(self, signal: str) -> str | None:
        own: str | None = getattr(self, f"{signal}_endpoint")
        if own or not self.endpoint:
            return own
        parts = urlsplit(self.endpoint)
        return parts._replace(path=f"{parts.path.rstrip('/')}/v1/{signal}").geturl()


class ClientKeepalive(Settings, frozen=True):
    time: PositiveSeconds = 10
    timeout: PositiveSeconds = 10
    permit_without_stream: bool = False


class GrpcExporterSettings(OtlpExporterSettings, frozen=True, kw_only=True):
    endpoint: GrpcEndpoint
    compression: Literal["gzip", "none"] = "gzip"
    balancer_name: Literal["round_robin", "pick_first"] = "round_robin"
    keepalive: ClientKeepalive | None = None
    wait_for_ready: Annotated[Any, Needless("data waits on disk until the destination is ready")] = None

    def __post_init__(self) -> None:
        if not all(
            re.fullmatch(r"[\w.-]+", name) and value.isascii() for name, value in self.headers.items()
        ):
            raise ValueError("gRPC headers have ASCII values, and names of letters, digits, '-', '_' and '.'")
        if self.tls.insecure_skip_verify and self.uses_tls:
            raise ValueError("tls.insecure_skip_verify is not available over gRPC; set tls.ca_file")

    @property
    def uses_tls(self) -> bool:
        scheme = self.endpoint.partition("://")[0].lower()
        return scheme == "https" or (scheme != "http" and not self.tls.insecure)


class Rotation(Settings, frozen=True):
    max_megabytes: Count = 100
    # 0 keeps every rotated file.
    max_backups: int = 0


class FileExporterSettings(ExporterSettings, frozen=True):
    # By default, `telemetry.jsonl` in the data folder.
    path: str | None = None
    rotation: Rotation = Rotation()
    format: Literal["json"] = "json"
    append: Annotated[Any, Needless("the file is always appended to")] = None
    flush_interval: Annotated[Any, Needless("each request is synced before it is acknowledged")] = None


class DebugExporterSettings(ExporterSettings, frozen=True):
    # Only `detailed` prints content.
    verbosity: Literal["basic", "normal", "detailed"] = "basic"
    sampling_initial: Annotated[Any, Needless("every request is printed")] = None
    sampling_thereafter: Annotated[Any, Needless("every request is printed")] = None

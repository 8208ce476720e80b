"""`otlp_http`: OTLP over HTTP."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from ...component.factory import Factory
from ...config.addresses import Address, HttpUrl, http_address
from ...config.settings import (
    GO_TUNING,
    Ignored,
)
from ..settings import OtlpExporterSettings


class HttpExporterSettings(OtlpExporterSettings, frozen=True):
    endpoint: HttpUrl | None = None
    traces_endpoint: HttpUrl | None = None
    logs_endpoint: HttpUrl | None = None
    metrics_endpoint: HttpUrl | None = None
    encoding: Literal["proto", "json"] = "proto"
    compression: Literal["gzip", "zstd", "none"] = "gzip"
    proxy_url: HttpUrl | None = None
    compression_params: Annotated[Any, Ignored("a fast level is always used")] = None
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

    def check_signal(self, signal: str) -> None:
        if not self.url(signal):
            raise ValueError(f"endpoint: this key or {signal}_endpoint is required")

    def destination(self, signal: str) -> tuple[str, Address]:
        return "OTLP/HTTP", http_address(self.url(signal) or "")


FACTORY = Factory(HttpExporterSettings, "exporter:HttpExporter")

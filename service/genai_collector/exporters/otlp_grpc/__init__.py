"""`otlp_grpc`: OTLP over gRPC."""

import re
from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.addresses import Address, GrpcEndpoint, grpc_address
from ...config.security import unenforced_version
from ...config.settings import (
    Ignored,
    PositiveSeconds,
    Settings,
)
from ..settings import OtlpExporterSettings


class ClientKeepalive(Settings, frozen=True):
    time: PositiveSeconds = 10
    timeout: PositiveSeconds = 10
    permit_without_stream: bool = False


class GrpcExporterSettings(OtlpExporterSettings, frozen=True, kw_only=True):
    endpoint: GrpcEndpoint
    compression: Literal["gzip", "none"] = "gzip"
    balancer_name: Literal["round_robin", "pick_first"] = "round_robin"
    keepalive: ClientKeepalive | None = None
    wait_for_ready: Annotated[Any, Ignored("data waits on disk until the destination is ready")] = None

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

    def notes(self) -> list[str]:
        return unenforced_version(self.tls)

    def destination(self, signal: str) -> tuple[str, Address]:
        return "OTLP/gRPC", grpc_address(self.endpoint)


FACTORY = Factory(GrpcExporterSettings, "exporter:GrpcExporter")

"""Settings of the `service` section."""

from typing import Annotated, Any, Literal

from .addresses import ListenAddress
from .settings import NEEDS_RESTART, Count, Ignored, PositiveBytes, Seconds, Settings

LogLevel = Literal["debug", "info", "warn", "error"]
_PLAIN_NAMES = Ignored("counters always end in _total, and have no unit or scope added")


class PipelineSettings(Settings, frozen=True):
    receivers: list[str]
    exporters: list[str]
    processors: list[str] = []


class Logs(Settings, frozen=True):
    level: LogLevel = "info"
    encoding: Literal["console", "json"] = "console"
    development: Annotated[Any, Ignored("logs have one form for each encoding")] = None
    disable_caller: Annotated[Any, Ignored("logs have one form for each encoding")] = None
    disable_stacktrace: Annotated[Any, Ignored("logs have one form for each encoding")] = None
    error_output_paths: Annotated[Any, Ignored("logs go to standard error")] = None
    output_paths: Annotated[Any, Ignored("logs go to standard error")] = None
    sampling: Annotated[Any, Ignored("repeated warnings are always rate-limited")] = None


class Prometheus(Settings, frozen=True):
    host: str = "127.0.0.1"
    port: int = 8888
    without_scope_info: Annotated[Any, _PLAIN_NAMES] = None
    without_type_suffix: Annotated[Any, _PLAIN_NAMES] = None
    without_units: Annotated[Any, _PLAIN_NAMES] = None
    with_resource_constant_labels: Annotated[Any, Ignored("the scraper labels our metrics")] = None


class PullExporter(Settings, frozen=True):
    prometheus: Prometheus


class Pull(Settings, frozen=True):
    exporter: PullExporter


class Reader(Settings, frozen=True):
    pull: Pull


class Metrics(Settings, frozen=True):
    address: ListenAddress | None = None
    readers: list[Reader] = []
    level: Annotated[Any, Ignored("every metric is always served")] = None


class Telemetry(Settings, frozen=True):
    logs: Logs = Logs()
    metrics: Metrics = Metrics()
    resource: Annotated[Any, Ignored("the scraper labels our metrics")] = None


class Shutdown(Settings, frozen=True):
    grace_period: Seconds = 3
    drain_timeout: Seconds = 20


class ServiceSettings(Settings, frozen=True):
    pipelines: dict[str, PipelineSettings]
    extensions: list[str] = []
    telemetry: Telemetry = Telemetry()
    admin: ListenAddress | None = None
    data_dir: str | None = None
    workers: Annotated[Count, NEEDS_RESTART] = 1
    memory_budget: PositiveBytes = 24 << 20
    shutdown: Shutdown = Shutdown()

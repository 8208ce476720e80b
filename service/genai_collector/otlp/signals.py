"""The table that tells traces, logs and metrics apart."""

from dataclasses import dataclass

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2


@dataclass(frozen=True, eq=False, slots=True)
class Signal:
    name: str
    # What is counted, as the Go Collector's metric names spell it.
    unit: str
    grpc_service: str
    request: type[Message]
    response: type[Message]

    @property
    def http_path(self) -> str:
        return f"/v1/{self.name}"

    @property
    def noun(self) -> str:
        return self.unit.replace("_", " ")


TRACES = Signal(
    "traces",
    "spans",
    "opentelemetry.proto.collector.trace.v1.TraceService",
    trace_service_pb2.ExportTraceServiceRequest,
    trace_service_pb2.ExportTraceServiceResponse,
)
LOGS = Signal(
    "logs",
    "log_records",
    "opentelemetry.proto.collector.logs.v1.LogsService",
    logs_service_pb2.ExportLogsServiceRequest,
    logs_service_pb2.ExportLogsServiceResponse,
)
METRICS = Signal(
    "metrics",
    "metric_points",
    "opentelemetry.proto.collector.metrics.v1.MetricsService",
    metrics_service_pb2.ExportMetricsServiceRequest,
    metrics_service_pb2.ExportMetricsServiceResponse,
)
SIGNALS = {signal.name: signal for signal in (TRACES, LOGS, METRICS)}

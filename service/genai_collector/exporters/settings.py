"""The settings that exporters share."""

from typing import Annotated, Any, Literal

from ..config.security import Auth, ClientTls, Headers
from ..config.settings import (
    GO_TUNING,
    ComponentSettings,
    Count,
    Ignored,
    PositiveBytes,
    PositiveSeconds,
    Settings,
)

_ALWAYS_QUEUED = Ignored("data is always delivered or stored on disk before it is acknowledged")
DEFAULT_QUEUE_BYTES = 1 << 30
RetryOnFailure = Annotated[Any, Ignored("stored data is retried for as long as it takes")]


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
    block_on_overflow: Annotated[Any, Ignored("a full queue gives senders a retryable refusal")] = None
    batch: Annotated[Any, Ignored("requests that wait are merged, with no timer")] = None

    @property
    def capacity(self) -> int:
        return self.queue_size if self.queue_size and self.sizer == "bytes" else DEFAULT_QUEUE_BYTES

    def notes(self) -> list[str]:
        if not self.queue_size or self.sizer == "bytes":
            return []
        return [
            "queue_size is not needed: the queue is bounded in bytes, "
            "at 1 GiB unless it is set with `sizer: bytes`"
        ]


class ExporterSettings(ComponentSettings, frozen=True):
    sending_queue: SendingQueue = SendingQueue()
    retry_on_failure: RetryOnFailure = None


class OtlpExporterSettings(ExporterSettings, frozen=True):
    headers: Headers = {}
    tls: ClientTls = ClientTls()
    auth: Auth | None = None
    timeout: PositiveSeconds = 30
    # Before compression, and a little under the 4 MiB that a gRPC server takes by default.
    max_request_size: PositiveBytes = 4_190_000
    read_buffer_size: Annotated[Any, GO_TUNING] = None
    write_buffer_size: Annotated[Any, GO_TUNING] = None

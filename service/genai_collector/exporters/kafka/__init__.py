"""`kafka`: OTLP requests as Kafka records."""

from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.kafka import KafkaSettings, Topic
from ...config.settings import (
    Ignored,
    PositiveBytes,
    PositiveSeconds,
    Settings,
)
from ..settings import RetryOnFailure, SendingQueue


class Producer(Settings, frozen=True):
    max_message_bytes: PositiveBytes = 1_000_000
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "zstd"
    allow_auto_topic_creation: bool = True
    compression_params: Annotated[Any, Ignored("the fastest level is used")] = None
    required_acks: Annotated[Any, Ignored("every in-sync replica must have a record")] = None
    flush_max_messages: Annotated[Any, Ignored("records are sent at once")] = None
    linger: Annotated[Any, Ignored("records are sent at once")] = None


class KafkaExporterSettings(KafkaSettings, frozen=True):
    traces: Topic = Topic()
    logs: Topic = Topic()
    metrics: Topic = Topic()
    partition_traces_by_id: bool = False
    partition_logs_by_trace_id: bool = False
    producer: Producer = Producer()
    timeout: PositiveSeconds = 30
    sending_queue: SendingQueue = SendingQueue()
    retry_on_failure: RetryOnFailure = None


FACTORY = Factory(KafkaExporterSettings, "exporter:KafkaExporter")

"""`kafka`: OTLP requests from Kafka topics."""

from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.kafka import GO_KAFKA_TUNING, KafkaSettings, Topic
from ...config.settings import (
    Ignored,
    PositiveSeconds,
)

_COMMITTED_AFTER = Ignored("an offset is committed once its data is delivered or stored")


class Topics(Topic, frozen=True):
    topics: list[str] = []


class KafkaReceiverSettings(KafkaSettings, frozen=True):
    traces: Topics = Topics()
    logs: Topics = Topics()
    metrics: Topics = Topics()
    group_id: str = "otel-collector"
    group_rebalance_strategy: Literal["cooperative-sticky", "range", "roundrobin"] = "cooperative-sticky"
    initial_offset: Literal["earliest", "latest"] = "earliest"
    session_timeout: PositiveSeconds = 10
    heartbeat_interval: PositiveSeconds = 3
    min_fetch_size: Annotated[Any, GO_KAFKA_TUNING] = None
    max_fetch_size: Annotated[Any, GO_KAFKA_TUNING] = None
    max_fetch_wait: Annotated[Any, GO_KAFKA_TUNING] = None
    max_partition_fetch_size: Annotated[Any, GO_KAFKA_TUNING] = None
    autocommit: Annotated[Any, _COMMITTED_AFTER] = None
    message_marking: Annotated[Any, _COMMITTED_AFTER] = None
    error_backoff: Annotated[Any, Ignored("a record is retried for as long as it takes")] = None


FACTORY = Factory(KafkaReceiverSettings, "receiver:KafkaReceiver")

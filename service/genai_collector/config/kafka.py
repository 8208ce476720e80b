"""The settings that the Kafka exporter and receiver share."""

from itertools import product
from typing import Annotated, Any, Literal

from msgspec import field

from .security import ClientTls, unenforced_version
from .settings import ComponentSettings, Ignored, Settings

_DEFAULT_TOPICS = {"traces": "otlp_spans", "logs": "otlp_logs", "metrics": "otlp_metrics"}

_NEGOTIATED = Ignored("the version is agreed with the broker")
GO_KAFKA_TUNING = Ignored("it tunes the Go Kafka client")


class Sasl(Settings, frozen=True):
    username: str
    password: str
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"


class KafkaAuth(Settings, frozen=True):
    sasl: Sasl | None = None


class Topic(Settings, frozen=True):
    topic: str | None = None
    encoding: Literal["otlp_proto", "otlp_json"] = "otlp_proto"


class KafkaSettings(ComponentSettings, frozen=True):
    brokers: list[str] = field(default_factory=lambda: ["localhost:9092"])
    client_id: str = "otel-collector"
    tls: ClientTls | None = None
    auth: KafkaAuth = KafkaAuth()
    rack_id: str = ""
    protocol_version: Annotated[Any, _NEGOTIATED] = None
    metadata: Annotated[Any, GO_KAFKA_TUNING] = None
    conn_idle_timeout: Annotated[Any, GO_KAFKA_TUNING] = None
    dial_timeout: Annotated[Any, GO_KAFKA_TUNING] = None

    def notes(self) -> list[str]:
        return unenforced_version(self.tls)

    def topic_names(self, signal: str) -> list[str]:
        named = getattr(self, signal)
        return getattr(named, "topics", None) or [named.topic or _DEFAULT_TOPICS[signal]]

    def topics(self, signal: str) -> set[tuple[str, str]]:
        return set(product(self.brokers, self.topic_names(signal)))

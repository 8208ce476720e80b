"""The librdkafka settings that the Kafka exporter and receiver share."""

import logging
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..config.errors import ConfigError
from ..config.kafka import KafkaSettings
from .tls import client_context

log = logging.getLogger(__name__)


def library() -> ModuleType:
    try:
        import confluent_kafka
    except ImportError:
        raise ConfigError("Kafka needs the `kafka` extra: in a checkout, pip install '.[kafka]'") from None
    return confluent_kafka


def report(name: str, error: Any) -> None:
    # The kind is part of the subject, so that a refused login is not held back as a repeat of "all brokers down".
    log.warning("%s", f"{name}: Kafka reports {error.name().lstrip('_')}")


def watch_tls(settings: KafkaSettings) -> Callable[[], object]:
    """The result returns a new object once a file has changed. A client reads the files only when it is created."""
    return client_context(settings.tls).current if settings.tls and not settings.tls.insecure else tuple


def create(kind: str, name: str, settings: KafkaSettings, options: dict[str, Any]) -> Any:
    """A `Producer` or a `Consumer`."""
    kafka = library()
    try:
        return getattr(kafka, kind)(_connection(name, settings) | options)
    except kafka.KafkaException as error:
        raise ConfigError(f"the Kafka client refuses these settings: {error.args[0].str()}") from None


def _connection(name: str, settings: KafkaSettings) -> dict[str, Any]:
    tls, sasl = settings.tls, settings.auth.sasl
    uses_tls = tls is not None and not tls.insecure
    protocol = "ssl" if uses_tls else "plaintext"
    options: dict[str, Any] = {
        "bootstrap.servers": ",".join(settings.brokers),
        "client.id": settings.client_id,
        "client.rack": settings.rack_id,
        "security.protocol": f"sasl_{protocol}" if sasl else protocol,
        "socket.nagle.disable": True,
        "reconnect.backoff.max.ms": 2000,
        "enable.metrics.push": False,
        "log_level": 0,
        "error_cb": lambda error: report(name, error),
    }
    if tls and uses_tls:
        if tls.server_name_override:
            raise ConfigError("tls.server_name_override is not available for Kafka")
        options |= {
            "ssl.ca.location": tls.ca_file or "probe",
            "enable.ssl.certificate.verification": not tls.insecure_skip_verify,
        }
        if tls.cert_file:
            options |= {"ssl.certificate.location": tls.cert_file, "ssl.key.location": tls.key_file}
    if sasl:
        options |= {
            "sasl.mechanism": sasl.mechanism,
            "sasl.username": sasl.username,
            "sasl.password": sasl.password,
        }
    return options

"""The librdkafka settings that the Kafka exporter and receiver share."""

import logging
from types import ModuleType
from typing import Any

from .access import client_context
from .config.kafka import KafkaExporterSettings, KafkaReceiverSettings
from .errors import ConfigError

log = logging.getLogger(__name__)


def library() -> ModuleType:
    try:
        import confluent_kafka
    except ImportError:
        raise ConfigError("Kafka needs the `kafka` extra: in a checkout, pip install '.[kafka]'") from None
    return confluent_kafka


def connection_settings(name: str, settings: KafkaExporterSettings | KafkaReceiverSettings) -> dict[str, Any]:
    tls, sasl = settings.tls, settings.auth.sasl
    uses_tls = tls is not None and not tls.insecure
    protocol = "ssl" if uses_tls else "plaintext"
    options: dict[str, Any] = {
        "bootstrap.servers": ",".join(settings.brokers),
        "client.id": settings.client_id,
        "security.protocol": f"sasl_{protocol}" if sasl else protocol,
        "socket.nagle.disable": True,
        "reconnect.backoff.max.ms": 2000,
        "enable.metrics.push": False,
        "log_level": 0,
        "error_cb": lambda error: log.warning("%s: Kafka reports %s", name, error.name().lstrip("_")),
    }
    if tls and uses_tls:
        client_context(tls)  # For its clear errors.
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

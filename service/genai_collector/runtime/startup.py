"""What is checked and said before the service takes data."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from ..config.addresses import Address, grpc_address, http_address, listen_address
from ..config.exporters import GrpcExporterSettings, HttpExporterSettings
from ..config.kafka import KafkaExporterSettings, KafkaReceiverSettings
from ..config.model import Config, type_of
from ..config.receivers import OtlpReceiverSettings
from ..config.source import Unknown
from ..delivery.inventory import take_inventory
from ..delivery.store import QUEUED
from ..errors import ConfigError
from ..listening import claim_port, reaches
from ..terminal import human_bytes

log = logging.getLogger(__name__)

# By receiver and protocol.
Listeners = dict[tuple[str, str], Address]
_PROTOCOL_NAMES = {"grpc": "OTLP/gRPC", "http": "OTLP/HTTP"}


def listeners(config: Config) -> Listeners:
    return {
        (name, protocol): listen_address(listener.endpoint)
        for name, receiver in config.receivers.items()
        if isinstance(receiver, OtlpReceiverSettings)
        for protocol in _PROTOCOL_NAMES
        if (listener := getattr(receiver.protocols, protocol)) and not isinstance(listener.endpoint, Unknown)
    }


def claim_listeners(config: Config) -> Listeners:
    """The addresses to listen on, each known to be free."""
    return {key: claim_port(address, _PROTOCOL_NAMES[key[1]]) for key, address in listeners(config).items()}


def refuse_loops(config: Config) -> None:
    own = listeners(config)
    for (first, address), (second, other) in combinations(own.items(), 2):
        if address.port and reaches(address, other):
            raise ConfigError(
                f"receivers.{first[0]} ({first[1]}) and receivers.{second[0]} ({second[1]}) both listen on {address}"
            )
    for name, destination in _destinations(config):
        for listener in own.values():
            if reaches(destination, listener):
                raise ConfigError(
                    f"exporters.{name}: {destination} is this collector's own listener, so data would go in circles; "
                    "point --export, OTEL_EXPORTER_OTLP_ENDPOINT or the config at the backend"
                )
    for name, pipeline in config.service.pipelines.items():
        sources = [config.receivers[receiver] for receiver in pipeline.receivers]
        for exporter in pipeline.exporters:
            if any(_is_kafka_loop(source, config.exporters[exporter], type_of(name)) for source in sources):
                raise ConfigError(
                    f"service.pipelines.{name}: {exporter} writes the topic that this pipeline reads"
                )


def _destinations(config: Config) -> Iterator[tuple[str, Address]]:
    for pipeline_name, pipeline in config.service.pipelines.items():
        for name in pipeline.exporters:
            settings = config.exporters[name]
            # An address with an unset variable cannot be read, which `validate` allows.
            with suppress(ValueError):
                if isinstance(settings, GrpcExporterSettings):
                    yield name, grpc_address(settings.endpoint)
                elif isinstance(settings, HttpExporterSettings):
                    yield name, http_address(settings.url(type_of(pipeline_name)) or "")


def _is_kafka_loop(source: object, sink: object, signal: str) -> bool:
    if not (isinstance(source, KafkaReceiverSettings) and isinstance(sink, KafkaExporterSettings)):
        return False
    return not set(source.brokers).isdisjoint(sink.brokers) and sink.topic(signal) in source.topics(signal)


def report_listeners(config: Config, addresses: Listeners, admin: Address) -> None:
    for (name, protocol), address in addresses.items():
        tls = " with TLS" if getattr(config.receivers[name].protocols, protocol).tls else ""
        log.info("listening for %s on %s%s", _PROTOCOL_NAMES[protocol], address, tls)
    log.info("serving /metrics, /healthz, /readyz and /tail on http://%s", admin)


def report_swapped_ports(config: Config) -> None:
    for name, destination in dict.fromkeys(_destinations(config)):
        is_grpc = isinstance(config.exporters[name], GrpcExporterSettings)
        if destination.port == (4318 if is_grpc else 4317):
            used, usual = ("gRPC", "HTTP") if is_grpc else ("HTTP", "gRPC")
            log.warning(
                "%s: exporting %s to port %d, which is usually OTLP/%s; check the protocol",
                name,
                used,
                destination.port,
                usual,
            )


def report_stored_data(config: Config) -> None:
    log.info("data folder: %s", config.data_dir)
    owned = {
        (exporter, type_of(name))
        for name, pipeline in config.service.pipelines.items()
        for exporter in pipeline.exporters
    }
    for usage in take_inventory(config.data_dir):
        owner, size = f"{usage.owner} ({usage.signal.name})", human_bytes(usage.size)
        amount = f"{usage.items} {usage.signal.noun} ({size})" if usage.items else size
        if usage.state == "unknown":
            log.warning(
                "%s: %s of files have a format that this release does not know, and are left alone",
                owner,
                size,
            )
        elif usage.state != QUEUED:
            log.warning(
                "%s: %s set aside; see `genai-collector queue status`", f"{owner}, {usage.state}", amount
            )
        elif (usage.owner, usage.signal.name) in owned:
            log.info("%s: resuming %s from the queue", owner, amount)
        else:
            log.warning(
                "%s: %s are stored, but no configured exporter owns them; see `genai-collector queue retry --help`",
                owner,
                amount,
            )

"""What is checked and said before the service takes data."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from ..component.registry import type_of
from ..config.addresses import Address, listen_address
from ..config.errors import ConfigError
from ..config.model import Config
from ..config.pipelines import listing
from ..config.source import Unknown
from ..net.listening import claim_port, reaches
from ..storage.inventory import HELD, take_inventory
from ..storage.segments import QUEUED
from ..telemetry import logs
from ..util.terminal import human_bytes

log = logging.getLogger(__name__)

# By receiver and protocol.
type Listeners = dict[tuple[str, str], Address]
_USUAL_PROTOCOLS = {4317: "OTLP/gRPC", 4318: "OTLP/HTTP"}


def configure_logs(config: Config) -> None:
    settings = config.service.telemetry.logs
    logs.configure(settings.level, as_json=settings.encoding == "json")


def listeners(config: Config) -> Listeners:
    return {
        (name, protocol): listen_address(listener.endpoint)
        for name, receiver in config.receivers.items()
        for protocol, listener in receiver.listeners().items()
        if not isinstance(listener.endpoint, Unknown)
    }


def claim_listeners(config: Config, running: Listeners) -> Listeners:
    """The addresses to listen on, each ours already or known to be free."""
    return {
        key: running.get(key) or claim_port(address, key[1]) for key, address in listeners(config).items()
    }


def refuse_loops(config: Config) -> None:
    own = listeners(config)
    for (first, address), (second, other) in combinations(own.items(), 2):
        if address.port and reaches(address, other):
            raise ConfigError(
                f"receivers.{first[0]} ({first[1]}) and receivers.{second[0]} ({second[1]}) both listen on {address}"
            )
    for name, _, destination in _destinations(config):
        if any(reaches(destination, listener) for listener in own.values()):
            raise ConfigError(
                f"exporters.{name}: {destination} is this collector's own listener, so data would go in circles; "
                "point --export, OTEL_EXPORTER_OTLP_ENDPOINT or the config at the backend"
            )
    for name, pipeline in config.service.pipelines.items():
        sources = [config.receivers[each] for each in pipeline.receivers if each in config.receivers]
        for exporter in _exporters_after(config, name):
            if any(
                config.exporters[exporter].topics(type_of(name)) & each.topics(type_of(name))
                for each in sources
            ):
                raise ConfigError(
                    f"service.pipelines.{name}: {exporter} writes the topic that this pipeline reads"
                )


def _exporters_after(config: Config, pipeline: str) -> Iterator[str]:
    for name in config.service.pipelines[pipeline].exporters:
        if name in config.exporters:
            yield name
        for following in (
            listing(config.service.pipelines, "receivers", name, type_of(pipeline))
            if name in config.connectors
            else ()
        ):
            yield from _exporters_after(config, following)


def _destinations(config: Config) -> Iterator[tuple[str, str, Address]]:
    for name, settings in config.exporters.items():
        for signal in config.signals_of("exporters", name):
            # An address with an unset variable cannot be read, which `validate` allows.
            with suppress(ValueError):
                if destination := settings.destination(signal):
                    yield name, destination[0], destination[1]


def report_listeners(config: Config, addresses: Listeners) -> None:
    for (name, protocol), address in addresses.items():
        tls = " with TLS" if config.receivers[name].listeners()[protocol].uses_tls else ""
        log.info("listening for %s on %s%s", protocol, address, tls)


def report_settings(config: Config) -> None:
    for note in config.notes:
        log.info("%s", note)
    for name, protocol, destination in dict.fromkeys(_destinations(config)):
        if (usual := _USUAL_PROTOCOLS.get(destination.port, protocol)) != protocol:
            used = protocol.removeprefix("OTLP/")
            log.warning(
                "%s: exporting %s to port %d, which is usually %s; check the protocol",
                name,
                used,
                destination.port,
                usual,
            )


def report_stored_data(config: Config) -> None:
    log.info("data folder: %s", config.data_dir)
    owned = {(name, signal) for name in config.exporters for signal in config.signals_of("exporters", name)}
    for usage in take_inventory(config.data_dir):
        owner, size = f"{usage.owner} ({usage.signal.name})", human_bytes(usage.size)
        amount = f"{usage.items} {usage.signal.noun} ({size})" if usage.items else size
        if usage.state == "unknown":
            log.warning(
                "%s: %s of files have a format that this release does not know, and are left alone",
                owner,
                size,
            )
        elif usage.state == HELD:
            log.info("%s: resuming %s that were held", owner, amount)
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

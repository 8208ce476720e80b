"""The whole config: named components, and the pipelines that join them."""

import os
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from ..errors import ConfigError, nearest
from .access import Auth, BearerToken
from .addresses import Address, listen_address
from .base import Needless, Settings
from .convert import convert
from .exporters import DebugExporterSettings, FileExporterSettings, GrpcExporterSettings, HttpExporterSettings
from .kafka import KafkaExporterSettings, KafkaReceiverSettings
from .limit import LimitSettings
from .normalize import NormalizeSettings
from .python import PythonSettings
from .receivers import OtlpReceiverSettings
from .redact import RedactSettings
from .service import FileStorage, HealthCheck, ServiceSettings
from .usage import UsageSettings

SIGNAL_NAMES = ("traces", "logs", "metrics")
COMPONENT_TYPES: dict[str, dict[str, Any]] = {
    "receivers": {"otlp": OtlpReceiverSettings, "kafka": KafkaReceiverSettings},
    "processors": {
        "normalize": NormalizeSettings,
        "redact": RedactSettings,
        "limit": LimitSettings,
        "usage": UsageSettings,
        "python": PythonSettings,
        "batch": Annotated[Any, Needless("requests that wait are merged, with no timer and no loss")],
        "memory_limiter": Annotated[Any, Needless("service.memory_budget bounds the bytes in flight")],
    },
    "exporters": {
        "otlp_http": HttpExporterSettings,
        "otlp_grpc": GrpcExporterSettings,
        "otlphttp": HttpExporterSettings,
        "otlp": GrpcExporterSettings,
        "file": FileExporterSettings,
        "debug": DebugExporterSettings,
        "kafka": KafkaExporterSettings,
    },
    "extensions": {"bearertokenauth": BearerToken, "health_check": HealthCheck, "file_storage": FileStorage},
}


class _Document(Settings, frozen=True):
    service: ServiceSettings
    receivers: dict[str, Any] = {}
    processors: dict[str, Any] = {}
    exporters: dict[str, Any] = {}
    extensions: dict[str, Any] = {}
    connectors: dict[str, Any] = {}


@dataclass(frozen=True)
class Config:
    """Holds only the components that a pipeline or `service.extensions` names."""

    receivers: dict[str, Any]
    processors: dict[str, Any]
    exporters: dict[str, Any]
    extensions: dict[str, Any]
    service: ServiceSettings
    # One line for each setting that has no effect.
    notes: list[str]

    @property
    def named_data_dir(self) -> str | None:
        stores = [store.directory for store in self.extensions.values() if isinstance(store, FileStorage)]
        return next(filter(None, [self.service.data_dir, *stores]), None)

    @property
    def data_dir(self) -> Path:
        named = self.named_data_dir
        return Path(named).expanduser().absolute() if named else default_data_dir()

    @property
    def named_admin(self) -> str | None:
        metrics = self.service.telemetry.metrics
        readers = [reader.pull.exporter.prometheus for reader in metrics.readers]
        pulled = [f"{reader.host}:{reader.port}" for reader in readers]
        return next(filter(None, [self.service.admin, metrics.address, *pulled]), None)

    @property
    def admin(self) -> Address:
        try:
            return listen_address(self.named_admin or "127.0.0.1:8888")
        except ValueError as error:
            raise ConfigError(f"the admin address: {error}") from None

    def bearer_token(self, auth: Auth | None) -> BearerToken | None:
        return self.extensions[auth.authenticator] if auth else None


def default_data_dir() -> Path:
    state = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return Path(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or state), "genai-collector").absolute()


def type_of(name: str) -> str:
    """`normalize` for `normalize/phoenix`, and `traces` for a pipeline named `traces/phoenix`."""
    return name.partition("/")[0]


def build_config(tree: Any) -> Config:
    notes: list[str] = []
    document: _Document = convert(_Document, tree, "", notes)
    for name in document.connectors:
        raise ConfigError(f"connectors.{name}: genai-collector has no connectors")
    defined = {
        section: {
            name: _component(section, name, value, notes)
            for name, value in getattr(document, section).items()
        }
        for section in COMPONENT_TYPES
    }
    service = document.service
    _check_names("service.extensions", service.extensions, "extensions", defined["extensions"])
    used = _check_pipelines(service, defined) | {"extensions": set(service.extensions)}
    components = {
        section: {
            name: value
            for name, value in named.items()
            if name in used[section] and isinstance(value, Settings)
        }
        for section, named in defined.items()
    }
    config = Config(**components, service=service, notes=notes)
    _check_authenticators(config)
    for name, exporter in config.exporters.items():
        if exporter.sending_queue.queue_size and exporter.sending_queue.sizer != "bytes":
            notes.append(
                f"exporters.{name}.sending_queue.queue_size is not needed: the queue is bounded in bytes, "
                "at 1 GiB unless it is set with `sizer: bytes`"
            )
    return config


def _component(section: str, name: str, value: Any, notes: list[str]) -> Any:
    types = COMPONENT_TYPES[section]
    if type_of(name) not in types:
        problem = f"genai-collector has no {section[:-1]} of type {type_of(name)!r}"
        raise ConfigError(f"{section}.{name}: {problem}; {nearest(type_of(name), types)}")
    return convert(types[type_of(name)], value, f"{section}.{name}", notes)


def _check_pipelines(service: ServiceSettings, defined: dict[str, dict[str, Any]]) -> dict[str, set[str]]:
    if not service.pipelines:
        raise ConfigError("service.pipelines: name at least one pipeline")
    used: dict[str, set[str]] = {"receivers": set(), "processors": set(), "exporters": set()}
    for name, pipeline in service.pipelines.items():
        key, signal = f"service.pipelines.{name}", type_of(name)
        if signal not in SIGNAL_NAMES:
            raise ConfigError(f"{key}: a pipeline is named for its signal; {nearest(signal, SIGNAL_NAMES)}")
        for section, names in used.items():
            listed = getattr(pipeline, section)
            if not listed and section != "processors":
                raise ConfigError(f"{key}.{section}: name at least one")
            _check_names(f"{key}.{section}", listed, section, defined[section])
            names.update(listed)
        for exporter in pipeline.exporters:
            settings = defined["exporters"][exporter]
            if isinstance(settings, HttpExporterSettings) and not settings.url(signal):
                raise ConfigError(f"exporters.{exporter}.endpoint: this key or {signal}_endpoint is required")
    return used


def _check_names(key: str, names: list[str], section: str, defined: Collection[str]) -> None:
    for name in names:
        if name not in defined:
            raise ConfigError(f"{key}: {name!r} is not defined under {section}; {nearest(name, defined)}")
        if names.count(name) > 1:
            raise ConfigError(f"{key}: {name!r} is listed twice")


def _check_authenticators(config: Config) -> None:
    holders = {f"exporters.{name}": exporter for name, exporter in config.exporters.items()}
    for name, receiver in config.receivers.items():
        if isinstance(receiver, OtlpReceiverSettings):
            for protocol in ("grpc", "http"):
                holders[f"receivers.{name}.protocols.{protocol}"] = getattr(receiver.protocols, protocol)
    tokens = [name for name, extension in config.extensions.items() if isinstance(extension, BearerToken)]
    for key, holder in holders.items():
        if isinstance(auth := getattr(holder, "auth", None), Auth):
            _check_names(f"{key}.auth.authenticator", [auth.authenticator], "service.extensions", tokens)

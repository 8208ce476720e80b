"""The whole config: named components, and the pipelines that join them."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ..component.registry import REGISTRY, factory_of, type_of
from .addresses import Address, listen_address
from .convert import convert
from .errors import ConfigError, nearest
from .pipelines import check_names, check_pipelines
from .security import Auth, AuthenticatorSettings
from .service import ServiceSettings
from .settings import ComponentSettings, Settings

# The Go Collector's components that are accepted and have no effect.
_IGNORED: dict[str, dict[str, str]] = {
    "processors": {
        "batch": "requests that wait are merged, with no timer and no loss",
        "memory_limiter": "service.memory_budget bounds the bytes in flight",
    }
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
    connectors: dict[str, Any]
    exporters: dict[str, Any]
    extensions: dict[str, Any]
    service: ServiceSettings
    # One line for each setting that has no effect.
    notes: list[str]

    @property
    def named_data_dir(self) -> str | None:
        stores = [extension.data_dir() for extension in self.extensions.values()]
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

    def signals_of(self, section: str, name: str) -> list[str]:
        """The signals of the pipelines that list a component in this section."""
        pipelines = self.service.pipelines.items()
        return list(dict.fromkeys(type_of(key) for key, each in pipelines if name in getattr(each, section)))


def default_data_dir() -> Path:
    state = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
    return Path(os.path.expanduser(os.environ.get("XDG_STATE_HOME") or state), "genai-collector").absolute()


def build_config(tree: Any) -> Config:
    notes: list[str] = []
    document: _Document = convert(_Document, tree, "", notes)
    defined = {
        section: {
            name: _component(section, name, value, notes)
            for name, value in getattr(document, section).items()
        }
        for section in REGISTRY
    }
    service = document.service
    check_names("service.extensions", service.extensions, "extensions", defined["extensions"])
    used = check_pipelines(service.pipelines, defined) | {"extensions": set(service.extensions)}
    components = {
        section: {name: settings for name, settings in named.items() if settings and name in used[section]}
        for section, named in defined.items()
    }
    extensions = components["extensions"].items()
    authenticators = [name for name, each in extensions if isinstance(each, AuthenticatorSettings)]
    for section, named in components.items():
        for name, settings in named.items():
            for key, auth in auth_in(settings, f"{section}.{name}"):
                check_names(
                    f"{key}.authenticator", [auth.authenticator], "service.extensions", authenticators
                )
    return Config(**components, service=service, notes=notes)


def _component(section: str, name: str, value: Any, notes: list[str]) -> ComponentSettings | None:
    kind, ignored = type_of(name), _IGNORED.get(section, {})
    if kind in ignored:
        notes.append(f"{section}.{name} is not needed: {ignored[kind]}")
        return None
    if kind not in REGISTRY[section]:
        problem = f"genai-collector has no {section[:-1]} of type {kind!r}"
        raise ConfigError(f"{section}.{name}: {problem}; {nearest(kind, [*REGISTRY[section], *ignored])}")
    settings: ComponentSettings = convert(
        factory_of(section, name).settings, value, f"{section}.{name}", notes
    )
    return settings


def auth_in(settings: object, key: str) -> Iterator[tuple[str, Auth]]:
    if isinstance(settings, Auth):
        yield key, settings
    elif isinstance(settings, Settings):
        for name, member in msgspec.structs.asdict(settings).items():
            yield from auth_in(member, f"{key}.{name}")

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
from .errors import ConfigError, Problems, nearest
from .pipelines import check_names, check_pipelines, names_used
from .security import Auth, AuthenticatorSettings
from .service import ServiceSettings
from .settings import ComponentSettings, Settings

# The Go Collector's components that are accepted and have no effect.
_IGNORED: dict[str, dict[str, str]] = {
    "processors": {
        "batch": "requests that wait are merged, with no timer and no loss",
        "memory_limiter": "service.memory_budget bounds the bytes in flight",
    },
    "extensions": {
        "zpages": "`genai-collector tail` shows live spans",
        "pprof": "it profiles Go programs",
        "memory_ballast": "it tunes Go's garbage collector",
    },
}


class _Document(Settings, frozen=True):
    service: Any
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
    """Raises every mistake that can be told apart, as the lines of one `ConfigError`."""
    notes: list[str] = []
    document: _Document = convert(_Document, tree, "", notes)
    # A component that is not valid stays defined, so that naming it is no second mistake.
    defined: dict[str, dict[str, Any]] = {
        section: dict.fromkeys(getattr(document, section)) for section in REGISTRY
    }
    with Problems() as problems:
        service = None
        with problems.caught():
            service = convert(ServiceSettings, document.service, "service", notes)
        used = names_used(service) if service else set()
        for section, named in defined.items():
            for name, value in getattr(document, section).items():
                if service and (section, name) not in used and type_of(name) not in REGISTRY[section]:
                    notes.append(f"{section}.{name} is not used")
                    continue
                with problems.caught():
                    named[name] = _component(section, name, value, notes)
        components = {
            section: {name: each for name, each in named.items() if each and (section, name) in used}
            for section, named in defined.items()
        }
        if service:
            with problems.caught():
                check_names("service.extensions", service.extensions, "extensions", defined["extensions"])
            check_pipelines(service.pipelines, defined, problems)
            for section, name, key, wanted in _authenticators_named(components):
                with problems.caught():
                    if wanted not in service.extensions or defined["extensions"].get(wanted):
                        _check_authenticator(components["extensions"], wanted, section, name, key)
    assert service
    return Config(**components, service=service, notes=notes)


def _authenticators_named(components: dict[str, dict[str, Any]]) -> Iterator[tuple[str, str, str, str]]:
    """Each section and component that names one, the key, and the authenticator."""
    for section, named in components.items():
        for name, settings in named.items():
            for key, auth in auth_in(settings, f"{section}.{name}"):
                yield section, name, f"{key}.authenticator", auth.authenticator
            for other in settings.also_needs() if isinstance(settings, AuthenticatorSettings) else ():
                yield section, name, f"{section}.{name}", other


def _check_authenticator(extensions: dict[str, Any], wanted: str, section: str, name: str, key: str) -> None:
    authenticators = [each for each in extensions if isinstance(extensions[each], AuthenticatorSettings)]
    check_names(key, [wanted], "service.extensions", authenticators)
    try:
        extensions[wanted].check_use(section, type_of(name))
    except ValueError as error:
        raise ConfigError(f"{key}: {wanted} cannot be used here: {error}") from None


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

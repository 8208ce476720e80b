"""From a name in the config to a component."""

from pathlib import Path
from typing import Any

from ..component.host import Host
from ..component.interfaces import Transform
from ..component.registry import factory_of
from ..config.errors import ConfigError
from ..config.model import Config


def build(config: Config, section: str, host: Host) -> Any:
    try:
        return factory_of(section, host.name).load()(getattr(config, section)[host.name], host)
    except ConfigError as error:
        raise ConfigError(f"{section}.{host.name}: {error}") from None


def build_transforms(config: Config, data_dir: Path | None) -> dict[str, Transform]:
    """Pipelines share these. A stage has an instance for each pipeline, since it has that one's outputs."""
    return {
        name: build(config, "processors", Host(name, data_dir))
        for name in config.processors
        if issubclass(factory_of("processors", name).load(), Transform)
    }


def build_extensions(config: Config) -> dict[str, Any]:
    """Those that components use. The main process runs the ones that listen."""
    built: dict[str, Any] = {}
    for name, settings in config.extensions.items():
        if factory_of("extensions", name).implementation and not settings.listeners():
            built[name] = build(config, "extensions", Host(name, extensions=built))
    return built


def processors_for(config: Config, pipeline: str, signal: str) -> list[str]:
    """The processors of a pipeline that have work to do on a signal."""
    listed = config.service.pipelines[pipeline].processors
    return [
        name
        for name in listed
        if name in config.processors and signal in factory_of("processors", name).signals
    ]
